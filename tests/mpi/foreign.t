Not for sanitized builds: it compiles its program without a sanitizer.

  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi; need mpicc.mpich mpirun.mpich

A program built against another MPI runs as ever, and keeps its own zones. Here MPICH is one, as lever
does not know its launcher.

  $ mpicc.mpich -g -finstrument-functions "$TESTDIR/programs/plain.c" -o plain
  $ bounded mpirun.mpich -n 2 env -u MPI_LOCALRANKID lever record --mpi --functions -o job.lever -- ./plain 2>log; grep warning log
  sum 4
  lever: warning: no MPI call was recorded: the program uses */libmpich.so.*, and lever was built for libmpi.so.*; build lever with the program's MPI, as with cmake -DMPI_C_COMPILER=/path/to/mpicc (glob)
  $ table imbalance '.name, .ranks' job.lever | grep relax
  lever: warning: job.lever: ranks 0-1: no MPI call was recorded: * (glob)
  relax 2

An analysis under its launcher would have every rank do all, so it is refused.

  $ bounded mpirun.mpich -n 2 lever summary --mpi job.lever 2>log
  [1]
  $ grep ^lever: log
  lever: 2 ranks were started, but they cannot see each other: the launcher is not that of the MPI that lever was built with; use that MPI's mpirun, or build lever with this one
