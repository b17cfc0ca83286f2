#!/usr/bin/env bash
# bench: the table and the record's rows.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

expect_exit 0 plumbline bench --device cpu spd,n=40 street,cameras=6 --filter '^(cholesky|schur)/.*/f64' \
    --commit abc123 --out run.json
expect_text stdout "x reference"
expect_json run.json '.context.commit == "abc123" and .context.environment.OMP_WAIT_POLICY != null'
expect_json run.json '[.benchmarks[].name] == [.checks[].name] and (.checks | length == 4)'
expect_json run.json '.benchmarks | all(.real_time > 0 and .cpu_time == .real_time and
    .time_unit == "ms" and .iterations == (.samples | length) and
    .real_time >= (.samples | min) and .real_time <= (.samples | max) and
    (.phases | has("upload") and has("structure") and has("values") and has("solve")))'
expect_json run.json '.benchmarks[] | select(.name | startswith("schur/cpu")) |
    .solver_iterations > 0 and .peak_memory > 0'
