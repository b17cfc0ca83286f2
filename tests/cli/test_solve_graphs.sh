#!/usr/bin/env bash
# solve and info for scenes and pose graphs: results keep all else that their files held.
source "$(dirname "$0")/common.sh"

solve() {
    plumbline solve --device cpu "$@"
}

# expect_round_trip INPUT OUTPUT [OPTION...]: the result reads back at the cost that was reported.
expect_round_trip() {
    expect_exit 0 solve "$1" --out "$2" --json "${@:3}"
    expect_json stdout '.status == "ok" and .final_cost < .initial_cost'
    local cost
    cost=$(jq .final_cost stdout)
    expect_exit 0 plumbline info "$2" --json
    expect_json stdout "(.cost - $cost | fabs) <= 1e-12 * $cost + 1e-20"
}

# expect_refusal INPUT TEXT
expect_refusal() {
    expect_exit 2 solve "$1" --out refused
    expect_text stderr "$2"
    [[ ! -e refused ]] || fail "a refusal wrote a result"
}

# Two steps of 1 and one of 2.3 along a line: the optimum spreads the 0.3 evenly.
cat >line.g2o <<'END'
# three poses
VERTEX_SE2 30 2.5 0 0
VERTEX_SE2 10 0.000 0 0   # the lowest
EDGE_SE2 10 20 1 0 0 1 0 0 1 0 1
EDGE_SE2 20 30 1 0 0 1 0 0 1 0 1
EDGE_SE2 10 30 2.3 0 0 1 0 0 1 0 1
VERTEX_SE2 20 1 0 0
END
expect_round_trip line.g2o out.g2o
expect_json stdout '.poses == 3 and .edges == 3 and (.cost | near(0.015; 1e-9))'
diff <(grep -v 'VERTEX_SE2 [23]' line.g2o) <(grep -v 'VERTEX_SE2 [23]' out.g2o)
expect_round_trip <(sed 's/$/\r/' line.g2o | tr '[:upper:]' '[:lower:]') crlf.g2o --precision f32
[[ $(grep -c $'\r$' crlf.g2o) == 7 ]] || fail "line ends were lost"
expect_round_trip <(cat line.g2o - <<<'FIX 30') out.g2o
expect_text out.g2o 'VERTEX_SE2 30 2.5 0 0'
expect_no_text out.g2o 'VERTEX_SE2 10 0.000'
expect_round_trip line.g2o out.g2o --fix poses:2
expect_text out.g2o 'VERTEX_SE2 20 1 0 0'
expect_round_trip <(grep EDGE line.g2o) out.g2o.bz2
[[ $(bzip2 -dc out.g2o.bz2 | grep -c VERTEX) == 3 ]] || fail "the result lacks its vertices"
expect_exit 0 solve line.g2o --loss huber:0.05 --json
expect_json stdout '.final_cost | near(0.01125; 1e-6)'

expect_refusal <(sed 's/VERTEX_SE2 20/VERTEX_SE2 21/' line.g2o) ':4: vertex 20 is not defined'
expect_refusal <(sed 's/VERTEX_SE2 20/VERTEX_SE2 30/' line.g2o) ':7: vertex 30 is defined twice'
expect_refusal <(sed 's/VERTEX_SE2 20/VERTEX_XY 20/' line.g2o) ":7: record type 'VERTEX_XY'"
expect_refusal <(sed 's/20 30/20 20/' line.g2o) ':5: the edge joins vertex 20 to itself'
expect_refusal <(sed '5s/1 0 0 1 0 1/1 0 1 1 0 0/' line.g2o) ':5: the information matrix is not'
expect_refusal <(cat line.g2o - <<<'VERTEX_SE3:QUAT 1 0 0 0 0 0 0 1') ':8: VERTEX_SE3:QUAT mixes'
expect_refusal <(echo 'VERTEX_SE3:QUAT 1 0 0 0 0 0 0 0') ':1: the quaternion is zero'
expect_refusal <(head -c -3 line.g2o) ':7: the file ends before'
expect_exit 1 solve line.g2o --max-iterations 1 --out refused
expect_exit 2 solve line.g2o --fix points --out refused
expect_exit 2 solve line.g2o --fix poses:3 --out refused
expect_exit 2 solve line.g2o --loss huber:-1 --out refused
[[ ! -e refused ]] || fail "a failure wrote a result"

