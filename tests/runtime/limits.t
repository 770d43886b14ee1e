  $ . "$TESTDIR/../env.sh"

A limit on file size is met like a full disk, and its signal never reaches the program.

  $ (ulimit -f 600; LEVER_OUTPUT=t.lever scenario keeps-errno 200000); echo status $?
  lever: */t.lever: lost * events that could not be written: File too large (glob)
  status 0
  $ (ulimit -f 600; record -- scenario steps 500000); echo status $?
  lever: warning: trace.lever: lost * events that could not be written: File too large (glob)
  status 0
  $ echo $(($(columns 2 trace.lever 2>log) + $(grep -o 'lost [0-9]*' log | tr -dc 0-9)))
  500000

--keep-last keeps the newest events, in a file of that size, and counts the rest. Names survive.

  $ audit() {
  >   lever summary --by-thread --format json "$1" 2>/dev/null | jq -c '.tables.zones[0].count as $kept | [
  >     $kept > 100000, .tables.marks[].name, .tables.threads[0].thread,
  >     $kept + 1 + (.warnings[] | capture("let go of (?<n>[0-9]+)").n | tonumber)]'
  >   test "$(stat -c %s "$1")" -le $((1024 * 1024 + 1024))
  > }
  $ record --keep-last 1M -- scenario numbered 2000000 2>/dev/null; audit trace.lever
  [true,"newest","named long ago",2000003]
  $ LEVER_KEEP_LAST=1MiB LEVER_OUTPUT=t.lever scenario numbered 2000000 crash; audit t.lever
  [true,"newest","named long ago",2000003]

A run that fits loses nothing.

  $ record --keep-last 1M -- scenario numbered 1000; counts trace.lever
  step,1000,0
  whole run,1,0

  $ LEVER_KEEP_LAST=lots LEVER_OUTPUT=t.lever scenario steps 1
  lever: LEVER_KEEP_LAST=lots is not a size from 64K to 16G, such as 100M; keeping everything

Idle threads, each with a buffer, do not squeeze a busy one's history out.

  $ record --keep-last 1M -- scenario among-idlers 1000000 2>/dev/null
  $ test "$(columns 2 trace.lever 2>/dev/null)" -gt 50000
