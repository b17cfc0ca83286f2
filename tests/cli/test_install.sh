#!/usr/bin/env bash
# What cmake --install and the Debian package deliver works after it has been moved.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/consumer.sh
source "$ROOT/tests/cli/consumer.sh"

need_plain_build

# The program checks, times and reports with nothing from the checkout.
expect_main_job() {
    expect_exit 0 "$1" bench --device cpu --suite smoke --filter '^cholesky/.*/f64/spd,n=32,' --out run.json
    expect_exit 0 "$1" report run.json --out report
    expect_text report/index.html "0 failed, 2 passed"
    readelf --dynamic "$1" >dynamic
    expect_no_text dynamic "$ROOT"
}

expect_exit 0 cmake --install "$BUILD" --prefix "$SCRATCH/first" --strip
mv first moved
expect_main_job moved/bin/plumbline

library=$(find "$SCRATCH/moved" -name libplumbline.so)
readelf --dynamic "$library" >dynamic
! grep -E 'cholmod|spqr|suitesparse|jansson|benchmark' dynamic || fail "the library needs the harness's libraries"
! nm --dynamic --defined-only "$library" | grep -v ' pl_' || fail "the library exports foreign names"

build_consumer 'find_package(Plumbline 0.1 REQUIRED)' "-DCMAKE_PREFIX_PATH=$SCRATCH/moved"
read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs plumbline)
expect_exit 0 cc moved/share/doc/plumbline/examples/fit_line.c "${flags[@]}" -o fit
expect_fitted_line env LD_LIBRARY_PATH="${library%/*}" ./fit

command -v dpkg-shlibdeps >/dev/null || skip "the Debian package needs dpkg-dev"
expect_exit 0 cpack --config "$BUILD/CPackConfig.cmake" -B "$SCRATCH/package"
dpkg-deb --field package/plumbline_*.deb Depends >depends
for needed in cholmod openblas jansson gnuplot libcurl; do
    expect_text depends $needed
done
dpkg-deb --extract package/plumbline_*.deb unpacked
expect_main_job unpacked/usr/bin/plumbline
