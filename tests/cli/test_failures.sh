#!/usr/bin/env bash
# What check does with a solver that goes wrong: reports, replays, isolation and known failures.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

cp "$(dirname "$PLUMBLINE")/plugins/rogue.so" "it's rogue.so"
echo 'cholesky f64 spd n=5,100,7' >three.txt
rogue() {
    local fault=$1
    shift
    plumbline check --device cpu --plugin "it's rogue.so" --solver rogue --suite three.txt \
        --seed 7 --set "fault=$fault" "$@"
}
xml() {
    python3 -c 'import sys, xml.etree.ElementTree as tree
print(len(tree.parse(sys.argv[1]).findall(sys.argv[2])))' "$@"
}

# A failure names measure, limit and place, and both of its commands fail again.
expect_exit 1 rogue wrong --out run.json --junit run.xml --dump saved
expect_text stdout "FAIL cholesky/rogue/f64/spd,n=100"
expect_text stdout "over its limit of 30; worst at row 99"
expect_json run.json '.checks[1].smallest == "spd,n=21"'
[[ $(xml run.xml './/testcase') == 3 && $(xml run.xml './/failure') == 1 ]] || fail "wrong XML"
mapfile -t commands < <(sed -n 's/^ *\(replay\|smallest\): *//p' stdout)
expect_exit 1 eval "${commands[0]} --out again.json"
[[ $(jq '.checks[1].metrics' run.json) == "$(jq '.checks[0].metrics' again.json)" ]] ||
    fail "the replay measured something else"
expect_exit 1 eval "${commands[1]} --in-process"
expect_text stdout "FAIL cholesky/rogue/f64/spd,n=21"
expect_exit 0 plumbline info --json saved/cholesky/rogue/f64/spd,n=100/A.mtx
expect_json stdout '.rows == 100 and .cols == 100'
[[ -f saved/cholesky/rogue/f64/spd,n=100/b.mtx ]] || fail "b was not saved"

# Each of these costs one case.
for fault in crash exit hang exhaust; do
    limit=$([[ $fault == hang ]] && echo 2 || echo 60)
    expect_exit 1 rogue $fault --timeout "$limit" --out run.json --junit run.xml
    expect_json run.json '[.checks[].status] == ["pass", "error", "pass"]'
    [[ $(xml run.xml './/error') == 1 ]] || fail "$fault is no error in the XML"
done
expect_json run.json '.checks[1].smallest == "spd,n=21"'
expect_exit 1 rogue exit --in-process
expect_text stderr "a solver ended the process"
expect_exit 1 rogue close --filter n=100
expect_text stderr "crashed while it closed"
expect_exit 1 rogue wrong --fail-fast
expect_text stdout "1 passed, 1 failed, 0 skipped, 1 not run"

# Skips are counted, their reasons stay text, and they alone are no pass.
expect_exit 0 rogue decline --junit run.xml
expect_text stdout "skipped 1: unsupported: n < 21"
[[ $(xml run.xml './/skipped') == 1 ]] || fail "no skip in the XML"
expect_exit 1 rogue decline --filter n=100

# Known failures are green and in plain view; any other outcome is red.
printf '\xef\xbb\xbf# known\r\n\r\ncholesky/rogue/*,n=100\tthe last row is off\r\n' >known.txt
expect_exit 0 rogue wrong --expect known.txt --out run.json --fail-fast
expect_text stdout "failed as expected 1: the last row is off"
expect_json run.json '.checks[1] | .status == "fail" and .expected == "the last row is off"'
expect_exit 1 rogue none --expect known.txt
expect_text stdout "passes, but --expect lists it"
timing=(bench --device cpu --plugin "it's rogue.so" --solver rogue --suite three.txt --expect known.txt)
expect_exit 0 plumbline "${timing[@]}" --set fault=wrong --out run.json
expect_json run.json '.checks[1].expected == "the last row is off" and (.benchmarks | length) == 2'
expect_exit 1 plumbline "${timing[@]}" --set fault=none
expect_text stdout "passes, but --expect lists it"
echo 'cholesky/rogue/f64/spd,n=99  another size' >known.txt
expect_exit 1 rogue wrong --expect known.txt
printf '\ncholesky/rogue/f64/spd,n=100\n' >known.txt
expect_exit 2 rogue wrong --expect known.txt
expect_text stderr "known.txt:2: 'cholesky/rogue/f64/spd,n=100' needs a reason"
