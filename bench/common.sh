# shellcheck shell=bash
# Shared by the benchmarks. BUILD is a build folder made with -DLEVER_BENCH=ON.

: "${BUILD:?run this with ./dev bench}" "${ROUNDS:=9}"
PATH=$BUILD/bin:$BUILD/bench:$PATH
missed=0

# On the checkout's disk: /tmp may be memory, which would flatter a tracer.
scratch=$(mktemp -d "$BUILD/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1

# note KEY EXPRESSION: keep one round's value.
note() {
	awk "BEGIN { printf \"%.9g\\n\", $2 }" >>"values.$1"
}

median() {
	sort -g "values.$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

largest() {
	sort -g "values.$1" | tail -n 1
}

# spread KEY: "median (least to most)".
spread() {
	printf '%.2f (%.2f to %.2f)' "$(median "$1")" "$(sort -g "values.$1" | head -n 1)" "$(largest "$1")"
}

# target WHAT VALUE OPERATOR BOUND
target() {
	local verdict=met
	awk "BEGIN { exit !($2 $3 $4) }" || { verdict=MISSED && missed=1; }
	printf '%-62s %8.2f %-2s %-5s %s\n' "$1" "$2" "$3" "$4" "$verdict"
}

finish() {
	exit "$missed"
}
