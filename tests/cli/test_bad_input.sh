#!/usr/bin/env bash
# Bad input is exit 2 with its place and cause, and no file is harmed.
source "$(dirname "$0")/common.sh"

printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 1' '2 2 4' >good.mtx
sed '4s/^2/3/' good.mtx >range.mtx
head -n 3 good.mtx >short.mtx
gzip <good.mtx | head -c 50 >cut.mtx.gz
cp good.mtx kept.mtx
echo earlier >run.json

# refused MESSAGE ARGUMENT...
refused() {
    local command
    for command in check bench; do
        expect_exit 2 plumbline "$command" --device cpu --out run.json "${@:2}"
        expect_text stderr "$1"
        [[ $(<run.json) == earlier ]] || fail "$command harmed the earlier record"
    done
}

refused "range.mtx:4: row index 3 is out of range" good.mtx range.mtx
refused "short.mtx:3: the file ends after 1 of the 2 entries" short.mtx
refused "damaged or cut off" cut.mtx.gz
refused "absent.mtx: No such file" absent.mtx
refused "unknown option '--devise'" good.mtx --devise
refused "this is also an input" good.mtx --out ./good.mtx
refused "'-' names no file" good.mtx --out -

# No output may replace an input, even one that the command line does not name.
printf '%s\n' '%%MatrixMarket matrix array real general' '2 1' 1 2 >good_b.mtx
echo 'spmv f64 good.mtx' >suite.txt
echo '# none' >known.txt
mkdir model
echo '1 PINHOLE 2 2 1 1 0 0' >model/cameras.txt
printf '%s\n' '1 1 0 0 0 0 0 5 1 a.jpg' '0 0 7' >model/images.txt
echo '7 0 0 0 0 0 0 0 1 0' >model/points3D.txt
refused "this is also an input" good.mtx --out good_b.mtx
refused "this is also an input" --suite suite.txt --out good.mtx
refused "this is also an input" good.mtx --expect known.txt --out known.txt
refused "this is also an input" model --out model/images.txt
expect_exit 2 plumbline check --device cpu good.mtx --junit good.mtx
expect_exit 2 plumbline check --device cpu good.mtx --junit both --out both
expect_exit 2 plumbline solve --device cpu good.mtx --out good_b.mtx
cmp good.mtx kept.mtx

# A model in a folder that is named like a family is never passed over for the generated problem.
cp -r model sparse
refused "write ./sparse" sparse
expect_exit 0 plumbline list --device cpu ./sparse
expect_text stdout optimize/cpu/f64/sparse

# A header's claim takes no memory. ASan cannot start under a cap on the address space.
capped() (
    ulimit -v 2097152
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 plumbline "$@"
)
if capped --version &>/dev/null; then
    printf '%s\n' '250000000 250000000 2000000000' '0 0 1 1' >claim.txt
    expect_exit 2 capped info claim.txt
    expect_text stderr "claim.txt:2: the file ends after 1 of"
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '100000000 100000000 1' '1 1 1' >bare.mtx
    expect_exit 1 capped solve --device cpu bare.mtx
    expect_text stderr "fewer entries than its 100000000 columns"
    expect_exit 3 capped check --device cpu spd,n=100000
    expect_text stderr "out of host memory"
fi
