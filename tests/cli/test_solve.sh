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

# A failure leaves an earlier result whole.
cp x.mtx before
expect_exit 1 solve singular.mtx --out x.mtx --json
expect_json stdout '.status == "rank deficient"'
expect_exit 1 solve wide.mtx --out x.mtx
expect_exit 1 solve chain.mtx --max-iterations 0 --out x.mtx
expect_text stderr --max-iterations
expect_exit 2 solve spd.mtx --rhs b.mtx --out x.mtx
expect_text stderr "b.mtx: the right-hand side must be a matrix with 2 rows"
expect_exit 2 solve spd.mtx --loss huber --out x.mtx
expect_exit 2 solve spd.mtx --solver nobody --out x.mtx
expect_exit 2 solve x.mtx --out x.mtx
cmp x.mtx before

# A file that standard output already goes to is added to, never replaced.
echo earlier >log
solve spd.mtx --out /dev/stdout >>log
for text in earlier MatrixMarket backward_error; do
    expect_text log $text
done

if ((EUID != 0)); then
    chmod a-w x.mtx
    expect_exit 2 solve spd.mtx --out x.mtx
    cmp x.mtx before
fi
