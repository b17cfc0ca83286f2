#!/usr/bin/env bash
# Each folder includes only the folders below it in docs/architecture.md.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# expect_only FOLDER ALLOWED: ALLOWED is a regular expression.
expect_only() {
    grep -rnE '^ *# *include *["<](\.\.|common|problems|reference|solvers|results|plots|harness)/' \
        "$ROOT/$1" >includes || [[ $1 == include ]] || fail "$1/ includes nothing"
    ! grep -vE "include *\"($2)/" includes >&2 || fail "$1/ includes a folder that it may not know"
}

expect_only include plumbline
expect_only solvers solvers
expect_only common common
expect_only problems 'problems|common'
expect_only reference 'reference|common'
expect_only results 'results|common'
expect_only plots 'plots|results|common'
