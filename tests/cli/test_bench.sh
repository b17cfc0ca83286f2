#!/usr/bin/env bash
# bench: the table and the record's rows.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

expect_exit 0 plumbline bench --device cpu spd,n=40 street,cameras=6 --filter '^(cholesky|schur)/.*/f64' \
    --commit abc123 --out run.json
expect_text stdout "×  reference"
expect_json run.json '.context.commit == "abc123" and .context.environment.OMP_WAIT_POLICY != null'
expect_json run.json '[.benchmarks[].name] == [.checks[].name] and (.checks | length == 4)'
expect_json run.json '.benchmarks | all(.real_time > 0 and .cpu_time == .real_time and
    .time_unit == "ms" and .iterations == (.samples | length) and
    .real_time >= (.samples | min) and .real_time <= (.samples | max) and
    (.phases | has("upload") and has("structure") and has("values") and has("solve")))'
expect_json run.json '.benchmarks[] | select(.name | startswith("schur/cpu")) |
    .solver_iterations > 0 and .peak_memory > 0'
expect_json run.json '.benchmarks[] | select(.name | startswith("cholesky/cpu")) |
    (.processes | length == 3 and all(. >= 3)) and (.processes | add) == .iterations'

# A budget that is spent still checks and times every case.
expect_exit 0 plumbline bench --device cpu spd,n=20 --solver cpu --budget 0.001 --verbose --out quick.json
expect_text stderr "slot 0 allocated: cholesky f64 spd,n=20"
expect_text stderr "slot 0 cleared: cholesky f64 spd,n=20; seconds to prepare"
expect_json quick.json '(.benchmarks | length) == (.checks | length) and all(.benchmarks[]; .processes | length == 1)'

# Against a record in which the case was a thousand times faster, and one in which it was slower.
scaled() {
    mkdir -p "$1"
    jq --argjson by "$1" '.benchmarks[] |= (.real_time *= $by | .cpu_time *= $by | .samples[] *= $by)' \
        run.json >"$1/run.json"
}
again=(bench --device cpu "spd,n=40" --filter '^cholesky/cpu/f64')
scaled 0.001 && expect_exit 1 plumbline "${again[@]}" --against 0.001/run.json
scaled 1000 && expect_exit 0 plumbline "${again[@]}" --against 1000
expect_exit 2 plumbline "${again[@]}" --against absent.json
