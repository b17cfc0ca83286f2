#!/usr/bin/env bash
# Users' suite files, and the built-in ones, through the program.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

for suite in smoke conformance nightly large; do
    expect_exit 0 plumbline list --device cpu --suite "$suite"
done

printf 'cholesky f64 spd n=3\r\ncholesky f64 sdp n=3\r\n' >typo.txt
expect_exit 2 plumbline check --device cpu --suite typo.txt
expect_text stderr "typo.txt:2: 'sdp' is neither a family"

printf 'cholesky f64 spd n=3\nspmv f64 gone.mtx\n' >gone.txt
expect_exit 2 plumbline check --device cpu --suite gone.txt
expect_text stderr "gone.txt:2: 'gone.mtx'"

# A refusal that passes is marked, and has no time.
echo 'qr f64 tall m=20 n=4 cond=2,high' >refusal.txt
expect_exit 0 plumbline bench --device cpu --solver cpu --suite refusal.txt --out run.json
expect_json run.json '[.checks[].refused] == [null, "rank deficient"]'
expect_json run.json '[.benchmarks[].name] == ["qr/cpu/f64/tall,m=20,n=4,cond=2"]'
