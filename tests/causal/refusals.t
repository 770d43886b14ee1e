Not for sanitized builds: it loads the agent into programs that have no sanitizer.

A run that gives nothing names the cause. refusal_test.c has those that follow from its times alone, and run.t
those of a fixed target.

  $ . "$TESTDIR/env.sh"
  $ causal --end-to-end --runs 3 -- sh -c 'exit 3' </dev/null
  lever: warning: run 1 of 3 failed, so it was the last
  lever: no experiments: sh failed, with status 3; only runs that succeed are measured
  [3]
  $ causal --end-to-end --runs 3 --duration 0.1 -- server - 30 </dev/null 2>&1 | grep -c -e '--duration ran out during run 1' -e 'agent did not start'
  1
  $ causal --experiment-time 1h -- server - 0.6
  lever: no experiments: with --experiment-time *, the first takes about *, and the run lasted *; shorten the one or lengthen the other (glob)
  [1]
  $ causal -- server r 0.6
  lever: no experiments: progress points had only 3 visits in *, and it takes 20; * (glob)
  [1]
  $ causal -- server u 0.3
  lever: no experiments: requests named 'request' began, but none ended; end each exactly once, under the same name
  [1]
  $ causal -b nothing -- server - 1.5
  lever: no experiments: --binary-scope matches no program or library that ran; % stands for any text
  [1]
  $ causal -s nothing.c -- server - 1.5
  lever: no experiments: --source-scope matches no code that ran* (glob)
  [1]

The work is done by a process that the agent is not in. It stops after a second of CPU time.

  $ causal -- sh -c 'ulimit -t 1; env -i "$0" - 200; true' $(command -v server) 2>&1 | grep '^lever: no'
  lever: no experiments: only * of the command's * of CPU time could be sampled; * (glob)
