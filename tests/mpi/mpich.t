  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi; need mpirun.mpich late_mpich
  $ mpich() { bounded mpirun.mpich -n 3 lever record --mpi -o job.lever -- "$@" 2>&1 | grep -v -e recorded -e next; }

Under MPICH's launcher, lever uses its agent for MPICH. That has the calls of MPI 4 too.

  $ mpich late_mpich all; late_from job.lever
  epoch fence file holding iprobe isendrecv large neighbours partitioned persistent persistent_again posting scan test window

Every way to send and receive has its edge.

  $ mpich ranks_mpich calls
  3 ranks done
  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges'
  27,0

Each function that an agent stands in for has a wrapper, and is one that its MPI has.

  $ names() { nm -D --defined-only "$1" | sed -n "s/.* $2\([A-Z][a-z]\)/\1/p" | sort; }
  $ for agent in mpi mpi-mpich; do
  >   calls=$(echo "$BUILD"/lib*/lever/liblever-$agent-calls.so)
  >   names "${calls%-calls.so}.so" PMPI_ > entries; names "$calls" lever_wrap_ | diff - entries
  >   names "$(ldd "$calls" | awk '/libmpi/ { print $3 }')" PMPI_ | comm -13 - entries
  >   grep -c '^\(Send\|Send_c\|Isendrecv_c\)$' entries
  > done
  1
  3
