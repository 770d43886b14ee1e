The kernel engine leaves a program's behaviour as it is without lever: on tiny stacks, with signal stacks and flags
of its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"; need_kernel_engine; ENGINE=kernel
  $ hazards experiment
