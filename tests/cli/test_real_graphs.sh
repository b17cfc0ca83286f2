#!/usr/bin/env bash
# Real pose graphs and COLMAP models. The costs come from a separate implementation in NumPy.
source "$(dirname "$0")/common.sh"
need_data

while read -r name initial best; do
    for solver in cpu reference; do
        expect_exit 0 plumbline solve "$PLUMBLINE_DATA/g2o/$name" --solver $solver --json
        expect_json stdout "(.initial_cost | near($initial; 1e-7)) and (.final_cost | near($best; 1e-6))"
    done
done <<'END'
intel.g2o             2.7586787e2   2.2502348e1
manhattan.g2o.gz      1.1659266e10  1.7745184e3
city10000.g2o.gz      3.2708134e8   2.5599258e2
tinyGrid3D.g2o        1.0653219e2   3.3639408
smallGrid3D.g2o       5.7978999e4   2.2907689e2
sphere2500.g2o.gz     1.2739054e6   3.6357483e2
parking-garage.g2o.gz 8.3600091e3   6.1934529e-1
END

expect_exit 0 plumbline solve "$PLUMBLINE_DATA/colmap/crane_mast" --device cpu --out text --json
cost=$(jq .final_cost stdout)
expect_exit 0 plumbline info text --json
expect_json stdout ".observations == 6037 and (.cost | near($cost; 1e-12))"

binary=$PLUMBLINE_DATA/colmap/astrovision_opnav_022
expect_exit 0 plumbline solve "$binary" --device cpu --fix cameras --out binary
cmp "$binary/images.bin" binary/images.bin
expect_exit 0 plumbline info binary --json
expect_json stdout '.images == 4 and .points == 1465 and .observations == 4673 and .cost < 1e-20'
expect_exit 2 plumbline solve text --device cpu --out binary
expect_text stderr "would hide the result"
truncate -s -5 binary/points3D.bin
expect_exit 2 plumbline info binary
expect_text stderr "points3D.bin: byte 112099: the file ends before"
