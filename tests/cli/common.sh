# Helpers for the shell tests. A test sources this, and then runs in an empty scratch folder.
# shellcheck shell=bash

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PLUMBLINE=$(realpath "${PLUMBLINE:-$ROOT/build/plumbline}")
if [[ -n ${PLUMBLINE_DATA:-} ]]; then
    PLUMBLINE_DATA=$(realpath -m "$PLUMBLINE_DATA")
fi
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit
export XDG_CACHE_HOME=$SCRATCH/cache

plumbline() {
    "$PLUMBLINE" "$@"
}

fail() {
    local depth=$((${#BASH_LINENO[@]} - 2))
    echo "$0:${BASH_LINENO[depth]}: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

need_data() {
    [[ -d ${PLUMBLINE_DATA:-} ]] || skip "PLUMBLINE_DATA names no folder of real problems"
}

need_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU ' || skip "there is no GPU"
    "$PLUMBLINE" list --suite smoke --device cuda --filter /vendor/ >/dev/null 2>&1 ||
        skip "this build has no GPU solvers"
}

# expect_exit CODE COMMAND...: runs the command, and leaves what it printed in `stdout` and `stderr`.
expect_exit() {
    local expected=$1 code=0
    shift
    "$@" >"$SCRATCH/stdout" 2>"$SCRATCH/stderr" || code=$?
    if ((code != expected)); then
        tail -n 40 "$SCRATCH/stdout" "$SCRATCH/stderr" >&2
        fail "exit $code instead of $expected from: $*"
    fi
}

# expect_text FILE TEXT: the file holds the text, taken literally.
expect_text() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2'; it ends with:"$'\n'"$(tail -n 20 "$1")"
}

expect_no_text() {
    [[ -f $1 ]] || fail "$1 is missing"
    ! grep -F -- "$2" "$1" >&2 || fail "$1 should not hold '$2'"
}

# expect_json FILE FILTER: the jq filter gives true. `near(want; tolerance)` is a relative test.
expect_json() {
    # shellcheck disable=SC2016 # these are jq's variables
    local near='def near($want; $tolerance): ((. - $want) | fabs) <= $tolerance * ($want | fabs);'
    [[ $(jq "$near $2" "$1") == true ]] || fail "not true of $1: $2"$'\n'"$(head -c 2000 "$1")"
}
