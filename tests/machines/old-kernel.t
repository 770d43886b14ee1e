Both BPF programs load on the oldest kernel that lever accepts, and give the right answers there. Its verifier
refuses much that newer ones allow. `./dev check kernel` fetches the kernel, and runs this.

  $ . "$TESTDIR/guest.sh"; need qemu-system-x86_64 busybox; need_file "$SOURCE/build/vmlinuz-6.1"
  $ build kernel_waits -O2 -static; give kernel_waits "$PROGRAMS/workload"
  $ boot "$SOURCE/build/vmlinuz-6.1" <<END
  > uname -r
  > export LEVER_BPF_LOG=1
  > run() { lever "\$@" >log 2>&1 || tail -n 20 log; }
  > run profile --engine kernel -o out/meet.lever -- ./kernel_waits meet
  > ./kernel_waits serve & until [ -e ready ]; do sleep 0.01; done
  > run profile --engine kernel -o out/serve.lever --pid \$! --duration 100ms; kill \$!
  > run causal run --engine kernel -o out/profile.coz --progress round_done --experiment-time 10ms --fixed-speedup 75 \
  >   --fixed-line $(line_of spin "$SOURCE/bench/causal/harness.c") -- "$PROGRAMS/workload" condition 0.6
  > END
  6.1.* (glob)
  $ ask() { lever sql --format csv "out/$trace.lever" "$1" | tail -n +2; }
  $ own() { own_function "$1"; }

Each wait has its stack, its kind, its object and the stack of whoever ended it.

  $ trace=meet
  $ ask "select distinct $(own waits.stack) as f, kind, rtrim(name, '0123456789'), $(own waits.waker_stack), unfinished
  >      from waits where kind not in ('core', 'other') and f not in ('await_sleep', 'hold', 'meet', 'main', 'start', 'receive')
  >      and (kind != 'page_fault' or f = 'touch_page') order by 1"
  await_news,condition,changed,announce,0
  by_epoll,poll,pipe at kernel_waits.c:,feed,0
  by_poll,poll,pipe at kernel_waits.c:,feed,0
  by_select,poll,pipe at kernel_waits.c:,feed,0
  idle,pipe,pipe at kernel_waits.c:,,1
  join_thread,join,,,0
  lock_file,file,ledger.lock,unlock_file,0
  nap,sleep,,,0
  read_eventfd,pipe,eventfd at kernel_waits.c:,feed,0
  read_pipe,pipe,pipe at kernel_waits.c:,feed,0
  read_tcp,socket,port ,feed,0
  read_unix,socket,socket at kernel_waits.c:,feed,0
  reap,child,,feed,0
  shared_futex,futex,futex at kernel_waits.c:,wake_futex,0
  take_lock,lock,lock,hold,0
  touch_page,page_fault,,supply_page,0

Both ends of each channel have one object, and a remembered stack is never given to another caller.

  $ ask "select distinct $(own r.stack) from syncs r join syncs w on w.object = r.object and w.op = 'write'
  >      where r.op in ('read', 'poll') order by 1" | xargs
  by_epoll by_poll by_select connect_ends read_eventfd read_pipe read_ready read_tcp read_unix
  $ ask "select function, count(*) from syncs join frames using (stack) where function like 'nap_%' group by 1"
  nap_left,30
  nap_right,60

The threads' running and waits add up to their lives, and samples have the kernel's frames beneath the program's.

  $ states() { ask "select cast(100.0 * sum(e.cpu_ns + (select total(dur_ns) from waits where track = e.track)) /
  >   sum(e.time_ns - s.time_ns) + 0.5 as int) as share from thread_starts s join thread_ends e using (track)"; }
  $ within 98 102 "$(states)" '% of the lives'
  $ ask "select count(*) > 0 from samples join frames using (stack) where function = 'do_syscall_64'
  >      and exists(select 1 from frames where stack = samples.stack and function = 'main')"
  1

A process that was already running has the stack of a thread that never wakes.

  $ trace=serve
  $ ask "select t.name, $(own w.stack), dur_ns >= 100e6, w.unfinished from waits w join tracks t on t.id = w.track where w.kind = 'pipe'"
  idler,idle,1,1
  $ within 98 102 "$(states)" '% of the lives'

Two threads take turns, and the target is 60% of a round, so three quarters off it gains 45%. The agent's hints count the rounds,
and so does a uprobe.

  $ saved() { awk -F'[\t=]' -v point="$1" '{ for (i = 2; i < NF; i += 2) field[$i] = $(i + 1) }
  >   $1 == "throughput-point" && field["name"] == point { fast = field["speedup"] > 0; ns[fast] += field["duration"]; visits[fast] += field["delta"] }
  >   END { printf "%d", 100 - 100 * (ns[1] / visits[1]) / (ns[0] / visits[0]) }' out/profile.coz; }
  $ for point in round round_done; do within 38 50 "$(saved $point)" "% saved at $point"; done
