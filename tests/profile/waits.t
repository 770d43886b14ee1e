`lever record --waits` says what each thread waited for, where, and who ended that from where. It does so with perf's
context switches, and where perf is denied with the threads' CPU clocks.

  $ . "$TESTDIR/env.sh"; need_outside_sampler
  $ build waiting

The longest wait within a function: its kind, its object's name, its waker's function, and whether that was in another
process.

  $ longest() {
  >   query "select kind, name, $(own_function waker_stack),
  >     (select pid from tracks where id = waker) != (select pid from tracks where id = track)
  >     from waits where stack in (select stack from frames where function = '$1') and kind != 'core'
  >     order by dur_ns desc limit 1" | sed 's/port [0-9]*/port N/; s/waiting.c:[0-9]*/waiting.c:N/'
  > }
  $ scenes() {
  >   for scene in mutex heap-mutex rwlock condition semaphore barrier futex pipe stdio socketpair tcp unix eventfd \
  >     poll epoll 'shared-semaphore forked' 'pipe forked' 'tcp forked' 'eventfd forked'; do
  >     record_waits ./waiting $scene && echo "$scene: $(longest waiter)"
  >   done
  >   record_waits ./waiting join && echo "join: $(longest join_waker)"
  >   record_waits ./waiting child && echo "child: $(longest reap_waker)"
  > }
  $ scenes | tee with-perf
  mutex: lock,the_mutex,waker,0
  heap-mutex: lock,lock at waiting.c:N,waker,0
  rwlock: lock,the_rwlock,waker,0
  condition: condition,the_condition,waker,0
  semaphore: semaphore,the_semaphore,waker,0
  barrier: barrier,the_barrier,waker,0
  futex: futex,the_futex,waker,0
  pipe: pipe,pipe at waiting.c:N,waker,0
  stdio: pipe,pipe at waiting.c:N,waker,0
  socketpair: socket,socket at waiting.c:N,waker,0
  tcp: socket,TCP port N,waker,0
  unix: socket,socket the.socket,waker,0
  eventfd: pipe,pipe at waiting.c:N,waker,0
  poll: poll,pipe at waiting.c:N,waker,0
  epoll: poll,pipe at waiting.c:N,waker,0
  shared-semaphore forked: semaphore,semaphore at waiting.c:N,waker,1
  pipe forked: pipe,pipe at waiting.c:N,waker,1
  tcp forked: socket,TCP port N,waker,1
  eventfd forked: pipe,pipe at waiting.c:N,waker,1
  join: join,,,0
  child: child,,,1
  $ LEVER_SAMPLER=timer scenes | diff with-perf -

The child forked, and then exec'd. Each of those is a thread, made by the one before, and the parent reaped the last.

  $ query "select t.process, c.process, $(own_function stack) from thread_starts join tracks t on t.id = track
  >   left join tracks c on c.id = creator order by time_ns"
  waiting,,
  waiting,waiting,reap_waker
  true,waiting,
  $ query "select process from syncs join tracks on id = peer where op = 'reap'"
  true

A call is the waker even if a sample was taken in it after the wait had ended.

  $ LEVER_SAMPLER=timer record_waits ./waiting flood
  $ query "select distinct $(own_function waker_stack) from waits
  >   where kind = 'pipe' and dur_ns - in_line_ns > 2e6 and $(own_function stack) = 'first_drop'"
  flood

A sleep has the lock that it holds. All who queue behind that lock lose their time to it, and not to those just ahead.

  $ record_waits ./waiting convoy
  $ query "select distinct held_name, $(own_function stack) from waits where kind = 'sleep'"
  the_mutex,slow_holder
  $ query "select count(distinct track), $(own_function waker_stack) from waits where kind = 'lock' and dur_ns > 1e8 group by 2"
  4,slow_holder

Meetings that did not block are there too: the last to reach a barrier, and both ends of a pipe with their bytes.

  $ record_waits ./waiting barrier
  $ query "select count(distinct track), count(distinct object), \"limit\" from syncs where op = 'barrier'"
  2,1,2
  $ record_waits ./waiting stdio forked
  $ query "select op, amount, \"limit\", count(*) over (partition by object) from syncs where op in ('write', 'read', 'close') order by op"
  close,0,0,3
  read,8,4096,3
  write,8,65536,3

