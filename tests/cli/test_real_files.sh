#!/usr/bin/env bash
# The public problems load with their published sizes and costs.
source "$(dirname "$0")/common.sh"
need_data

while read -r file facts; do
    expect_exit 0 plumbline info "$PLUMBLINE_DATA/$file" --json
    expect_json stdout "$facts"
done <<'END'
bal/problem-49-7776-pre.txt.bz2 .observations == 31843 and (.cost | near(8.5091246e5; 1e-7))
bal/problem-21-11315-pre.txt.bz2 .points == 11315 and (.cost | near(4.4132393e6; 1e-7))
mtx/spd/bcsstk15.mtx.gz .symmetric and .stored == 2 * 60882 - 3948
mtx/lsq/illc1033.mtx.gz .cols == 320 and .nonzeros == 4732 - 13 and .right_hand_sides == 1
mtx/lsq/ash219.mtx .rows == 219 and .sum == 438
mtx/spmv/bayer10.mtx.gz .stored == 94926 and .nonzeros == 94926 - 23332
mtx/forms/Ragusa16.mtx .stored == 81
mtx/forms/plsk1919.mtx .stored == 2 * 4831 and (.sum | fabs < 1e-12)
mtx/forms/array_symmetric.mtx .sum == 204
mtx/forms/coordinate_symmetric_row_general_dup.mtx .stored == 5 and .sum == 120
mtx/forms/windows_lineendings_nist_ex1_more_freeformat.mtx .sum | near(33.335; 1e-13)
mtx/collection/1138_bus.tar.gz .rows == 1138 and .right_hand_sides == 0
mtx/collection/cavity14.tar.gz .nonzeros == 76367 - 109 and .right_hand_sides == 1
strd/Filip.dat .rows == 82 and .cols == 11 and .right_hand_sides == 1
strd/Longley.dat .rows == 16 and .cols == 7
strd/NoInt1.dat .rows == 11 and .cols == 1 and .sum == 715
strd/Norris.dat .rows == 36 and .cols == 2
strd/Wampler5.dat .rows == 21 and .cols == 6
END

for file in "$PLUMBLINE_DATA"/mtx/rb/*; do
    expect_exit 2 plumbline info "$file"
    expect_text stderr "Matrix Market edition"
done
expect_exit 2 plumbline info "$PLUMBLINE_DATA/mtx/forms/young1c.mtx"
expect_text stderr "young1c.mtx:1: the matrix is complex"
