No depth of recursion, and no size of frame, hides a caller from either sampler.

  $ . "$TESTDIR/env.sh"; need_outside_sampler; build stacks
  $ for LEVER_SAMPLER in perf timer; do
  >   export LEVER_SAMPLER
  >   for shape in 'direct 300' 'direct 200000' 'mutual 2000' 'mutual 50000' 'wide 20000' 'wide 1000000'; do
  >     sample ./stacks $shape 500; most ';main;caller;.*leaf' | sed "s/$/: $LEVER_SAMPLER, $shape/"
  >   done
  > done

A stack that fits is kept as it is.

  $ for LEVER_SAMPLER in perf timer; do
  >   sample ./stacks direct 99 200; most ';main;caller;(direct;){100}leaf'; warnings stacks
  > done
  0 0
  0 0

Where repeats are left out, the place is marked, and the samples are counted.

  $ for LEVER_SAMPLER in perf timer; do
  >   sample ./stacks direct 1000 200; most ';main;caller;\[cut\];(direct;)+leaf'
  >   warnings '[0-9] of .* stacks recursed too deeply'
  > done
  1 1
  1 1

A stack of too many different functions keeps both ends.

  $ for LEVER_SAMPLER in perf timer; do
  >   sample ./stacks distinct 0 200; most ';main;caller;link599;.*;\[cut\];.*;link000;leaf'
  >   warnings '[0-9] of .* stacks were too deep to keep whole'
  > done
  1 1
  1 1

lever says when it had to read callers that perf did not copy.

  $ LEVER_SAMPLER=perf; sample ./stacks wide 1000000 300; warnings 'stacks were larger than perf copies'
  1 1

If those keep changing, it cuts them rather than guess, and keeps the outer end that they share.

  $ sample ./stacks turns 1000000 800; within 1 100000 "$(cpu_ms ';main;caller;take_turns;\[cut\];wide;leaf')" 'ms cut'
