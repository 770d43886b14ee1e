Not for sanitized builds: LeakSanitizer does not run under strace.

  $ . "$SOURCE/tests/env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi; need strace
  $ strace -o /dev/null true || skip 'ptrace is not permitted'

A rank locks its own file, under its first name and its last, but never the job's folder, which all hosts would share.

  $ SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1 \
  >   strace -f -y -e trace=flock,fcntl -o locks lever record --mpi -o job.lever -- classes >/dev/null
  $ grep -e flock -e SETLK locks | grep -o 'job\.lever[^>]*' | sort -u
  job.lever/.lever-*.tmp (glob)
  job.lever/rank-1.lever
