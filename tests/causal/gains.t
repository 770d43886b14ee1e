Not for sanitized builds: they change the times that it judges.

The user engine on real threads. This tests what simulator/ stands in for: the wrappers, the ticks and the
stacks. The margins allow for a noisy machine; `./dev bench causal` measures gains closely.

  $ . "$TESTDIR/env.sh"
  $ need_cores 2
  $ spin=$(line_of spin "$SOURCE/bench/causal/harness.c")

The delay that is earned, and the time that is paused for it, are what the speedup asks for.

  $ pauses
  $ LEVER_SAMPLER=timer pauses

In a ping-pong where 60% is the target, three quarters off it gains 45%. A wake-up that is missed
makes that 0, and half the delay 22%.

  $ for name in condition semaphore futex pipe socket-poll eventfd-epoll waitpid latency; do
  >   gains 28 60 --fixed-line $spin -- workload $name 0.9
  > done
  $ for way in c++ c11 stdio; do gains 28 60 --fixed-function target -- meetings $way 0.9; done

Another thread caps the gain at 40%, though rounds are shorter than samples are apart; or leaves none.

  $ gains 25 55 --fixed-line $spin -- workload barrier-fine 0.9
  $ gains -18 18 --fixed-line $spin -- workload barrier-flat 0.9
  $ gains 28 60 --fixed-line $spin -- workload crowded 1.2
  $ gains -400 -20 --fixed-line $spin -- workload contention 0.9

Half of the work is the target, and all of it takes a lock every few microseconds. An engine that does its own work
while it holds that lock makes the threads queue for it, and predicts a loss of several hundred percent.

  $ for way in mutex rwlock; do gains 15 60 --fixed-function target -- sharing $way 0.9; done

The target's own sleep is sped up too, as a function and as a zone.

  $ gains 40 85 --fixed-function target -- sharing sleep 0.9
  $ gains 40 85 --fixed-zone fetch -- sharing sleep 0.9

A line that nothing waits for gains nothing, though another program takes half of the core that is paused.

  $ crowded gains -30 30 --fixed-line $(line_of bystander "$SOURCE/bench/causal/threads.c") -- workload bystander 1.2

GCC's OpenMP runtime, and LLVM's.

  $ gains_truly workload openmp-serial
  $ compile clang -O2 -g -fopenmp -D_GNU_SOURCE "$SOURCE"/bench/causal/{harness,threads,files,kernel,openmp}.c -o llvm
  $ gains 18 57 --fixed-line $spin -- ./llvm openmp-serial 0.9

The same through a shell, and with timers where perf is denied.

  $ LEVER_SAMPLER=timer gains 28 60 --fixed-function target -- sh -c 'workload pipe 1.2; true'
  $ grep -o 'sampled by.*)' causal.log
  sampled by timers)

Whole runs.

  $ echo 'int main(void) { for (volatile int i = 0; i < 30000000; i++); }' | cc -g -O2 -xc - -o short
  $ gains 45 90 --fixed-function main --end-to-end --runs 12 -- ./short </dev/null

With no hints, the line that matters comes first.

  $ causal -- workload barrier-capped 5 >/dev/null; targets .text | head -n 1
  SPIN(sped_up(us * STEPS_PER_US)); // target: spin

Waits that the engine cannot see give no curve, and it says why. Spin loops are such, however they look.

  $ refuses_spins
  $ causal --fixed-function target --fixed-speedup 75 -- workload raw-futex 1 >/dev/null
  lever: warning: threads waited * (glob)
  $ lever causal report --format csv
  target,progress,speedup,gain,gain_low,gain_high,experiments,kind,metric,rank,phase_correction,curve
  lever: warning: 1 curve is left out: threads waited for each other in a way that the engine cannot see, * (glob)
