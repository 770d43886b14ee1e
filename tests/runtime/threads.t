  $ . "$TESTDIR/../env.sh"

Busy threads lose nothing, with a recorder and without.

  $ record -- scenario four-threads 300000
  $ LEVER_OUTPUT=alone.lever scenario four-threads 300000
  $ counts --by-thread trace.lever alone.lever | uniq -c | xargs
  8 step,300000,0

Nor do more threads at once than there are large buffers.

  $ record -- scenario crowd 200
  $ counts trace.lever
  meet,200,0
  step,1000000,0

Thousands of short-lived threads are each a thread of their own, with the zones of their
destructors, and cost the file little.

  $ LEVER_OUTPUT=brief.lever scenario brief-threads 3000 > /dev/null
  $ counts --by-thread brief.lever | sort | uniq -c | xargs
  3000 brief,1,0 3000 destructor,1,0
  $ lever summary brief.lever | head -n 1
  6,000 zones on 3,000 threads over * (glob)
  $ test "$(stat -c %s brief.lever)" -lt 600000

Sessions may begin and end while other threads record, and leave nothing mapped.

  $ mkdir race && cd race && scenario racing-sessions 30
  $ counts --filter session . 2>../warnings
  session,30,0
  $ grep -v 'whose beginning is not in the trace' ../warnings
  [1]
  $ cd ..

The newest events can be kept by several threads at once.

  $ record --keep-last 256K -- scenario four-threads 300000 2>&1 | sed 's/[0-9]\+/N/g'
  lever: warning: trace.lever: --keep-last let go of N older events* (glob)
