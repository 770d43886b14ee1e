#!/usr/bin/env bash
# usage: hosts.sh HOSTS MPIRUN-ARGUMENT...
# mpirun over made-up hosts. Each has its own network, name and time namespace, and its clock is an
# hour ahead of the one before. Each also gets a SKEW, for tests/mpi/programs/skew.c. The bridge between
# them is in a namespace too, so nothing of this machine's changes, and all ends with mpirun.
set -euo pipefail
self=$(realpath "$0")
PATH=$PATH:/usr/sbin:/sbin

case $1 in
--enter) # As ssh would: ADDRESS COMMAND
	host=$((${2##*.} - 10))
	export SKEW="$((host * 123456789)) $((host * (host % 2 ? 1000 : -300))) $((BOOTED_NS + host * 3600000000000))"
	exec nsenter --net="/run/netns/$host" unshare --uts --time --monotonic $((host * 3600)) --fork \
		sh -c "hostname node$host; ${*:3}"
	;;
--inside)
	mount -t tmpfs none /run
	ip link set lo up
	ip link add bridge0 type bridge
	ip address add 10.99.0.1/24 dev bridge0
	ip link set bridge0 up
	addresses=
	for ((host = 0; host < $2; host++)); do
		ip netns add $host
		ip link add "port$host" type veth peer name eth0 netns $host
		ip link set "port$host" master bridge0 up
		nsenter --net=/run/netns/$host sh -c \
			"ip link set lo up; ip address add 10.99.0.$((host + 10))/24 dev eth0; ip link set eth0 up"
		addresses+=,10.99.0.$((host + 10)):2
	done
	BOOTED_NS=$(cut -d. -f1 /proc/uptime)000000000 TMPDIR=/run OMPI_MCA_btl=self,vader,tcp exec mpirun \
		--host "${addresses#,}" --mca plm_rsh_agent "$self --enter" --mca plm_rsh_no_tree_spawn 1 \
		--mca rtc ^hwloc "${@:3}"
	;;
*)
	exec unshare --map-root-user --net --mount --pid --mount-proc --kill-child "$self" --inside "$@"
	;;
esac
