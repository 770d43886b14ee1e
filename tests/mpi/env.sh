# shellcheck shell=bash
# Sourced by the tests of MPI jobs, and by bench/mpi/mpi.sh.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none # Open MPI 5
# Looking for fast networks takes most of a small job's time.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0

# has_open_mpi: whether lever was built with the Open MPI that is on the PATH. That never frees all.
has_open_mpi() {
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	command -v ranks >/dev/null && [[ $(mpirun --version 2>/dev/null) == *'Open MPI'* ]]
}

need_open_mpi() {
	has_open_mpi || skip 'lever was built without Open MPI'
}

# bounded COMMAND...: a launcher that hangs is ended, and cannot take the test's script for input.
bounded() {
	timeout 120 "$@" </dev/null
}

# two_commands RANKS COMMAND RANKS COMMAND: one job. mpirun's own way to say this crashes in Open MPI 5.0.7.
two_commands() {
	bounded mpirun -n $(($1 + $3)) sh -c "if [ \$OMPI_COMM_WORLD_RANK -lt $1 ]; then $2; else $4; fi"
}

# job RANKS ARGUMENT...: `lever record --mpi` of that many, with only lever's warnings on stderr.
job() {
	local status=0
	bounded mpirun -n "$1" lever record --mpi "${@:2}" 2>job.log || status=$?
	grep '^lever: ' job.log | grep -v -e '^lever: recorded' -e '^lever: next' -e 'to be written' | sort -u >&2
	return "$status"
}

# table NAME FIELDS ARGUMENT...: some fields of a summary's table, with times in microseconds.
table() {
	lever summary --format json "${@:3}" | jq -r ".tables.$1[] |
		with_entries(if (.key | endswith(\"_ns\")) and .value then .value |= (. / 1000 | round + 0) else . end) |
		[$2] | map(tostring) | join(\" \")"
}

# query TRACE SQL
query() {
	lever sql --format csv "$1" "$2" | tail -n +2
}

# misalignment TRACE: for `ranks truth`, the most nanoseconds by which any rank's readings of the wall
# clock lie off rank 0's.
misalignment() {
	query "$1" "with readings as (
			select s.track, s.start_ns + s.dur_ns / 2 - (select value from counters c
				where c.track = s.track and c.time_ns >= s.start_ns order by c.time_ns limit 1) as off
			from slices s where name = 'reading' and dur_ns < 10000),
		first as (select avg(off) as off from readings where track = 1)
		select iif(count(distinct track) = (select count(*) from tracks),
			cast(max(abs(readings.off - first.off)) as integer), 1000000000) as ns from readings, first"
}

# late_from TRACE: for `late`, the zones in which rank 1 caused a good part of its 50 ms of waiting.
late_from() {
	table causes '.rank, .name, .caused_ns > 15000' "$1" | awk '/^1 [a-z].* true/ { print $2 }' |
		LC_ALL=C sort | xargs
}
