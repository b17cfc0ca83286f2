#!/usr/bin/env bash
# Loading plug-ins, and the example on the host.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

plugins=$(dirname "$PLUMBLINE")/plugins

expect_exit 0 plumbline check --device cpu --plugin "$plugins/textbook.so" --solver textbook \
    --filter '^(qr/.*/f64/exact|cholesky/.*/(exact|spd,n=[0-9]{1,2}(,|$)))' --out run.json
expect_json run.json '[.checks[] | select(.status == "pass")] | length > 150'
expect_text stdout "the solver has no f32"
expect_text stdout "the solver has no qr"

refused() {
    expect_exit 2 plumbline check --device cpu --suite smoke --plugin "$1"
    expect_text stderr "$2"
}
ROGUE_TABLE=newer refused "$plugins/rogue.so" "rebuild it against this program's"
ROGUE_TABLE=none refused "$plugins/rogue.so" "returned NULL"
refused absent.so "absent.so: cannot load the plug-in"
refused "$(ldd "$PLUMBLINE" | awk '/libm\.so/ { print $3 }')" "pl_plugin_solver is missing"