Stacks that differ only in one return address are told apart, on a coroutine's stack too.

  $ for scene in callers coroutine; do record_waits ./waiting $scene
  >   query "select function, count(*) from syncs join frames using (stack) where op = 'lock' and depth = 1 group by 1"
  > done
  left,20
  right,10
  left,20
  right,10

A busy lock is summed, with none of its uses lost. So are many locks that are taken from one place.

  $ record_waits ./waiting busy
  $ query "select substr(name, 1, 7), sum(count) from lock_sums group by 1"
  stripes,200000
  the_mut,600000
  $ query "select count(*) < 400000 from syncs"
  1

The time that the agent's wrappers take is its own, and is not put down to the function that locks.

  $ cat >locking.c <<'END'
  > #include <pthread.h>
  > int main(void)
  > {
  > 	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  > 	for (int i = 0; i < 10000000; i++)
  > 		pthread_mutex_lock(&lock), pthread_mutex_unlock(&lock);
  > }
  > END
  $ cc -O2 -g locking.c -o locking && lever record --sample --waits -- ./locking 2>record.log
  $ lever summary --format json trace.lever 2>log | jq '.tables.functions | map({(.name): .self_ns}) | add | .["[lever]"] > .main'
  true

Each thread uses 50 ms of CPU time by its own clock, with more threads than this has cores. That is what its life less
its waits comes to, and no two waits overlap.

  $ states() {
  >   record_waits taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" ./waiting states
  >   query "select count(*), sum(cpu_ns between 50e6 and 52e6),
  >     sum(abs(e.time_ns - s.time_ns - (select sum(dur_ns) from waits w where w.track = s.track) - cpu_ns) < 1e7),
  >     sum((select sum(in_line_ns) from waits w where w.track = s.track) > 2e7)
  >     from thread_starts s join thread_ends e using (track) where $(own_function s.stack) = 'in_threads'"
  >   query "select count(*) from (select start_ns < lag(time_ns) over (partition by track order by time_ns) as bad from waits) where bad"
  > }
  $ states; LEVER_SAMPLER=timer states
  4,4,4,4
  0
  4,4,4,4
  0

A program that is killed keeps its sums, and the wait that it was in.

  $ killed() {
  >   record_waits ./waiting busy-and-killed; query "select sum(count) from lock_sums"
  >   record_waits ./waiting forever; query "select kind, name, $(own_function stack) from waits where unfinished"
  >   query "select sum(unfinished) from thread_ends"
  > }
  $ killed; LEVER_SAMPLER=timer killed
  400000
  semaphore,the_semaphore,waiter
  2
  400000
  semaphore,the_semaphore,waiter
  2

If lever is killed, the program goes on, and the trace has what came until a moment before.

  $ mkfifo go
  $ rm trace.lever # Its wait is for the same semaphore.
  $ command lever record --waits -- sh -c './waiting semaphore; read line <go; ./waiting busy; touch survived' 2>record.log &
  $ for try in $(seq 600); do [ -n "$(longest waiter 2>&1 | grep semaphore)" ] && break; sleep 0.1; done
  $ quietly eval "kill -9 $!; wait $!"; echo >go; await survived; longest waiter
  semaphore,the_semaphore,waker,0

A static program loads no agent. Its threads' states are still known, and lever says what is missing.

  $ build waiting -static 2>build.log; record_waits ./waiting states
  $ query "select kind, count(*) >= 30 from waits where kind != 'core' group by 1"; warnings "could not load lever's agent"
  other,1
  1 1

Where threads meet too often for a quick replay, the answer leaves the gains to `lever whatif`.

  $ cat > often.c <<'END'
  > #include <semaphore.h>
  > #include <time.h>
  > static long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000L + t.tv_nsec; }
  > int main(void) {
  >   sem_t posts; sem_init(&posts, 0, 0);
  >   for (int i = 0; i < 110000; i++) { for (long start = now(); now() - start < 5500;); sem_post(&posts); }
  > }
  > END
  $ cc -O1 -pthread often.c -o often; lever profile -- ./often 2>answer
  $ slow_run=$(query "select max(time_ns) > 5e9 from thread_ends") # On a loaded machine, a replay adds little to that.
  $ [ $slow_run = 1 ] || { grep -q 'run lever whatif trace.lever' answer && ! grep 'to gain' answer; }
