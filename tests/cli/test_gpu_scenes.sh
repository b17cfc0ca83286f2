#!/usr/bin/env bash
# A wrong coarse correction still converges, so count what it saves on a chain of cameras.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
need_gpu

chain=street,cameras=200,points=3000,rotations=general
expect_exit 0 plumbline bench "$chain" "$chain,preconditioner=jacobi" --filter '^schur/tuned/f64' \
    --set schur=pcg --out run.json
expect_json run.json '[.benchmarks[] | select(.name | contains("/tuned/"))] | sort_by(.name)
    | map(.solver_iterations) | length == 2 and .[0] > 0 and 3 * .[0] < .[1]'
