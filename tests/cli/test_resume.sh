#!/usr/bin/env bash
# Nothing is lost when a run is killed or the disk is full, and shards add up to the whole.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

echo 'cholesky f64 spd n=11..22' >suite.txt
run=(bench --device cpu --suite suite.txt --solver cpu --processes 1 --out run.json)
expect_exit 0 plumbline check --device cpu spd,n=3 --out run.json
cp run.json earlier.json

for signal in KILL TERM; do
    "$PLUMBLINE" "${run[@]}" >/dev/null 2>stderr &
    until [[ -f run.json.partial ]] && (($(wc -l <run.json.partial) > 2)); do
        kill -0 $! || fail "the run ended before it could be interrupted"
        sleep 0.01
    done
    kill -s "$signal" $!
    ! wait $! 2>/dev/null || fail "an interrupted run reported success"
    cmp run.json earlier.json || fail "the earlier record changed"
    [[ $signal == KILL ]] || expect_text stderr "--resume"
    mv run.json.partial kept
done

{ cat kept && printf '{"name":"cut off'; } >run.json.partial
expect_exit 2 plumbline "${run[@]}" --resume --seed 2
expect_text stderr "'seed' differs"
expect_exit 2 plumbline "${run[@]}" --against mistyped.json
expect_exit 0 plumbline "${run[@]}" --resume
expect_json run.json '.benchmarks | length == 12'
expect_json run.json ".benchmarks | any(.samples | add | near($(sed -n 2p kept | jq '.row.samples | add'); 1e-8))"
[[ ! -e run.json.partial ]] || fail "the journal outlived its run"

# A limit on the size of files stands in for a full disk.
cp earlier.json run.json
on_full_disk() (
    trap '' XFSZ
    ulimit -f 4
    plumbline "$@"
)
echo '{"seed": "of a run that is not resumed"}' >run.json.partial
expect_exit 3 on_full_disk "${run[@]}" --budget 0.001 # few samples, so that some cases fit
cmp run.json earlier.json || fail "the earlier record changed"
expect_exit 0 plumbline "${run[@]}" --resume
expect_no_text stderr "resuming: 0 "

# Results for a file that has since changed are not kept, and two runs do not share a record.
printf '%s\n' '%%MatrixMarket matrix coordinate real general' '1 1 1' '1 1 4' >a.mtx
on_file=(bench --device cpu a.mtx --solver cpu --processes 1 --out file.json)
expect_exit 3 on_full_disk "${on_file[@]}"
expect_exit 2 flock file.json.partial "$PLUMBLINE" "${on_file[@]}"
expect_text stderr "another run is writing"
echo '% edited' >>a.mtx
expect_exit 2 plumbline "${on_file[@]}" --resume
expect_text stderr "'problem files' differs"

for shard in 1 2 3; do
    expect_exit 0 plumbline check --device cpu --suite suite.txt --solver cpu,reference \
        --shard "$shard/3" --out "shard$shard.json"
    expect_json "shard$shard.json" '[.checks[].name | split("/")[3]] | group_by(.) | all(length == 2)'
done
expect_exit 0 plumbline merge shard?.json --out whole.json
expect_json whole.json '[.checks[].name] | unique | length == 24'
expect_exit 2 plumbline check --device cpu --suite suite.txt --shard 4/3
