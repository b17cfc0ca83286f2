#!/usr/bin/env bash
# plumbline report: the page, the CSV, users' names, and a machine without gnuplot.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/cli/records.sh
source "$ROOT/tests/cli/records.sh"

mkdir runs
record 'slow("qr/tuned/f64/a"; 8)' >runs/replaced.json
record '.context.date = "2026-01-02T00:00:00Z"' >runs/latest.json
expect_exit 0 plumbline report runs --out site/new
page=site/new/index.html
expect_text $page "0 failed, 4 passed"
expect_text $page "4.00×"
for label in "time (ms)" "speed-up over the baseline" "worst error / its limit"; do
    expect_text $page "$label"
done
! grep -E '(src|href) *= *.(https?:)?//' $page || fail "the page needs a network"
expect_text site/new/results.csv '"qr/tuned/f64/b","card","2026-01-02T00:00:00Z","c0","pass","","vendor",10,2.5,'

# A later run replaces one that timed nothing, and one of only some cases.
mkdir mended
record '.context.command = "bench" | .benchmarks = [] | .checks[].status = "fail"' >mended/1.json
record '.context += {command: "bench", filter: "a$"} | status("qr/tuned/f64/a"; "fail"; "wrong")' >mended/2.json
record '.context.command = "bench"' >mended/3.json
expect_exit 0 plumbline report mended --out mended/site
expect_text mended/site/index.html ">0 failed, 4 passed"

record '.context += {device: {name: "small card", bandwidth: 1e9, flops_f64: 1e9}, host: {cpu: "x"}}
        | status("qr/tuned/f64/b"; "skip"; "no room") | .checks[-1].too_large = true | slow("qr/vendor/f64/b"; 2)
        | .benchmarks[0] += {flops: 2e5, bytes: 5e5, energy: 0.25, trace: [[0.1, 9], [1, 3]]}' >small.json
expect_exit 0 plumbline report runs small.json --out cards
for text in "Device against device" "The hosts differ" "too large for it" "250 mJ" "50.0%" \
    "50.0 ms" "GFLOP/s" "the lowest cost is 3."; do
    expect_text cards/index.html "$text"
done
# Of the fastest solvers: 1 and 10 ms on the card, 1 and 50 ms on the small one.
expect_text cards/index.html '<td>qr f64</td><td class="n">3.16 ms</td><td class="n">7.07 ms</td><td class="n">0.447×'
expect_text cards/index.html "energy (mJ)"

# An operation that only one card ran is not compared with itself.
record '.context.device.name = "lone card" | (.benchmarks[0], .checks[0]).name = "pcg/tuned/f64/a"' >lone.json
expect_exit 0 plumbline report runs lone.json --out cards
expect_text cards/index.html "<h3>qr</h3>"
expect_no_text cards/index.html "<h3>pcg</h3>"

record 'del(.context.device)' >nameless.json
expect_exit 0 plumbline report runs nameless.json --out cards
expect_no_text cards/index.html "Device against device"

# A card's cases may be spread over several records, and a fault is not a lack of memory.
record '.context += {device: {name: "small card"}, filter: "b", date: "2026-02-01T00:00:00Z"}
        | drop("qr/tuned/f64/a") | status("qr/tuned/f64/b"; "error"; "out of memory bounds")' >more.json
expect_exit 0 plumbline report runs small.json more.json --out cards
expect_text cards/index.html "250 mJ"
expect_no_text cards/index.html "too large for it"

cc -shared -fPIC -I"$ROOT/include" -DMILLISECONDS=0 "$ROOT/tests/cli/sleepy_plugin.c" -o sleepy.so
SLEEPY_FULL=1 expect_exit 1 plumbline bench spmv/sleepy/f64/banded,n=9 --device cpu --plugin ./sleepy.so --out full.json
expect_json full.json '.checks[0].too_large'

# shellcheck disable=SC2016 # the backticks are meant for gnuplot
record '(.benchmarks[0], .checks[0]).name = "<i>/`touch ran`<i>/<i>/<i>"
        | .context.device.name = "=1+1<i>" | .context.commit = "<i>" | .context["<i>"] = "<i>"
        | status("qr/tuned/f64/b"; "fail"; "say \"<i>\"")' >names.json
expect_exit 0 plumbline report names.json --out names
expect_text names/index.html "1 failed, 3 passed"
expect_no_text names/index.html "<i>"
[[ ! -e ran ]] || fail "gnuplot ran a name"
expect_text names/results.csv "\"'=1+1<i>\""
expect_text names/results.csv '"say ""<i>"""'

cp $page before.html
expect_exit 3 env PATH=/nonexistent "$PLUMBLINE" report names.json --out site/new
expect_text stderr gnuplot
echo '{' >runs/damaged.json
expect_exit 2 plumbline report runs --out site/new
expect_text stderr runs/damaged.json
cmp before.html $page

mkdir empty
expect_exit 2 plumbline report empty --out site/new
expect_exit 2 plumbline report names.json
