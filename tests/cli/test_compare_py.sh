#!/usr/bin/env bash
# Google Benchmark's own compare.py reads the records that bench writes.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

tool=(/usr/bin/python3 /usr/share/benchmark/compare.py)
"${tool[@]}" --help >/dev/null 2>&1 || skip "it needs the packages libbenchmark-tools and python3-scipy"

name=$(plumbline list --suite smoke --device cpu --filter '^cholesky/cpu/f64/' | sed -n 1p)
for run in old new; do
    expect_exit 0 plumbline bench --suite smoke --device cpu --filter "^$name\$" --out $run.json
done
expect_exit 0 "${tool[@]}" --no-color benchmarks old.json new.json
expect_text stdout "$name"
expect_text stdout OVERALL_GEOMEAN
