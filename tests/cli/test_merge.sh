#!/usr/bin/env bash
# plumbline merge joins the shards of one run, and nothing else.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/records.sh
source "$ROOT/tests/cli/records.sh"

first='drop("qr/tuned/f64/b") | drop("qr/vendor/f64/b") | .context.shard = {index: 1, count: 2}'
second='drop("qr/tuned/f64/a") | drop("qr/vendor/f64/a") | .context.shard = {index: 2, count: 2}'
record >whole.json
record "$first" >1.json
record "$second | .context.libraries.driver = \"2\"" >2.json
expect_exit 0 plumbline merge 2.json 1.json --out merged.json
expect_json merged.json '(.benchmarks | length) == 4 and (.checks | length) == 4'
expect_json merged.json '.context | .shard == null and .mixed == {"libraries.driver": "1"}'
expect_exit 0 plumbline compare whole.json merged.json
expect_text stdout "4 unchanged"

# refused MESSAGE FILE...
refused() {
    cp merged.json before.json
    expect_exit 2 plumbline merge "${@:2}" --out merged.json
    expect_text stderr "$1"
    cmp before.json merged.json
}

refused "shard 2/2 is missing" 1.json
refused "shard 1/2 is given twice" 1.json 1.json 2.json
refused "is in both" whole.json whole.json
record "$second | .context.commit = \"c1\"" >other.json
refused "commit is 'c0' and 'c1'" 1.json other.json
record "$second | .context.device.name = \"other\"" >other.json
refused "device.name" 1.json other.json
record "$second | .context.command = \"check\"" >other.json
refused "command is" 1.json other.json
record "$second | .checks[0].unfinished = true" >other.json
refused "--resume" 1.json other.json
