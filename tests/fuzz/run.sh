#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [SECONDS]
# Fuzzes the readers under ASan and UBSan, for a minute by default. Needs clang, with libFuzzer and
# OpenMP. The corpus, and any input that breaks a reader, stay in build-fuzz/.
set -euo pipefail

ROOT=$(cd "$(dirname "$0")/../.." && pwd)
CC=clang CXX=clang++ cmake -S "$ROOT" -B "$ROOT/build-fuzz" -DPLUMBLINE_CUDA=OFF \
    -DPLUMBLINE_SANITIZE=ON -DPLUMBLINE_FUZZ=ON >/dev/null
cd "$ROOT/build-fuzz"
cmake --build . --target fuzz_readers >/dev/null
mkdir -p corpus
./fuzz_readers -max_total_time="${1:-60}" -timeout=10 -max_len=4096 corpus "$ROOT/tests/fuzz/seeds"