# A result on standard output comes alone.
solve line.g2o --out /dev/stdout 2>stderr | plumbline info /dev/stdin --json >stdout
expect_json stdout '.cost | near(0.015; 1e-9)'

# Map coordinates leave floats a spacing of 0.5, so their best is worse than this start.
sed -e 's/^\(VERTEX_SE2 30\) 2.5/\1 5000001.5/' -e 's/^\(VERTEX_SE2 10\) 0.000/\1 5000000.24/' \
    -e 's/^\(VERTEX_SE2 20\) 1/\1 5000000.9/' -e 's/ 1 0 0 1 0 0 1 0 1/ 0.6 0 0 1 0 0 1 0 1/' \
    -e 's/ 2.3 / 1.2 /' line.g2o >map.g2o
cp map.g2o before
expect_exit 1 solve map.g2o --precision f32 --out map.g2o
expect_text stderr "use --precision f64"
cmp map.g2o before

# An archive may hold more than the problem, so no result replaces it, whatever its name.
for archive in line.tar.gz line.backup; do
    tar czf $archive line.g2o map.g2o
    cp $archive before
    expect_exit 2 solve $archive --out $archive
    cmp $archive before
done
expect_exit 2 solve line.g2o --out line.tar.gz
expect_text stderr "the result is no archive"

# To find an archive's only file takes two passes, and a pipe has one.
mkfifo pipe
tar cf pipe line.g2o &
expect_exit 2 timeout 20 "$PLUMBLINE" info pipe
expect_text stderr "unpack it"
wait

printf '%s\n' '2 1 2' '0 0 10.123456789012 5' '1 0 40 6' \
    '0 0 0 0 0 0 100 0 0' '0 0 0 1 0 0 100 0 0' '0.1 0.1 -4' >scene.txt
expect_round_trip scene.txt out.txt --fix cameras --precision f32
expect_text out.txt '0 0 10.123456789012 5'

mkdir model
echo '7 SIMPLE_PINHOLE 640 480 100 320 240' >model/cameras.txt
printf '%s\n' '# images' '1 1 0 0 0 0 0 0 7 left #1.jpg' '9 9 -1 330 245 5' \
    '3 1 0 0 0 0 0 9 7 blank.jpg' '' '2 1 0 0 0 1 0 0 7 right.jpg' '360 246 5' >model/images.txt
echo '5 0.1 0.1 4 255 0 17 99 1 1 2 0' >model/points3D.txt
expect_round_trip model/ result --fix cameras,intrinsics
expect_json stdout '.images == 3 and .observations == 2 and (.cost | near(0.25; 1e-6))'
cmp model/images.txt result/images.txt
expect_json <(awk '{ print $8 }' result/points3D.txt) 'near(0.5; 1e-3)'
expect_text result/points3D.txt ' 255 0 17 '

expect_round_trip model new/nested/result --fix cameras,intrinsics
# A folder that cannot be made is found before the solve, which here would fail.
expect_exit 2 solve model --max-iterations 0 --out line.g2o/result

cp -r model packed
gzip packed/images.txt
xz packed/points3D.txt
for name in packed packed/images.txt.gz; do
    expect_round_trip $name unpacked --fix cameras,intrinsics
    diff -r result unpacked
done

echo '1 1 CAMERA 7' >model/rigs.txt
echo '4 1 1 0 0 0 1 0 0 1 CAMERA 7 2' >model/frames.txt
expect_round_trip model/images.txt framed
cmp model/rigs.txt framed/rigs.txt
diff <(cut -d' ' -f3-9 framed/frames.txt) <(grep right framed/images.txt | cut -d' ' -f2-8)

# expect_bad_model FILE EDIT TEXT
expect_bad_model() {
    rm -rf bad
    cp -r model bad
    sed -i "$2" "bad/$1"
    expect_refusal bad "bad/$3"
}
expect_bad_model cameras.txt s/SIMPLE_PINHOLE/FOV/ 'cameras.txt:1: camera model FOV is not'
expect_bad_model images.txt 's/7 right/8 right/' 'images.txt:6: camera id 8 is not in the model'
expect_bad_model points3D.txt 's/1 1 2 0/1 0 2 0/' 'points3D.txt:1: the track of point 5'
expect_bad_model points3D.txt 's/ 2 0$//' 'points3D.txt:1: the images have 1 observations'
expect_bad_model frames.txt 's/1 CAMERA/2 CAMERA/' 'frames.txt:1: frame 4 does not have exactly'
