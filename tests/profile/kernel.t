Not for sanitized builds: it compiles a static program.

  $ . "$TESTDIR/env.sh"; need_kernel_engine; need_namespaces -pf
  $ build kernel_waits -O2 -static
  $ ask() { lever sql --format csv trace.lever "$1" | tail -n +2; }
  $ own() { echo "(select function from frames where stack = $1 and own order by depth limit 1)"; }

A static program gets the kernel engine unasked. Each wait has its stack, its kind, its object and the stack of whoever
ended it. Only the wait that the end of the process cut short is unfinished.

  $ lever profile -- ./kernel_waits meet 2>record.log; grep warning record.log | grep -vc -e gain -e replay
  0
  [1]
  $ ask "select distinct $(own waits.stack) as f, kind, rtrim(name, '0123456789'), $(own waits.waker_stack), waker is not null, unfinished
  >      from waits where kind not in ('core', 'other') and f not in ('await_sleep', 'hold', 'meet', 'main', 'start', 'receive')
  >      and (kind != 'page_fault' or f = 'touch_page') order by 1"
  await_news,condition,changed,announce,1,0
  by_epoll,poll,pipe at kernel_waits.c:,feed,1,0
  by_poll,poll,pipe at kernel_waits.c:,feed,1,0
  by_select,poll,pipe at kernel_waits.c:,feed,1,0
  idle,pipe,pipe at kernel_waits.c:,,0,1
  join_thread,join,,,1,0
  lock_file,file,ledger.lock,unlock_file,1,0
  nap,sleep,,,0,0
  read_eventfd,pipe,eventfd at kernel_waits.c:,feed,1,0
  read_pipe,pipe,pipe at kernel_waits.c:,feed,1,0
  read_tcp,socket,port ,feed,1,0
  read_unix,socket,socket at kernel_waits.c:,feed,1,0
  reap,child,,feed,1,0
  shared_futex,futex,futex at kernel_waits.c:,wake_futex,1,0
  take_lock,lock,lock,hold,1,0
  touch_page,page_fault,,supply_page,1,0

Calls are events whether or not they blocked. Both ends of a channel have one object, across processes, and a poll has the
one that was ready.

  $ ask "select $(own r.stack) as f, r.op, r.amount, r.\"limit\", w.amount from syncs r join syncs w
  >      on w.object = r.object and w.op = 'write' where r.op in ('read', 'poll') order by 1"
  by_epoll,poll,1,60000000000,8
  by_poll,poll,1,60000000000,8
  by_select,poll,1,60000000000,8
  connect_ends,read,1,1,1
  read_eventfd,read,3,0,3
  read_pipe,read,8,100,8
  read_ready,read,8,100,8
  read_ready,read,8,100,8
  read_ready,read,8,100,8
  read_tcp,read,8,100,8
  read_unix,read,8,100,8

So have the two sides of a futex, though the processes have it at different addresses. Each child is reaped once.

  $ ask "select $(own w.stack) from syncs s join syncs w on w.object = s.object and w.op = 'futex_wake'
  >      where s.op = 'futex_wait' and $(own s.stack) = 'shared_futex'"
  wake_futex
  $ ask "select count(*), count(distinct peer) from syncs where op = 'reap'"
  8,8

A remembered stack is never given to another caller.

  $ ask "select function, count(*) from syncs join frames using (stack) where function like 'nap_%' group by 1"
  nap_left,30
  nap_right,60

Every thread but the first has its creator's stack, and its running and its waits add up to its life. The kernel counts the
former on its own, so that holds only if no wait was missed.

  $ ask "select count(*), count(creator), count($(own thread_starts.stack)) from thread_starts"
  15,14,14
  $ states() { ask "select cast(100.0 * sum(e.cpu_ns + (select total(dur_ns) from waits where track = e.track)) /
  >   sum(e.time_ns - s.time_ns) + 0.5 as int) as share from thread_starts s join thread_ends e using (track)"; }
  $ within 95 102 "$(states)" '% of the lives'

