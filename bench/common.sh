# shellcheck shell=bash
# Shared by the benchmarks. BUILD is a build folder made with -DLEVER_BENCH=ON.
# Each prints Markdown tables, which docs/performance.md holds as they were printed.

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

least() {
	sort -g "values.$1" | head -n 1
}

# typical KEY [DECIMALS]: the median.
typical() {
	printf "%.${2:-1}f" "$(median "$1")"
}

# spread KEY [DECIMALS]: "median (least to most)".
spread() {
	local number=%.${2:-2}f
	# shellcheck disable=SC2059 # The format is made above.
	printf "$number ($number to $number)" "$(median "$1")" "$(least "$1")" "$(largest "$1")"
}

# row CELL...
row() {
	printf '| %s ' "$@"
	echo '|'
}

# heading CELL...: begin a table, whose first column is of names and the rest of figures.
heading() {
	echo
	row "$@"
	printf '|---'
	printf '|---:%.0s' "${@:2}"
	echo '|'
}

# target WHAT VALUE OPERATOR BOUND: for the table that `finish` prints.
target() {
	local verdict=met
	awk "BEGIN { exit !($2 $3 $4) }" || { verdict='**missed**' && missed=1; }
	row "$1" "$(printf %.4g "$(printf %.2f "$2")")" "$3 $4" "$verdict" >>targets
}

finish() {
	if [ -e targets ]; then
		heading Target Measured Bound Verdict
		cat targets
	fi
	exit "$missed"
}
