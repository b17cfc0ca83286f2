# A user's project that links libplumbline, for the tests of installation.
# shellcheck shell=bash

BUILD=$(dirname "$PLUMBLINE")

need_plain_build() {
    [[ -f $BUILD/CMakeCache.txt ]] || skip "the program is not in its build folder"
    ! grep -qi '^PLUMBLINE_SANITIZE:BOOL=ON' "$BUILD/CMakeCache.txt" || skip "a sanitized build is not for users"
}

expect_fitted_line() {
    expect_exit 0 "$@"
    expect_text stdout "y = 0.700 + 2.200 t"
}

# build_consumer CMAKE_LINES CMAKE_OPTION...: the lines bring in Plumbline.
build_consumer() {
    mkdir consumer
    cp "$ROOT/examples/fit_line.c" consumer
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(consumer C)' "$1" \
        'add_executable(fit fit_line.c)' 'target_link_libraries(fit Plumbline::plumbline)' \
        >consumer/CMakeLists.txt
    expect_exit 0 cmake -S consumer -B consumer/build "${@:2}"
    expect_exit 0 cmake --build consumer/build
    expect_fitted_line consumer/build/fit
}
