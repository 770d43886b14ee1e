  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi

These play the launcher themselves, with the variables that srun sets, and a program that has zones.

  $ step() { # STEP SIZE RANK...
  >   for rank in "${@:3}"; do
  >     SLURM_JOB_ID=7 SLURM_STEP_ID=$1 SLURM_STEP_NUM_TASKS=$2 SLURM_PROCID=$rank \
  >       command lever record --mpi -o job.lever -- ${PROGRAM:-classes} >/dev/null 2>>log &
  >   done
  >   wait
  > }

A program that cannot start leaves an earlier trace and its .old as they were.

  $ for copy in oldest earlier; do record -o job.lever -- classes >/dev/null; cp job.lever $copy; done
  $ PROGRAM=./absent step 0 4 0 1 2 3; cmp earlier job.lever; cmp oldest job.lever.old; echo job.*; rm log
  job.lever job.lever.old

Ranks that start at once never displace each other, even where an earlier trace is in the folder's way.

  $ step 0 16 $(seq 0 15); table ranks .rank job.lever | xargs; cmp earlier job.lever.old; echo job.*
  0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
  job.lever job.lever.old

Only rank 0 speaks.

  $ cat log
  lever: recorded 8 zones on rank 0 of 16 in job.lever (*) (glob)
  lever: next: lever summary job.lever

A rank that never starts is named, and its file from the job before does not stand in for it.

  $ step 1 16 $(seq 1 14); table ranks .rank job.lever | xargs
  lever: warning: job.lever: left out the files named for ranks 0, 15, from another job or rank
  lever: warning: job.lever: no trace of ranks 0, 15, of 16: never started under lever, or wrote to a folder that the hosts do not share
  1 2 3 4 5 6 7 8 9 10 11 12 13 14

Mistakes get the right command.

  $ lever record --mpi -- mpirun -n 2 ranks
  lever: each rank needs a lever of its own, so the launcher comes first: mpirun -n N lever record --mpi -- PROGRAM
  [2]
  $ bounded lever record --mpi -- env mpirun -n 2 ranks reduce -1 1 2>&1 | grep 'one file'
  lever: warning: all ranks went into one file, so their waits are unknown; each needs a lever of its own, as in mpirun -n N lever record --mpi -- PROGRAM
  $ PMI_RANK=0 PMI_SIZE=2 lever record -o both.lever -- lever record -o both.lever -- true 2>&1 | head -n 1
  lever: cannot record to both.lever: another process is recording to it; for the ranks of a job, use --mpi

lever itself does not link MPI, and says what is missing where its modules are.

  $ ldd "$BUILD/bin/lever" | grep -c mpi[.c]
  0
  [1]
  $ mkdir bin; cp "$BUILD/bin/lever" bin; bin/lever summary --mpi job.lever
  lever: this lever was built without MPI; install one (on Debian and Ubuntu: apt install libopenmpi-dev) or load your site's, and build lever again
  [1]
  $ for tool in bin/lever lever; do $tool doctor --format csv | grep ^mpi, | cut -d, -f2; done
  missing
  ok
