#!/usr/bin/env bash
# The manual is true: its links and options exist, and the commands that it shows run.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

shopt -s nullglob
pages=("$ROOT"/*.md "$ROOT"/docs/*.md)

for page in "${pages[@]}"; do
    while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link, which is missing"
    done < <(grep -oP '\]\(\K(?!https?:)[^)#]+' "$page")
done

options_in() {
    grep -oP '(?<![\w-])--[a-z][a-z-]*' | sort -u
}
mapfile -t names < <(plumbline --help | awk '/^  [a-z]/ { print $1 }')
diff <(options_in <"$ROOT/docs/commands.md" | grep -vx -- --help) \
    <(for name in "${names[@]}"; do plumbline "$name" --help; done | options_in) ||
    fail "docs/commands.md and --help list different options"

# What the manual's commands refer to.
ln -s "$ROOT/include" "$ROOT/examples" .
printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '2 2 3' '1 1 4' '2 1 1' '2 2 3' >matrix.mtx
printf '%s\n' '%%MatrixMarket matrix array real general' '2 1' 1 2 >b.mtx
printf '%s\n' 'cholesky,qr f64 spd n=9' 'spmv f64 stencil n=2' >mine.txt
quick=(--device cpu --solver cpu --suite mine.txt --processes 1 --budget 0.2)
mkdir records
expect_exit 0 plumbline bench "${quick[@]}" --out old.json
cp old.json new.json
cp old.json records/
for shard in 1 2; do
    expect_exit 0 plumbline bench "${quick[@]}" --shard $shard/2 --out $shard.json
done
if [[ -d ${PLUMBLINE_DATA:-} ]]; then
    mkdir sparse
    ln -s "$PLUMBLINE_DATA"/bal/problem-49-* "$PLUMBLINE_DATA/g2o/intel.g2o" .
    ln -s "$PLUMBLINE_DATA/colmap/crane_mast" sparse/0
fi

# Runs a command as shown, but on the CPU, and with a small suite in place of the default one.
as_shown() {
    local words=("${@//tuned/cpu}")
    [[ ! $1 =~ ^(check|bench|list|solve)$ ]] || words+=(--device cpu)
    [[ $1 != bench ]] || words+=(--processes 1 --budget 0.2)
    if [[ $1 =~ ^(check|bench)$ && ${2:---} == --* ]]; then
        words+=(--suite mine.txt)
    fi
    plumbline "${words[@]}"
}

# These need a GPU, the network, a slowdown, or a file that only the reader has.
elsewhere='warp\.so|mine\.so|vendor|bare|--device cuda|plumbline fetch|--accept|--against|--resume'
[[ -d ${PLUMBLINE_DATA:-} ]] || elsewhere+='|problem-49|sparse/0|intel'

ran=0
while read -r line; do
    line=${line#build/}
    if [[ $line == plumbline* ]]; then
        read -r _ name _ <<<"$line"
        unknown=$(comm -23 <(options_in <<<"$line") <(plumbline "$name" --help | options_in))
        [[ -z $unknown ]] || fail "$name has no option $unknown: $line"
    fi
    if [[ $line =~ $elsewhere ]]; then
        echo "not run here: $line"
    else
        expect_exit 0 eval "${line/#plumbline/as_shown}" </dev/null
        ran=$((ran + 1))
    fi
done < <(awk '/^```/ { inside = !inside } inside && /^((build\/)?plumbline [a-z]|cc .*-shared)/' "${pages[@]}")
((ran >= 15)) || fail "only $ran commands were found"
