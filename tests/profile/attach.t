Not for sanitized builds: it compiles its program without a sanitizer.

  $ . "$TESTDIR/env.sh"; need_outside_sampler; need setpriv
  $ [ $UID = 0 ] || skip "it needs root, in order to give that up"
  $ build kernel_waits -O2
  $ ask() { lever sql --format csv trace.lever "$1" 2>/dev/null | tail -n +2; }
  $ plain=(setpriv --bounding-set=-all --inh-caps=-all)

Without privileges, --pid samples the user's own process through perf, with the threads that it starts later.

  $ "${plain[@]}" ./kernel_waits serve & server=$!; await ready
  $ "${plain[@]}" lever profile --pid $server --duration 400ms 2>record.log; grep 'warning.*kernel engine' record.log
  lever: warning: without the kernel engine, the waits of a process that was already running have no kind, stack or waker; run lever with sudo, or let it start the program
  $ ask "select count(*) > 0 from samples join frames using (stack) where function = 'work'"
  1

Each thread has its states, even one that never wakes, and each is followed once.

  $ ask "select t.name, w.kind, dur_ns >= 400e6 from waits w join tracks t on t.id = w.track where t.name = 'idler'"
  idler,other,1
  $ ask "select count(*) > 2, count(*) - count(distinct tid) from thread_starts join tracks t on t.id = track"
  1,0

It says why it cannot attach, and the process is none the worse.

  $ LEVER_SAMPLER=timer "${plain[@]}" lever profile --pid $server
  lever: --pid needs perf, which LEVER_SAMPLER turns off; run lever with sudo
  [1]
  $ lever profile --pid "$(grep -l idler /proc/$server/task/*/comm 2>&- | cut -d/ -f5)"
  lever: --pid *: it is one thread; give its process, --pid * (glob)
  [2]
  $ kill $server; quietly wait $server
  [143]

This shell has privileges that lever then lacks.

  $ "${plain[@]}" lever profile --pid $$
  lever: --pid *: it is another user's, or does not let itself be looked at; run lever with sudo (glob)
  [1]
