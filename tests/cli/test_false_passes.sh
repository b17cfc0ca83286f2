#!/usr/bin/env bash
# Wrong answers that could pass where the reference has nothing to compare them with.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

rogue() {
    plumbline check "$2" --device cpu --plugin "$(dirname "$PLUMBLINE")/plugins/rogue.so" \
        --set "fault=$1" --in-process --out run.json
}

# So large a scene has no exact step, and a wild one must not raise its own limits.
expect_exit 1 rogue wild schur/rogue/f64/plaza,cameras=10,points=170000,track=3
expect_json run.json '.checks[0].note | test("rests on the recomputed residual")'
expect_json run.json '.checks[0].metrics | all(.residual, .point_residual; .limit < 1e-6 and .value > 1)'

# A NaN may surface as a breakdown, but the variables must still be left alone.
expect_exit 0 rogue none optimize/rogue/f64/plaza,flaw=nan-pixel
expect_exit 1 rogue spoil optimize/rogue/f64/plaza,flaw=nan-pixel
expect_text stdout "a refused call wrote to poses"

# A place from which the reference cannot take a step is not thereby a local minimum.
expect_exit 0 rogue none optimize/rogue/f64/plaza,minima=several
expect_exit 1 rogue dead-end optimize/rogue/f64/plaza,minima=several
expect_text stdout "its cost is too high, and from there the reference ends with"
