The user engine's agent leaves a program's behaviour as it is without lever: on tiny stacks, with signal stacks and
flags of its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"
  $ hazards experiment

The agent was there.

  $ build hazards; experiment ./hazards sandbox; grep -c 'sampling stopped in 1 process' record.log
  done
  1

A tick that is still on its way to another thread arrives before the filter forbids the return from it.

  $ experiment ./hazards late-tick
  done
