#!/usr/bin/env bash
# info, and through it the readers: compression, archives, right-hand sides and refusals.
source "$(dirname "$0")/common.sh"

printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '3 3 4' \
    '1 1 1' '2 1 2' '3 3 0' '1 1 3' >a.mtx
printf '%s\n' '%%MatrixMarket matrix array real general' '3 1' 1 2 3 >vector
facts='.kind == "matrix" and .rows == 3 and .cols == 3 and .nonzeros == 3 and .stored == 4 and
    .symmetric and .sum == 8 and (.frobenius | near(24 | sqrt; 1e-15))'

expect_matrix() {
    expect_exit 0 plumbline info "$1" --json
    expect_json stdout "$facts and .right_hand_sides == $2"
}

expect_refusal() {
    expect_exit 2 plumbline info "$1"
    expect_text stderr "$2"
    [[ ! -s stdout ]] || fail "a refusal printed a result"
}

expect_matrix a.mtx 0
expect_matrix <(cat a.mtx) 0
for packer in gzip bzip2 xz; do
    "$packer" <a.mtx >packed
    expect_matrix packed 0
    head -c -12 packed >short
    expect_refusal short "damaged or cut off"
done

# Data that does not match gzip's checksum, which starts eight bytes from the end.
spoil_checksum() {
    head -c -8 "$1"
    printf 'oops'
    tail -c 4 "$1"
}
gzip <a.mtx >packed
expect_refusal <(spoil_checksum packed) "its gzip data is corrupt"
tar czf packed -b 1000 a.mtx
expect_refusal <(spoil_checksum packed) "its gzip data is corrupt"
python3 -m zipfile -c a.zip a.mtx
expect_matrix a.zip 0

# The collection's layout, in any order and under any name.
mkdir a
cp a.mtx a/
cp vector a/a_b.mtx
cp vector a/a_x.mtx
tar czf renamed.tar.gz a/a_x.mtx a/a_b.mtx a/a.mtx
expect_matrix renamed.tar.gz 1
expect_matrix a/a.mtx 1
tar cf one.tar a.mtx
expect_matrix one.tar 0
tar cf two.tar a.mtx vector
expect_refusal two.tar "unpack it and name one"
echo 4 >>a/a_b.mtx
tar cf a.tar a
expect_refusal a.tar "a.tar(a/a_b.mtx):6: there is more"

python3 -m zipfile -c a_b.mtx.zip vector
expect_matrix a.mtx 1
expect_matrix a.zip 1
cp a.mtx A.MTX
cp vector A_B.MTX
expect_matrix A.MTX 1

gzip <vector >a_rhs1.mtx.gz
expect_matrix a.mtx 1
sed 's/^3 1$/2 1/; $d' vector | gzip >a_rhs1.mtx.gz
expect_refusal a.mtx "a_rhs1.mtx.gz: its name makes this the right-hand side"

# The camera predicts the pixel (1, 2), so the residual is (3, 4).
printf '%s\n' '1 1 1' '0 0 -2 -2' '0 0 0 0 0 0 1 0 0' '1 2 -1' >scene.txt
expect_exit 0 plumbline info scene.txt --json
expect_json stdout '.kind == "scene" and .cameras == 1 and .observations == 1 and .cost == 12.5'
expect_exit 0 plumbline info scene.txt
grep -qE '^cost +12.5$' stdout || fail "the text form lacks the cost"

expect_refusal missing.mtx "missing.mtx: No such file"
expect_exit 2 plumbline info a.mtx scene.txt
expect_exit 2 plumbline info --colour
expect_exit 0 plumbline info --json
expect_json stdout '(.device.name | length > 0) and (.libraries | length > 0)'

# Commands that need no GPU do not pay for loading its libraries.
if [[ $(uname -m) == x86_64 ]]; then
    ldd "$PLUMBLINE" >linked
    expect_no_text linked libcublas
fi
