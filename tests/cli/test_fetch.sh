#!/usr/bin/env bash
# fetch, against a mirror of our own on loopback. Nothing here reaches any other host.
source "$(dirname "$0")/common.sh"

real=${PLUMBLINE_DATA:-}
export PLUMBLINE_DATA=$SCRATCH/data
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
exec 3< <(exec python3 "$ROOT/tests/cli/mirror.py" 2>requests)
server=$!
trap 'kill "$server"; rm -rf "$SCRATCH"' EXIT
read -r port <&3
host=http://127.0.0.1:$port
export PLUMBLINE_MIRROR=$host/plain

mkdir -p mirror/{mtx/{spd,lsq,collection/{Group,Other}},strd,bal} toy
printf '%s\n' '%%MatrixMarket matrix array real general' '1 1' 4 >toy/toy.mtx
cp toy/toy.mtx mirror/mtx/spd/LFAT5.mtx
cp toy/toy.mtx mirror/strd/Filip.dat
gzip <toy/toy.mtx | tee mirror/mtx/lsq/{illc1033,illc1033_rhs1}.mtx.gz >mirror/mtx/lsq/well1850.mtx.gz
tar czf mirror/mtx/collection/Group/toy.tar.gz toy
tar czf mirror/mtx/spd/nos5.tar.gz toy
tar czf mirror/mtx/collection/Other/toy.tar.gz toy --mtime 2001-01-01

expect_nothing_stored() {
    [[ -z $(find data -type f) ]] || fail "a failed download left $(find data -type f)"
}

# A missing problem is named, with the way to get it, and never fetched unasked.
echo 'cholesky f64 mtx/spd/LFAT5.mtx' >suite.txt
expect_exit 2 plumbline check --device cpu --suite suite.txt
expect_text stderr "plumbline fetch --suite suite.txt"
expect_exit 1 plumbline check --device cpu --filter LFAT5
expect_text stdout "plumbline fetch --suite conformance"
[[ ! -s requests ]] || fail "check downloaded something"

for mood in plain moved flaky; do
    rm -rf data
    expect_exit 0 plumbline fetch --suite suite.txt --mirror "$host/$mood/"
    cmp "$(<stdout)" toy/toy.mtx
done
expect_exit 0 plumbline check --device cpu --suite suite.txt
expect_exit 0 plumbline fetch LFAT5 --mirror "$host/portal" # it is there already
expect_exit 0 plumbline fetch --list
grep -qE '^LFAT5 +present' stdout || fail "the list does not show what is present"

rm -rf data
expect_exit 0 env http_proxy="$host" "$PLUMBLINE" fetch LFAT5
expect_text requests "GET $host/plain/mtx/spd/LFAT5.mtx"

expect_exit 0 plumbline fetch illc1033 Group/toy
mv stdout paths
expect_exit 0 plumbline info --json "$(grep illc1033 paths)"
expect_json stdout '.right_hand_sides == 1'
expect_exit 0 plumbline info "$(grep toy paths)"

# Two groups may use one name.
expect_exit 0 plumbline fetch Other/toy
cmp "$(<stdout)" mirror/mtx/collection/Other/toy.tar.gz

# A mirror that was itself fetched has upstream's names.
expect_exit 0 plumbline fetch nos5
cmp "$(<stdout)" mirror/mtx/spd/nos5.tar.gz

# A scene that was unpacked is still there, though only its packed form has a checksum.
mkdir -p data/bal
touch data/bal/problem-73-11032-pre.txt
expect_exit 0 plumbline fetch problem-73-11032

# A suite's missing file is never taken for a matrix of the collection.
echo 'spmv f64 Group/toy' >mistaken.txt
expect_exit 2 plumbline fetch --suite mistaken.txt

rm -rf data
expect_exit 3 plumbline fetch Filip
expect_text stderr "checksum"
expect_exit 3 plumbline fetch LFAT5 --mirror "$host/portal"
expect_text stderr "no problem that can be read"
expect_exit 3 plumbline fetch well1850 --mirror "http://me:secret@127.0.0.1:$port/plain"
expect_text stderr "404"
expect_no_text stderr secret
expect_exit 124 timeout 1 "$PLUMBLINE" fetch LFAT5 --mirror "$host/stalled"
expect_nothing_stored
for name in nothing ../up a/../../b ''; do
    expect_exit 2 plumbline fetch "$name"
done

# Every real problem of the built-in suites is in the catalogue, so a failure is never exit 2.
for suite in conformance nightly large; do
    expect_exit 3 plumbline fetch --suite $suite --mirror "$host/portal"
done
expect_nothing_stored

# A checksum of the content holds for any compression.
if [[ -d $real ]]; then
    xz <"$real/strd/Filip.dat" >mirror/strd/Filip.dat
    expect_exit 0 plumbline fetch Filip
    echo changed >data/strd/Filip.dat
    expect_exit 3 plumbline fetch Filip
    expect_text data/strd/Filip.dat changed

    # A model is present only once all its files are.
    mkdir -p mirror/colmap/crane_mast
    cp "$real"/colmap/crane_mast/{cameras,images}.txt mirror/colmap/crane_mast
    expect_exit 3 plumbline fetch crane_mast
    expect_exit 0 plumbline fetch --list
    grep -qE '^crane_mast +- ' stdout || fail "part of a model counts as present"
    cp "$real"/colmap/crane_mast/points3D.txt mirror/colmap/crane_mast
    expect_exit 0 plumbline fetch crane_mast
    expect_exit 0 plumbline info "$(<stdout)"
fi
