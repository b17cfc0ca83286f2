#!/usr/bin/env bash
# A C project gets the library alone through FetchContent, and none of the harness's needs.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/consumer.sh
source "$ROOT/tests/cli/consumer.sh"

need_plain_build

# A repository of the working tree, with only the folders that the library may use.
git init -q -b main upstream
cp -r "$ROOT"/{CMakeLists.txt,cmake,include,solvers} upstream
git -C upstream add .
GIT_CONFIG_GLOBAL=/dev/null git -C upstream -c user.name=test -c user.email=test@example.org commit -qm copy

# Debug and no CUDA keep the build to seconds.
build_consumer "include(FetchContent)
FetchContent_Declare(Plumbline GIT_REPOSITORY file://$SCRATCH/upstream GIT_TAG main)
FetchContent_MakeAvailable(Plumbline)" -DPLUMBLINE_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug
! grep -iE 'suitesparse|cholmod|jansson|cmocka|benchmark_DIR' consumer/build/CMakeCache.txt ||
    fail "the library looked for the harness's libraries"
