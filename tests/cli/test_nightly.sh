#!/usr/bin/env bash
# ci/nightly and ci/bisect follow a user's repository: red for a real slowdown, with its commit, and
# not for a hiccup.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}
git init -q mine
cd mine
# The file's name has to survive as a regular expression.
printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 1' '2 2 3' >'a+(b).mtx'
echo 'spmv f64 a+(b).mtx' >suite.txt
build="cc -shared -fPIC -I'$ROOT/include' -DMILLISECONDS=\$(cat delay) '$ROOT/tests/cli/sleepy_plugin.c' -o sleepy.so"
selection=(--device cpu --plugin ./sleepy.so --solver sleepy --suite suite.txt)

# commit DELAY: prints the new commit.
commit() {
    echo "$1" >delay
    git add delay
    git commit -q --allow-empty -m "Sleep for $1"
    git rev-parse HEAD
}

# night CODE [OPTION...]
night() {
    expect_exit "$1" "$ROOT/ci/nightly" --program "$PLUMBLINE" --build "$build" "${selection[@]}" \
        --check-suite suite.txt --records "../the [records]" --report ../report --threshold 100 "${@:2}"
}

good=$(commit 10)
night 0
expect_text ../report/summary.md "Green at commit $good"
cp "../the [records]"/*.json ../good.json

cat >../hiccups-once <<END
#!/bin/sh
[ "\$1" = bench ] && mkdir ../hiccup 2>/dev/null && export SLEEPY_HICCUP=1
exec "$PLUMBLINE" "\$@"
END
chmod +x ../hiccups-once
night 0 --program ../hiccups-once
expect_text ../stderr "Measuring again"
expect_no_text ../report/index.html "1 slower"

broken=$(commit "does not compile")
night 1
expect_text ../stderr "the build command failed"
expect_text ../report/summary.md "Red at commit $broken"

commit 10 >/dev/null
slow=$(commit 60)
night 1
expect_text ../report/summary.md "| ${slow:0:12} | ${good:0:12}..${slow:0:12} | SLOWER"
expect_text ../report/index.html "Lasting slowdowns: 1."
later=$(commit 60)
night 1
expect_text ../report/summary.md "Red at commit $later"
expect_exit 0 plumbline history "../the [records]" --threshold 100 --accept "$slow" --reason "it is safer"
night 0

# Tomorrow's page does not keep a night on which everything failed.
SLEEPY_FULL=1 night 1
expect_text ../report/summary.md "    spmv/sleepy/f64/a+(b): out of memory"
night 0
expect_text ../report/index.html ">0 failed"

mkdir ../no-data
PLUMBLINE_DATA=$SCRATCH/no-data night 3 --check-suite conformance --filter 'spmv/.*/f64/HEP-th'
expect_text ../stderr "real problems are missing"
printf 'spmv f64 banded n=10\nspmv f64 unmounted/mine.mtx\n' >../partial.txt
night 3 --check-suite ../partial.txt
expect_text ../stderr "real problems are missing: mine"
night 0 --check-suite ../partial.txt --allow-missing
echo 'spmv f64 bandde n=10' >>../partial.txt
night 2 --check-suite ../partial.txt --allow-missing
night 2 --no-such-option
night 2 --suite no-such-suite

jq '.context.device.name = "another"' ../good.json >../elsewhere.json
expect_exit 128 "$ROOT/ci/bisect" ../elsewhere.json "$build" "$PLUMBLINE" "${selection[@]}"

echo '{' >../damaged.json
expect_exit 128 "$ROOT/ci/bisect" ../damaged.json "$build" "$PLUMBLINE" "${selection[@]}"
# A commit that fails says nothing about speed.
SLEEPY_FULL=1 expect_exit 125 "$ROOT/ci/bisect" ../good.json "$build" "$PLUMBLINE" "${selection[@]}"
expect_exit 0 "$ROOT/ci/bisect" ../good.json "$build" "$PLUMBLINE" "${selection[@]}" --threshold=5000

git bisect start "$later" "$good" >/dev/null
expect_exit 0 git bisect run "$ROOT/ci/bisect" ../good.json "$build" "$PLUMBLINE" "${selection[@]}" --threshold 100
expect_text ../stdout "$slow is the first bad commit"
