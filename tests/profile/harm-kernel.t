Not for sanitized builds: it is about the program, and other tests run the same code of the tool.

The kernel engine leaves a program's behaviour as it is without lever: on tiny stacks, with signal stacks and flags
of its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"; need_kernel_engine; ENGINE=kernel
  $ hazards experiment
