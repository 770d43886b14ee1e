Not for sanitized builds: it is about the program, and other tests run the same code of the tool.

A program whose waits are recorded behaves as it does without lever: on tiny stacks, with signal stacks and flags of
its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"
  $ profile() { lever record --sample --waits -- "$@" 2>record.log; }
  $ both() { profile "$@" && cp observed.out first.out && LEVER_SAMPLER=timer profile "$@" && diff first.out observed.out; }
  $ hazards both

Signal handlers may call wrappers from within one, a wait may be cancelled, and a child may be made without fork().
That child has its parent's memory, but does not write to its parent's log.

  $ build waiting; unharmed both ./waiting awkward
  $ query "select sum(count) from lock_sums"; warnings unrecorded
  400000
  0 0
