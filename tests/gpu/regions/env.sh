# shellcheck shell=bash
# Sourced by each test of in-kernel clocks.

# shellcheck source=tests/env.sh
. "$SOURCE/tests/env.sh"

# Drivers keep what they allocate, and would keep their caches in the user's home.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 XDG_CACHE_HOME=$PWD/cache

# ask FILTER: of the tables of trace.lever. `named("x")` picks a region's rows.
ask() {
	lever kernel --format json trace.lever 2>/dev/null |
		jq -r "def named(\$name): .[] | select(.region == \$name); def percent: . * 100 | round;
			.tables | $1"
}

# rows TABLE ARGUMENT...: one table of `lever kernel`, as CSV.
rows() {
	lever kernel --format csv --table "$@"
}

# judge: whether the kernel "planted" shows what was planted in it.
judge() {
	ask '(.regions | "ten times the work, over 4 times the ticks: \(named("long").p50_ticks > 4 * named("short").p50_ticks)"),
		(.imbalance | named("uneven") | "slowest workgroup: \(.slowest), over 4 times the mean: \(.imbalance > 4)"),
		(.findings | named("uneven") | select(.kind == "imbalance") | .text | "found: \(test("workgroup 5 at"))"),
		(.divergence | named("long", "lanes", "rare") | "\(.region): \(.entered | percent)% enter, \(.efficiency | percent)% work, \(.basis)"),
		(.divergence | named("hot") | "hot: between half and all work: \(.efficiency > 0.5 and .efficiency < 1)"),
		(.findings | named("lanes", "rare") | select(.kind == "divergence") | .text)'
}
