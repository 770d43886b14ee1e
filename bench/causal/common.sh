# shellcheck shell=bash
# Shared by the causal benchmarks.

PATH=$BUILD/bench/causal:$PATH
if [ -z "${ENGINES:-}" ]; then
	ENGINES=user
	if [[ $(lever doctor --format csv) == *'kernel engine,ok,'* ]]; then
		ENGINES+=' kernel'
	else
		echo "The kernel engine is left out; 'lever doctor' says why."
	fi
	! command -v causal_workload_coz >/dev/null || ENGINES+=' coz'
fi

# line_of MARK: where "// target: MARK" is, as FILE:LINE.
line_of() {
	grep -n "// target: $1\$" "${sources:?}"/*.c | cut -d: -f1,2
}

mean() {
	awk '{ sum += $1 } END { print sum / NR }' "values.$1"
}