Where lever starts a program that can load its agent, that adds what needs no system call, and the lock that a waiter holds.
Nothing is recorded twice.

  $ gcc -O2 -g -pthread "$TESTDIR/programs/kernel_waits.c" -o dynamic
  $ lever profile --engine kernel -- ./dynamic meet 2>record.log
  $ ask "select distinct $(own waits.stack) as f, kind, name, $(own waits.waker_stack), held_name from waits
  >      where f in ('take_lock', 'await_news', 'touch_page', 'read_pipe') and kind not in ('core', 'other') or held_name = 'lock' and kind = 'sleep' order by 1"
  await_news,condition,changed,announce,
  await_sleep,sleep,,,lock
  read_pipe,pipe,pipe at kernel_waits.c:*,feed, (glob)
  take_lock,lock,lock,hold,
  touch_page,page_fault,,supply_page,
  $ ask "select $(own syncs.stack) as f, op, count(*) from syncs where f in ('take_lock', 'announce', 'join_thread', 'shared_futex', 'read_pipe', 'nap') and op != 'other' group by 1, 2"
  announce,lock,1
  announce,signal,1
  announce,unlock,1
  join_thread,join,1
  nap,sleep,90
  read_pipe,read,1
  shared_futex,futex_wait,1
  take_lock,lock,1
  take_lock,unlock,1
  $ ask "select count(*), count(distinct track) from thread_starts"
  15,15
  $ within 95 102 "$(states)" '% of the lives'

In a pid namespace, the agent's ids are not lever's. Then the kernel's own view of each futex is what is recorded.

  $ lever profile --engine kernel -- unshare -pf ./dynamic meet 2>record.log
  $ ask "select count(*) from tracks where id not in (select track from thread_starts)"
  0
  $ ask "select distinct op, name from syncs where $(own syncs.stack) = 'take_lock' and op != 'futex_wake'"
  futex_wait,lock

Samples have the kernel's frames beneath the program's, and a stack of 5,000 calls keeps both its ends.

  $ lever profile -- ./kernel_waits work 2>record.log
  $ share() { ask "select 100 * total(exists(select 1 from frames where stack = s.stack and function = '$1')) / count(*) + 0.5 as share
  >   from samples s where exists(select 1 from frames where stack = s.stack and function = '$2')" | cut -d. -f1; }
  $ within 10 100 "$(share handle_mm_fault fault_in)" '% of fault_in in page faults'
  $ within 80 100 "$(share main spin)" '% of the deep stacks'

A running process needs no restart. A thread that never wakes has its stack too, and threads that start later are followed.

  $ ./kernel_waits serve & server=$!; await ready
  $ lever profile --pid $server --duration 200ms 2>record.log; grep warning record.log | grep -vc -e gain -e replay
  0
  [1]
  $ ask "select t.name, $(own w.stack), w.kind, dur_ns >= 200e6, w.unfinished from waits w join tracks t on t.id = w.track where w.kind = 'pipe'"
  idler,idle,pipe,1,1
  $ ask "select count(*) > 0 from samples where $(own samples.stack) = 'spin'"
  1
  $ within 95 102 "$(states)" '% of the lives'

If lever is killed, the trace has what came before, and the process goes on.

  $ await_naps() { for _ in $(seq 200); do
  >   command lever sql trace.lever "select kind from waits where kind = 'sleep'" 2>&1 | grep -q ^sleep && return; sleep 0.1; done; false; }
  $ rm trace.lever; "$BUILD/bin/lever" profile --pid $server 2>record.log & tool=$!
  $ await_naps; kill -9 $tool; quietly wait $tool; await_naps && kill -0 $server

If the process is killed, that ends the recording.

  $ rm trace.lever; lever profile --pid $server 2>record.log & tool=$!
  $ await_naps; kill -9 $server; quietly wait $server; wait $tool; head -1 record.log
  lever: recording until the process ends, or Ctrl-C
  $ ask "select distinct t.name, unfinished from thread_ends join tracks t on t.id = track where t.name = 'idler'"
  idler,1

What cannot be done is refused before anything is recorded.

  $ lever profile
  lever: there is nothing to profile; give a command after --, or --pid
  [2]
  $ lever profile --pid $$ -- true
  lever: give --pid or a command, but not both; --duration says how long to stay attached
  [2]
  $ lever profile --pid $$ --functions
  lever: --functions needs a command for lever to start, so it does not go with --pid
  [2]
  $ lever profile --pid $server
  lever: --pid *: there is no such process (glob)
  [1]
  $ setpriv --bounding-set=-all --inh-caps=-all lever profile --engine kernel -- true
  lever: the kernel engine cannot be used: it needs CAP_BPF and CAP_PERFMON; run lever with sudo
  [1]

--duration ends a command, which has not failed for that.

  $ lever profile --engine kernel --duration 100ms -- sleep 60 2>record.log
  $ ask "select kind, unfinished from waits where dur_ns > 90e6 and kind != 'core'"
  sleep,1
