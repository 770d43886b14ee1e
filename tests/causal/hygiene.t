Not for sanitized builds: it loads the agent into programs that have no sanitizer.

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
  $ (ulimit -n 64; paused manners crowd | grep -v '^lever: warning:')
  2000 threads

Two plugins each keep their own OpenMP runtime, also in a constructor.

  $ cat > team.c <<'END'
  > int sum;
  > __attribute__((constructor)) static void add(void) {
  > #pragma omp parallel num_threads(2)
  >   {
  > #pragma omp for
  >     for (int i = 0; i < 1000; i++)
  > #pragma omp critical
  >       sum++;
  >   }
  > }
  > END
  $ gcc -O2 -fopenmp -shared -fPIC team.c -o gnu.so; gcc -O2 -fopenmp -c -fPIC team.c; clang -fopenmp -shared team.o -o llvm.so
  $ cat > host.c <<'END'
  > #include <dlfcn.h>
  > #include <stdio.h>
  > int main(int argc, char **argv) { while (*++argv) printf("%d\n", *(int *)dlsym(dlopen(*argv, RTLD_NOW), "sum")); }
  > END
  $ cc host.c -o host; paused ./host ./gnu.so ./llvm.so | grep -v -e '^lever: warning:' -e '^lever: no experiments:'
  1000
  1000

Other preloads stay, and allocators that lock before main() do not hang.

  $ for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
  >   LD_PRELOAD=$library paused sh -c "grep -q -m 1 $library /proc/self/maps && exec manners everything"
  > done
  0 failures
  0 failures

Finished experiments survive kill -9 of the program, and of lever. The program then runs on.

  $ causal -- sh -c 'workload pipe 30 & sleep 0.7; kill -9 $! $$'
  lever: warning: the program was killed by signal 9 (Killed)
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
