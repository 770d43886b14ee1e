The program behaves as it does without lever, while it is being paused.

  $ . "$TESTDIR/env.sh"
  $ paused() { causal --fixed-function background --fixed-speedup 50 --experiment-time 10ms -- "$@" 2>&1 |
  >   grep -v 'engine cannot see'; }
  $ paused manners signals
  caught SIGPROF
  $ paused manners interruptions
  0 calls failed, errno changed 0 times, next descriptor 1
  $ paused manners coroutine
  back
  $ paused manners everything
  0 failures
  $ (ulimit -n 64; paused manners crowd | grep -v ^lever:)
  2000 threads

Other preloads stay, and allocators that lock before main() do not hang.

  $ for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
  >   LD_PRELOAD=$library paused sh -c "grep -q -m 1 $library /proc/self/maps && exec manners everything"
  > done
  0 failures
  0 failures

Finished experiments survive kill -9 of the program, and of lever. The program then runs on.

  $ causal -- sh -c 'workload pipe 30 & sleep 0.7; kill -9 $! $$'
  [137]
  $ targets .progress | uniq
  round
  $ rm profile.coz; command lever causal run --engine user -- sh -c 'workload pipe 1.2 >/dev/null; echo done >finished' &
  $ until grep -qs 'speedup=0.50' profile.coz; do sleep 0.01; done; kill -9 $!; wait $! 2>/dev/null; await finished
  $ targets .progress | uniq
  round

A program's own recording goes on, with the same zones.

  $ LEVER_OUTPUT=own.lever causal -- scenario steps 3 2>/dev/null; counts own.lever
  step,3,0
