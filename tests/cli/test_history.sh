#!/usr/bin/env bash
# plumbline history: steps with their commits, what is red, and --accept.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/records.sh
source "$ROOT/tests/cli/records.sh"

# nights FIRST LAST EDIT: one record for each day. The file names are not in date order.
nights() {
    local day
    for day in $(seq -w "$1" "$2"); do
        record "$3 | .context += {date: \"2026-01-${day}T02:00:00Z\", commit: \"commit-$day\"}" \
            >"runs/$(rev <<<"$day").json"
    done
}

mkdir runs
nights 01 06 .
cp runs/60.json runs/latest.json
ln -s 60.json runs/link.json
expect_exit 0 plumbline history runs --json
expect_json stdout '.changes == [] and .records == 6 and .series == 4'

slower='slow("qr/tuned/f64/a"; 1.1) | .context.libraries.driver = "2"'
nights 07 12 "$slower | slow(\"qr/tuned/f64/b\"; 0.5)"
record 'slow("qr/vendor/f64/a"; 3) | .context.device.name = "other"' >runs/other.json
expect_exit 1 plumbline history runs --json
expect_json stdout '[.changes[] | [.name, .commit, .good, .bad, .red]] ==
    [["qr/tuned/f64/a", "commit-07", "commit-06", "commit-07", true],
     ["qr/tuned/f64/b", "commit-07", "commit-06", "commit-07", false]]'
expect_json stdout '.changes[0].change | near(0.1; 1e-6)'
expect_exit 1 plumbline history runs
expect_text stdout "SLOWER; coincides with libraries.driver 1 → 2"
expect_exit 0 plumbline history runs --threshold 20
expect_exit 0 plumbline report runs --out site
expect_text site/index.html "Lasting slowdowns: 1."
expect_text site/index.html "qr/tuned/f64/a on card"

expect_exit 2 plumbline history runs --accept commit-07
expect_exit 2 plumbline history runs --accept commit-03 --reason "wrong commit"
expect_exit 0 plumbline history runs --accept commit-07 --reason "safer <pivots>"
expect_exit 0 plumbline history runs
expect_text stdout "accepted: safer <pivots>"
expect_exit 0 plumbline report runs --out site
expect_no_text site/index.html "Lasting slowdowns"
expect_no_text site/index.html "<pivots>"

# Accepting one slowdown does not accept the next, and one that is made up is no longer red.
nights 13 18 "$slower | slow(\"qr/tuned/f64/a\"; 1.05)"
expect_exit 1 plumbline history runs --json
expect_json stdout '[.changes[] | select(.red and .name == "qr/tuned/f64/a") | .commit] == ["commit-13"]'
nights 19 24 'slow("qr/tuned/f64/b"; 0.5)'
expect_exit 0 plumbline history runs

echo '{"name": 1}' >>runs/accepted.jsonl
expect_exit 2 plumbline history runs
expect_text stderr accepted.jsonl:2
rm runs/accepted.jsonl
head -n 40 runs/10.json >runs/cut.json
expect_exit 2 plumbline history runs
expect_text stderr runs/cut.json:41

# A step between two runs of one commit is not that commit's doing.
rm runs/*
nights 01 06 '.context.harness_commit = "h1"'
nights 07 12 '.context.harness_commit = "h2" | slow("qr/tuned/f64/a"; 1.1)'
sed -i s/commit-07/commit-06/ runs/70.json
expect_exit 1 plumbline history runs
expect_text stdout "SLOWER; no new commit; coincides with harness_commit h1 → h2"
