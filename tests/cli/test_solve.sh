#!/usr/bin/env bash
# solve for matrices: the method it picks, its answers and its refusals.
source "$(dirname "$0")/common.sh"

solve() {
    plumbline solve --device cpu "$@"
}

array() {
    printf '%s\n' '%%MatrixMarket matrix array real general' "$@"
}

# expect_solution FILE VALUE...
expect_solution() {
    grep -v '^%' "$1" | tail -n +2 | jq -s . >values
    shift
    expect_json values "[., [$(IFS=,; echo "$*")]] | transpose | all(.[1] as \$x | .[0] | near(\$x; 1e-7))"
}

array '2 2' 4 2 2 3 >spd.mtx
array '2 2' 1 3 3 2 >indefinite.mtx
array '2 2' 1 2 2 4 >singular.mtx
array '3 2' 1 1 1 0 1 2 >tall.mtx
array '1 2' 1 2 >wide.mtx
array '3 1' 1 3 4 >b.mtx

expect_exit 0 solve spd.mtx
expect_solution stdout 0.125 0.25
expect_text stderr "all ones"
expect_exit 0 solve spd.mtx --precision f32 --json
expect_json stdout '.status == "ok" and .method == "cholesky"'
expect_exit 0 solve indefinite.mtx --out x.mtx --json
expect_json stdout '.method == "qr"'
expect_solution x.mtx 1/7 2/7
expect_exit 0 solve tall.mtx --rhs b.mtx --out x.mtx.gz
expect_solution <(gzip -dc x.mtx.gz) 7/6 1.5
expect_exit 0 solve tall.mtx --rhs b.mtx --out x.mtx.xz
expect_solution <(xz -dc x.mtx.xz) 7/6 1.5

# A large sparse matrix is iterated on: here tridiag(-1, 3, -1), with ones as its solution.
n=20000
{
    echo '%%MatrixMarket matrix coordinate real symmetric'
    echo "$n $n $((2 * n - 1))"
    seq $n | awk '{ print $1, $1, 3 } $1 > 1 { print $1, $1 - 1, -1 }'
} >chain.mtx
{
    array "$n 1"
    seq $n | awk -v n=$n '{ print ($1 == 1 || $1 == n) ? 2 : 1 }'
} >chain_b.mtx
expect_exit 0 solve chain.mtx --out ones.mtx --json
expect_json stdout '.method == "pcg" and .residual <= 2e-8'
grep -v '^%' ones.mtx | tail -n +2 | jq -s . >values
expect_json values "length == $n and all(near(1; 1e-5))"

# ring N WEIGHT SHIFT: a ring's Laplacian, which without a shift is singular.
ring() {
    echo '%%MatrixMarket matrix coordinate real symmetric'
    echo "$1 $1 $((2 * $1))"
    seq "$1" | awk -v n="$1" -v w="$2" -v shift="$3" \
        '{ printf "%d %d %.17g\n", $1, $1, 2 * w + shift; print ($1 > 1 ? $1 : n), ($1 > 1 ? $1 - 1 : 1), -w }'
}

# Rounding often lets Cholesky through such a matrix, with a huge x that has a small backward error.
for n in 5 6 7 50 101 200; do
    for weight in 1 0.3; do
        ring $n $weight 0 >ring.mtx
        for precision in f64 f32; do
            expect_exit 1 solve ring.mtx --precision $precision --json
            expect_json stdout '.status == "rank deficient"'
        done
    done
done
ring 50 1 1e-12 >ring.mtx
expect_exit 0 solve ring.mtx --json
expect_json stdout '.method == "cholesky"'
expect_exit 1 solve ring.mtx --precision f32
expect_text stderr "try --precision f64"
array '2 2' 4e-200 2 2 3e200 >graded.mtx
expect_exit 0 solve graded.mtx --json
expect_json stdout '.method == "cholesky"'

ring 40000 -1 -1 >negative.mtx
expect_exit 1 solve negative.mtx
expect_text stderr "need a positive definite matrix"

# In floats this b would be zero, and so would x.
array '2 1' 1e-50 2e-50 >tiny.mtx
expect_exit 1 solve spd.mtx --rhs tiny.mtx --precision f32
expect_text stderr "use --precision f64"

# A failure leaves an earlier result whole.
cp x.mtx before
expect_exit 1 solve singular.mtx --out x.mtx --json
expect_json stdout '.status == "rank deficient"'
expect_exit 1 solve wide.mtx --out x.mtx
expect_exit 1 solve chain.mtx --max-iterations 0 --out x.mtx
expect_text stderr --max-iterations
expect_exit 2 solve spd.mtx --rhs b.mtx --out x.mtx
expect_text stderr "b.mtx: the right-hand side must be a matrix with 2 rows"
expect_exit 2 solve chain.mtx --tolerance 1 --out x.mtx
expect_exit 2 solve spd.mtx --out x.zip
expect_exit 2 solve spd.mtx --loss huber --out x.mtx
expect_exit 2 solve spd.mtx --solver nobody --out x.mtx
expect_exit 2 solve x.mtx --out x.mtx
cmp x.mtx before

# A file that standard output already goes to is added to, never replaced.
echo earlier >log
solve spd.mtx --out /dev/stdout >>log 2>stderr
expect_text stderr backward_error
[[ $(head -n 1 log) == earlier ]] || fail "the log was replaced"
expect_solution <(tail -n +2 log) 0.125 0.25

if ((EUID != 0)); then
    chmod a-w x.mtx
    expect_exit 2 solve spd.mtx --out x.mtx
    cmp x.mtx before
fi
