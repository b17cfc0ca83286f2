#!/usr/bin/env bash
# The examples of the C API find the answers that their data was made from.
source "$(dirname "$0")/common.sh"

examples=$(dirname "$PLUMBLINE")/tests
expect_exit 0 "$examples/adjust_scene"
expect_text stdout "point 0 is at -3.000 -2.000 -8.000"
expect_exit 0 "$examples/fit_decays"
expect_text stdout "k = 0.7000, last amplitude = 20.0000"
