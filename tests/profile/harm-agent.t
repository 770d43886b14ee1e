A program that an agent samples from within behaves as it does without lever: on tiny stacks, with signal stacks and
flags of its own, under seccomp filters, and with ThreadSanitizer.

  $ . "$TESTDIR/env.sh"; export LEVER_SAMPLER=timer
  $ hazards sample

It is not merely left alone: it is sampled.

  $ within 20 100000 "$(cpu_ms 'work;spin$')" 'ms under ThreadSanitizer'
  $ build hazards
  $ for hazard in coroutine small-thread signal-stack signal-flags leave-handler exec-in-handler deny-perf; do
  >   sample ./hazards $hazard >/dev/null; within 10 100000 "$(cpu_ms 'spin$')" "ms in $hazard"
  > done

Only a filter that forbids the agent's calls ends the sampling, and lever says so.

  $ warnings 'sampling stopped'
  0 0
  $ sample ./hazards sandbox; warnings 'sampling stopped in 1 process with a seccomp filter'
  done
  1 1
