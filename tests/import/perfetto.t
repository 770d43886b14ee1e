  $ . "$TESTDIR/env.sh"

Interned names, a clock of the writer's own, a track that is described late, and one of Chrome's events.
profiles.py has the times. Compressed packets read the same.

  $ for file in events.pftrace deflated.pftrace; do rows zones 'name total_ns self_ns file line' --sort name $file; done | uniq -c
        2 frame,100000,80000,app.c,12 old,7000,7000,-,- receive,10000,10000,-,- send,20000,20000,-,-
  $ rows threads 'name pid tid thread' --by-thread --sort name events.pftrace; rows marks 'name count' events.pftrace
  frame,7,7,main send,7,7,main old,7,8,worker receive,7,8,worker
  got,1

The counter is incremental, with a multiplier. Both threads' times are on one clock, and the flow joins them.

  $ rows counters 'name min last' events.pftrace
  bytes,20,50
  $ lever export events.pftrace --to json -o - | jq -c '.traceEvents[] | select(.name == "frame" or .name == "receive" or .ph == "s" or .ph == "f") | [.ph, .tid, .ts + 0, .args]'
  ["X",7,0,{"size":{"rows":[3]}}]
  ["s",7,10,null]
  ["X",8,40,null]
  ["f",8,40,null]

What cannot be placed is counted.

  $ rows zones 'name count' --filter frame lossy.pftrace
  lever: warning: lossy.pftrace: its writers lost packets in 1 place; record with larger buffers
  lever: warning: lossy.pftrace: left out 1 event whose names, times or tracks were in packets that are missing
  lever: warning: lossy.pftrace: dropped 1 event with no time, or on a clock that no snapshot relates to the trace's
  frame,1
  $ head -c -3 events.pftrace | lever summary - 2>&1 | grep warning
  lever: warning: stdin: cut off within the packet at byte 377; showing the packets before that
  $ { cat events.pftrace; printf '\n\377\377\377\177'; cat /dev/zero; } | lever summary -
  lever: stdin: one packet of more than 64.0 MiB; see 'lever help limits'
  [1]

Scheduling gives each thread's states, whether it is compact or not, and atrace gives zones.

  $ rows states 'pid tid thread running_ns in_line_ns blocked_ns' sched.pftrace; rows zones 'name total_ns' sched.pftrace
  7,8,task8,25000000,15000000,0 7,7,task7,25000000,5000000,20000000
  draw,4000000
  $ lever sql --format csv sched.pftrace 'select tid from waits join tracks on tracks.id = waker'
  tid
  8
  $ lever whatif sched.pftrace
  lever: sched.pftrace: a replay needs to know what threads waited for, and this trace does not say; record with 'lever profile'
  [1]

lever's own export reads back as it was, unfinished zones and all.

  $ record -- sh -c 'scenario everything; scenario crash 200 kill' 2>/dev/null
  [137]
  $ tables() { lever summary --format json "$@" 2>/dev/null | jq -c '.tables | .zones, .counters, .marks'; }
  $ lever export trace.lever -o own.pftrace 2>/dev/null; tables trace.lever > before; tables own.pftrace | diff - before
  $ grep -c '"unfinished":1' before
  1

Its drawing of a profile is never taken for zones.

  $ lever export perf.txt -o drawn.pftrace; rows zones name drawn.pftrace 2>&1 | head -n 1
  lever: warning: drawn.pftrace: left out lever's drawing of a profile, which is only for viewers; read the .lever file, or an export to .json
