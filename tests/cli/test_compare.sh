#!/usr/bin/env bash
# plumbline compare: what is red, what is not, and what it prints.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/records.sh
source "$ROOT/tests/cli/records.sh"

record >old.json

# against CODE EDIT [OPTION...]: compares old.json with an edited copy.
against() {
    record "$2" >new.json
    expect_exit "$1" plumbline compare old.json new.json "${@:3}"
}

against 0 . --json
expect_json stdout '.regressions == [] and .improvements == [] and (.unchanged | length) == 4'

changed='slow("qr/tuned/f64/a"; 1.03) | slow("qr/tuned/f64/b"; 0.5) | .context.libraries.driver = "2"'
against 1 "$changed" --json
expect_json stdout '.regressions | length == 1 and .[0].name == "qr/tuned/f64/a"'
expect_json stdout '.regressions[0] | (.change | near(0.03; 1e-6)) and .low < 0.03 and .high > 0.03'
expect_json stdout '.regressions[0].phase == "solve" and .improvements[0].change == -0.5'
expect_json stdout '.context == [{key: "libraries.driver", old: "1", new: "2"}]'
against 0 "$changed" --threshold 5
expect_text stdout "1 faster, 3 unchanged"
against 1 "$changed" --markdown --changed
expect_text stdout "| qr/tuned/f64/a | 1.00 ms | 1.03 ms |"
expect_no_text stdout qr/vendor

against 1 'status("qr/tuned/f64/a"; "fail"; "a|b <i>")' --markdown
expect_text stdout 'newly failing: a\|b \<i\>'
expect_exit 0 plumbline compare new.json new.json
expect_text stdout "1 still failing"
expect_exit 0 plumbline compare new.json old.json
expect_text stdout "1 fixed"

against 0 '.checks[0].metrics.residual.value = 15 | .checks[1].metrics.residual.value = 6' --json
expect_json stdout '[.grown[] | [.name, .error]] == [["qr/tuned/f64/a", 5]]'
record '.benchmarks[0] += {peak_memory: 1e6, solver_iterations: 20}' >lean.json
record '.benchmarks[0] += {peak_memory: 2e6, solver_iterations: 30}' >new.json
expect_exit 0 plumbline compare lean.json new.json --changed
expect_text stdout "iterations grew 1.5×; memory grew 2×"

# One process that ran at the old speed shows that the code still can.
processes='slow("qr/tuned/f64/a"; 1.1) | .benchmarks[0].processes = [7, 7, 7]'
against 1 "$processes"
against 0 "$processes | .benchmarks[0].samples[:7][] /= 1.1"

# A case may be absent only if the new run did not ask for it.
against 1 'drop("qr/tuned/f64/a")' --json
expect_json stdout '.vanished[0].name == "qr/tuned/f64/a"'
against 1 'del(.benchmarks[0])'
against 0 'status("qr/tuned/f64/a"; "fail"; "wrong") | .checks[-1].expected = "known"'
against 1 'status("qr/tuned/f64/a"; "skip"; "unsupported")'
against 0 'drop("qr/tuned/f64/a") | .context.filter = "vendor|/b$"'
against 1 'drop("qr/tuned/f64/a") | .context.filter = "^qr/"'

against 0 'slow("qr/tuned/f64/a"; 2) | .context.device.name = "other card"'
expect_text stdout "2.00×"
expect_text stdout "The devices differ"

# The reference is not under test.
record '(.benchmarks[0], .checks[0]).name = "qr/reference/f64/a"' >lean.json
jq '.benchmarks[0].samples[] *= 2' lean.json >new.json
expect_exit 0 plumbline compare lean.json new.json
expect_text stdout "1 not judged"

# Of a folder, the baseline is the latest other record of the same device and selection.
mkdir runs
record 'slow("qr/tuned/f64/a"; 4)' >runs/1.json
record '.context.date = "2026-01-02"' >runs/2.json
record '.context += {date: "2026-01-03", suite: "other"} | slow("qr/tuned/f64/a"; 4)' >runs/3.json
record '.context += {date: "2026-01-04", device: {name: "other"}}' >runs/4.json
record '.context.date = "2026-01-05" | slow("qr/tuned/f64/a"; 2)' >runs/5.json
expect_exit 1 plumbline compare runs runs/5.json --json
expect_json stdout '.regressions[0].change == 1'
# A run is compared neither with its own copy, nor with what came after it.
cp runs/5.json copy.json
expect_exit 1 plumbline compare runs copy.json
expect_exit 0 plumbline compare runs runs/2.json --json
expect_json stdout '.improvements[0].change == -0.75'
expect_exit 2 plumbline compare runs runs/4.json
expect_text stderr "no earlier record with times on other"

against 2 '.context.filter = "none" | .benchmarks = [] | .checks = []'
expect_text stderr "no case that ran in both"
against 2 '.context.plumbline_format = 2'
expect_text stderr "new.json: the record has format 2"
head -c 300 old.json >cut.json
expect_exit 2 plumbline compare old.json cut.json
expect_text stderr "cut.json:"
expect_exit 2 plumbline compare old.json
expect_exit 2 plumbline compare old.json missing.json

# aggregates MEDIAN DEVIATION: a Google Benchmark file without its repetitions.
aggregates() {
    jq -n "{median: $1, stddev: $2}"' | to_entries | {benchmarks: map({name: "BM_\(.key)", run_name: "BM",
        run_type: "aggregate", aggregate_name: .key, iterations: 10, real_time: .value, time_unit: "ns"})}'
}
expect_exit 1 plumbline compare <(aggregates 100 0.5) <(aggregates 104 0.5)
expect_exit 0 plumbline compare <(aggregates 100 20) <(aggregates 115 20)

# On a GPU, a change under the events' resolution is none, however large its share.
tiny='.context.device.kind = "cuda" | slow("qr/tuned/f64/a"; 0.01)'
record "$tiny" >old.json
against 0 "$tiny"' | slow("qr/tuned/f64/a"; 1.09)'
against 1 "$tiny"' | slow("qr/tuned/f64/a"; 1.11)'

# A product's values are not part of its time, and so never explain a change in it.
product='.benchmarks[0] |= (.phases = {values: (.real_time * .real_time * 9), solve: .real_time})'
record "$product" >old.json
against 1 'slow("qr/tuned/f64/a"; 1.1) | '"$product" --json
expect_json stdout '.regressions[0].phase == "solve"'
