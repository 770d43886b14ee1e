Not for sanitized builds: they change the times that it judges.

The kernel engine on real threads. This tests what simulator/ stands in for: the kernel's hooks, the agent's
hints and the stacks. The margins allow for a noisy machine.

  $ . "$TESTDIR/env.sh"; export ENGINE=kernel
  $ need_cores 2; need_kernel_engine
  $ spin=$(line_of spin "$SOURCE/bench/causal/harness.c")

The delay that is earned, and the time that is paused for it, are what the speedup asks for.

  $ pauses

Three quarters off the target gains about 45% in each; a wake-up that is misjudged makes that 0.

  $ for name in condition socket-poll crowded barrier-fine; do
  >   gains 28 60 --fixed-line $spin -- workload $name 0.9
  > done
  $ gains_truly workload openmp-serial
  $ cc -O2 -g -static -D_GNU_SOURCE -I"$SOURCE/include" "$SOURCE"/bench/causal/{harness,threads,files,kernel}.c \
  >   "$BUILD/lib/liblever.a" -o still
  $ gains 28 60 --fixed-line $spin -- ./still raw-futex 0.9
  $ gains 28 60 --fixed-wait $(line_of wait "$SOURCE/bench/causal/kernel.c") -- workload timer-wait 1.2; targets .side
  waiting

The target's own sleep is sped up too, as a function and as a zone.

  $ gains 40 85 --fixed-function target -- sharing sleep 0.9
  $ gains 40 85 --fixed-zone fetch -- sharing sleep 0.9

A timer caps the gain at 45 to 60%, by the speed of the machine. It would be 75% if the sleeper were let off.
Pauses use CPU time, which costs a sleeper its place ahead of other programs. Where it is allowed, real-time
priority keeps those out of the test.

  $ first=$(chrt -f 1 echo chrt -f 1 2>/dev/null)
  $ gains_truly $first workload sleep

A line that nothing waits for gains nothing, though another program takes half of the core that is paused.

  $ crowded gains -30 30 --fixed-line $(line_of bystander "$SOURCE/bench/causal/threads.c") -- workload bystander 1.2

The kernel's own code, and a whole process.

  $ gains 25 72 --fixed-kernel getrandom -- workload kernel-linear 0.9; targets '"\(.side) \(.process)"'
  kernel workload
  $ gains -18 18 --fixed-kernel getrandom -- workload kernel-flat 0.9
  $ gains 55 90 --fixed-process workload -- workload pipe 0.9

With no hints, the kernel's functions are targets.

  $ causal -- workload kernel-linear 1.5 >/dev/null; targets 'select(.side == "kernel").target' | grep -qE 'random|chacha'

The agent tells it of collisions at a busy lock.

  $ sees_collisions

Spin loops give no curve.

  $ refuses_spins
