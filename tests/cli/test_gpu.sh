#!/usr/bin/env bash
# The GPU solvers pass the conformance suite, and can be timed.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
need_gpu

expect_exit 0 plumbline check --out check.json
expect_text stdout "PASS tuned:"
expect_text stdout "PASS vendor:"
# Where a fast path has no room, a plainer one runs.
expect_json check.json '[.checks[] | select(.name | test("^(cholesky|qr|spmv|normal)/tuned/.*room="))
    | .fallbacks] | length > 0 and min > 0'
for method in tiles cusolver; do
    expect_exit 0 plumbline check --solver tuned --filter '^cholesky/' --set "cholesky=$method"
done
for form in plain balanced sliced strips; do
    expect_exit 0 plumbline check --solver tuned --filter '^spmv' --set "sparse=$form"
done
expect_exit 0 plumbline bench --suite smoke --out run.json
expect_json run.json '.context.device.kind == "cuda" and (.benchmarks | length > 0)'

expect_exit 0 plumbline check --plugin "$(dirname "$PLUMBLINE")/plugins/warp.so" --solver warp
expect_text stdout "unsupported: only CSR"
