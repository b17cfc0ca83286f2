#!/usr/bin/env bash
# Usage: tests/faults/run.sh BUILD_FOLDER cpu|tuned [FAULT...]
# Builds a plug-in for each of the solver's seeded faults, and fails unless the conformance suite
# catches it. Real problems are left out, so a fault must be caught on any machine.
set -euo pipefail

HERE=$(cd "$(dirname "$0")" && pwd)
BUILD=$1 SOLVER=$2 DEVICE=cpu
at_once=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
shift 2
if [[ -f $BUILD/CMakeCache.txt ]]; then # before any skip, so that a stale patch shows without a GPU
    for patch in "$HERE/$SOLVER"/*.patch; do
        GIT_DIR=/dev/null git -C "$HERE/../.." apply --check --unidiff-zero "$patch" ||
            { echo "$patch no longer fits the code: make the same fault again" && exit 1; }
    done
fi
if [[ $SOLVER != cpu ]]; then
    DEVICE=cuda at_once=1 # other processes on the GPU would hide a leak
    nvidia-smi -L 2>/dev/null | grep -q '^GPU ' || { echo "skipped: there is no GPU" && exit 77; }
fi

if (($# == 0)); then
    mapfile -t faults < <(basename -s .patch "$HERE/$SOLVER"/*.patch)
else
    faults=("$@")
fi
if [[ -f $BUILD/CMakeCache.txt ]]; then
    cmake --build "$BUILD" --target plumbline_program "${faults[@]/#/$SOLVER-}" >"$BUILD/faults.log" ||
        { tail -n 40 "$BUILD/faults.log" && exit 1; }
fi

# Prints the first case that fails. The patch's "Check:" line is a filter, which only saves time.
try_fault() {
    local filter output
    filter=$(sed -n 's/^Check: //p' "$HERE/$SOLVER/$1.patch")
    output=$(PLUMBLINE_DATA=/dev/null "$BUILD/plumbline" check --device "$DEVICE" --jobs 1 \
        --plugin "$BUILD/plugins/$SOLVER-$1.so" --solver faulty --filter "$filter" \
        --fail-fast --timeout 20 2>&1) || true
    if grep -q '^FAIL [^ ]*/faulty/' <<<"$output"; then
        echo "caught $1: $(grep -m1 -A1 '^FAIL ' <<<"$output" | xargs -d '\n' | tr -s ' ' | cut -c6-)"
    else
        echo "MISSED $1: $(tail -n 1 <<<"$output")"
        return 1
    fi
}

export -f try_fault
export HERE BUILD SOLVER DEVICE OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=1
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${faults[@]}" | xargs -P "$at_once" -n 1 bash -c 'try_fault "$0"'
echo "All ${#faults[@]} faults were caught."
