Not for sanitized builds: they change the times that it judges.

The bounds on the kernel engine's pauses. At a speedup of 100%, a thread owes all of its time.

  $ . "$TESTDIR/env.sh"; export ENGINE=kernel
  $ need_cores 2; need_kernel_engine
  $ all='--fixed-function earn --fixed-speedup 100'

A sleeper that owes 20 ms is held for 2 ms.

  $ within 1900 2600 "$(causal $all --experiment-time 150ms -- held late 3 2>/dev/null)" microseconds

A busy thread keeps a twentieth of its core, less what its system calls and interrupts take.

  $ within 25 150 "$(causal $all --experiment-time 250ms -- held share 3 2>/dev/null)" thousandths

After kill -9 in the middle of an experiment, the program has its core back at once. No BPF program is left,
though the command still holds the descriptor that it inherited.

  $ rm -f profile.coz; env lever causal run --engine kernel $all --experiment-time 500ms -- \
  >   sh -c 'echo $$ >pid; exec held watch' >share & tool=$!
  $ await held; ids=$(awk '$1 == "prog_id:" { print $2 }' /proc/$tool/fdinfo/* 2>/dev/null | sort -u)
  $ [ $(held loaded $ids) -gt 10 ] && echo loaded
  loaded
  $ eventually() { for _ in $(seq 1000); do eval "$1" && return; sleep 0.01; done; echo "never: $1"; }
  $ kill -9 $tool; wait $tool 2>/dev/null; touch go
  $ eventually '[ -s share ]'; [ $(cat share) -gt 600 ] || cat share
  $ eventually '[ $(held loaded $ids) = 0 ]'; kill $(cat pid)
