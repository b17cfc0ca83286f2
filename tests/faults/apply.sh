#!/usr/bin/env bash
# Usage: apply.sh PATCH FOLDER FILE...
# Copies the files into the folder and patches them there. Leaves nothing if the patch is stale.
set -euo pipefail

patch=$1 folder=$2
shift 2
mkdir -p "$folder"
cp --parents "$@" "$folder"
if ! (cd "$folder" && GIT_DIR=/dev/null git apply --unidiff-zero "$patch"); then
    (cd "$folder" && rm "$@")
    echo "$patch no longer fits the code: make the same fault again in the new code" >&2
    exit 1
fi
