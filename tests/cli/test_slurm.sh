#!/usr/bin/env bash
# ci/slurm/submit on a real Slurm: the merged shards hold every case, and a lost shard is an error.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/slurm.sh
source "$ROOT/tests/cli/slurm.sh"

start_slurm
selection=(--device cpu "spd,n=8" "spd,n=9" "spd,n=10" --filter '^cholesky/.*/f64/')

has_ended() {
    [[ -z $(squeue --noheader --jobs "$1") ]]
}

# run_array PROGRAM RECORD: leaves the merge job's state in `details`.
run_array() {
    expect_exit 0 "$ROOT/ci/slurm/submit" 2 "$2" "$1" "${selection[@]}"
    await 120 has_ended "$(cat stdout)"
    scontrol show job "$(cat stdout)" >details
}

run_array "$PLUMBLINE" "a run.json"
expect_text details JobState=COMPLETED
diff <(plumbline list "${selection[@]}" | grep /cpu/ | sort) \
    <(jq -r '.benchmarks[].name' "a run.json" | grep /cpu/ | sort)

# A task that is requeued finds the journal of its first attempt.
mkdir requeued
cat >is-preempted <<END
#!/bin/sh
"$PLUMBLINE" "\$@" &
until grep -qs verdict requeued/1.json.partial; do sleep 0.02; done
kill -9 \$!
END
chmod +x is-preempted
export SLURM_ARRAY_TASK_ID=1
bash "$ROOT/ci/slurm/shard.sbatch" ./is-preempted requeued 1 --device cpu --suite smoke --filter ^cholesky
expect_exit 0 bash "$ROOT/ci/slurm/shard.sbatch" "$PLUMBLINE" requeued 1 --device cpu \
    --suite smoke --filter ^cholesky --budget 0.001
grep -Eq 'resuming: [1-9]' stderr || fail "the requeued task started afresh"
unset SLURM_ARRAY_TASK_ID

cat >loses-a-shard <<END
#!/bin/sh
[ "\$SLURM_ARRAY_TASK_ID" != 2 ] && exec "$PLUMBLINE" "\$@"
END
chmod +x loses-a-shard
cp "a run.json" before.json
run_array ./loses-a-shard "a run.json"
expect_text details JobState=FAILED
cat "a run.json.shards"/*/merge.log >logs
expect_text logs "shard 2/2 is missing"
cmp before.json "a run.json"
