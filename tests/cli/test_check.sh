#!/usr/bin/env bash
# check and list: selection, exit codes and the record.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

expect_exit 0 plumbline check --device cpu --suite smoke --out run.json
expect_text stdout "PASS cpu:"
expect_json run.json '.context.plumbline_format == 1 and .context.device.kind == "cpu"'
expect_json run.json '.checks | length > 0 and all(.status == "pass")'
expect_json run.json '[.checks[].metrics // {} | .[] | .value <= .limit] | length > 0 and all'
expect_no_text run.json "$ROOT"

expect_exit 0 plumbline list --device cpu --suite smoke
diff stdout <(jq -r '.checks[].name' run.json) || fail "list and check disagree"

# Listing runs nothing, so it needs neither a GPU nor a build with CUDA.
expect_exit 0 plumbline list --suite smoke
expect_text stdout "cholesky/"

# A named problem runs every operation that suits it, in both precisions.
printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '2 2 3' '1 1 4' '2 1 1' '2 2 3' >a.mtx
expect_exit 0 plumbline list --device cpu a.mtx
for name in cholesky/cpu/f64/a cholesky/cpu/f32/a qr/cpu/f64/a spmv/cpu/f64/a spmv-t/cpu/f32/a; do
    grep -qx "$name" stdout || fail "$name is not listed"
done
expect_exit 0 plumbline check --device cpu a.mtx spd,n=5 --filter '^cholesky/cpu/f64' --in-process
expect_text stdout "2 passed, 0 failed, 0 skipped"

# The seed picks the problem.
for run in 1 1b 2; do
    expect_exit 0 plumbline check --device cpu spd,n=30 --seed "${run%b}" --out "seed$run.json"
done
[[ $(jq .checks seed1.json) == "$(jq .checks seed1b.json)" ]] || fail "one seed gave two results"
[[ $(jq .checks seed1.json) != "$(jq .checks seed2.json)" ]] || fail "the seed changes nothing"

# Bad usage and bad input leave an earlier record whole.
cp run.json before.json
refused() {
    local message=$1
    shift
    expect_exit 2 plumbline check --device cpu --out run.json "$@"
    expect_text stderr "$message"
    cmp run.json before.json || fail "the earlier record changed"
}
head -n 4 a.mtx >cut.mtx
mkdir other && cp a.mtx other/
printf 'cholesky f64 spd n=3\ncholesky f64 spd n=3 colour=red\n' >mine.txt
refused "cut.mtx:" cut.mtx
refused "absent.mtx" absent.mtx
refused "would both be named 'a'" a.mtx other/a.mtx
refused "mine.txt:2:" --suite mine.txt
refused "unknown option '--colour'" --colour
refused "matches no case" --suite smoke --filter no-such-case
refused "--filter" --filter '('
refused "no solver has the key 'colour'" --set colour=red
refused "there is no solver 'best'" --solver best
refused "not a whole number" --seed 1.5
refused "is not cuda, cuda:N or cpu" --device gpu
refused "not both" a.mtx --suite smoke
refused "nowhere/run.json" --suite smoke --out nowhere/run.json
expect_exit 2 plumbline frobnicate

# A missing GPU is never a pass, and neither is a run in which nothing ran.
CUDA_VISIBLE_DEVICES='' expect_exit 3 plumbline check --suite smoke
expect_text stderr "--device cpu"
PLUMBLINE_DATA=$SCRATCH expect_exit 1 plumbline check --device cpu --filter spmv/cpu/f64/rajat01$
expect_text stdout "skipped 1:"
expect_exit 3 plumbline check --device cpu spd,n=3 --out /dev/full

# On these seeds CHOLMOD's own Hessian is over 1000 roundings off; a right answer must still pass.
for seed in 3 11; do
    expect_exit 0 plumbline check --device cpu hessian/{cpu,reference}/f64/plaza,flaw=long-track \
        --seed "$seed" --out long.json
    expect_json long.json '[.checks[].metrics.hessian_error] | any(.value > 1000) and all(.limit < 3000)'
done
expect_exit 0 plumbline check --device cpu hessian/cpu/f64/plaza --out short.json
expect_json short.json '.checks[0].metrics.hessian_error.limit == 1000'

# Past half a million views the reference's PCG multiplies in double, and must count the same.
expect_exit 0 plumbline check --device cpu --filter '^schur/cpu/f64/' --out large.json \
    plaza,cameras=400,points=110000,preconditioner=jacobi,tolerance=1e-2
expect_json large.json '.checks[0] | .size > 5e5 and .metrics.iterations.value == 1'

# A record that goes to standard output has no journal beside it.
ln -s /dev/stdout through
mkdir through.partial
expect_exit 0 plumbline check --device cpu spd,n=3 --out through
expect_text stdout plumbline_format
