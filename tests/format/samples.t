  $ . "$SOURCE/tests/env.sh"; cd "$TESTDIR/../data"

Stored samples of each format version must read the same for ever. Never record them again.

Version 1, tidied by `lever record --functions`:

  $ lever summary --format csv --sort name v1-closed.lever | cut -d, -f1-9,11,12
  name,count,total_ns,self_ns,min_ns,p50_ns,p99_ns,max_ns,unfinished,file,line
  consume,1,371636,371636,371636,371636,371636,371636,0,sample.c,6
  long nap,3,555372159,555372159,5097878,250116630,300157651,300157651,0,sample.c,7
  main,1,557088901,10468,557088901,557088901,557088901,557088901,0,./sample.c,9
  nap,5,555661260,46627,82104,5098368,300173901,300173901,0,./sample.c,7
  never ended,1,932,932,932,932,932,932,1,sample.c,21
  outer,1,557078433,1492853,557078433,557078433,557078433,557078433,0,sample.c,11
  quick,20,5492,5492,30,31,4789,4789,0,sample.c,12
  short nap,2,242474,242474,78627,78627,163847,163847,0,sample.c,7
  worker,1,382256,10620,382256,382256,382256,382256,0,./sample.c,6
  $ for table in counters marks; do lever summary --format csv --table $table v1-closed.lever; done
  name,count,min,mean,max,last
  depth,20,0,4.75,9.5,9.5
  name,count
  sent,1
  $ lever export v1-closed.lever --to json -o - | grep -e '"flow"' -e '"worker"'
  {"ph":"s","pid":14865,"tid":14865,"ts":19.937,"name":"flow","cat":"flow","id":1},
  {"ph":"M","pid":14865,"tid":14867,"name":"thread_name","args":{"name":"worker"}},
  {"ph":"M","pid":14865,"tid":14867,"name":"lever_source","args":{"zone":"worker","file":"./sample.c","line":6}},
  {"ph":"X","pid":14865,"tid":14867,"ts":209.401,"name":"worker","dur":382.256},
  {"ph":"f","pid":14865,"tid":14867,"ts":219.410,"name":"flow","cat":"flow","id":1,"bp":"e"},

Version 1, as a killed program left it, with its events still in their slots:

  $ lever summary --format csv --sort name v1-killed.lever | cut -d, -f1-9,11,12
  name,count,total_ns,self_ns,min_ns,p50_ns,p99_ns,max_ns,unfinished,file,line
  consume,1,380382,380382,380382,380382,380382,380382,0,sample.c,6
  long nap,3,555390668,555390668,5101816,250140534,300148318,300148318,0,sample.c,7
  outer,1,556338432,745823,556338432,556338432,556338432,556338432,1,sample.c,11
  quick,20,7707,7707,50,60,6502,6502,0,sample.c,12
  short nap,2,277720,277720,83486,83486,194234,194234,0,sample.c,7

Version 1, with what agents add: labels, fields, spans on lanes, and notes:

  $ lever gpu --format csv v1-agents.lever 2>/dev/null | cut -d, -f1-4
  kind,count,bytes,total_ns
  alloc,7,458801,452488
  h2d,27,458832,43342
  kernel,2,0,34064
  d2h,3,196608,14606
  d2d,0,0,0
  memset,0,0,0
  free,7,458801,106469
  api,34,0,8310370
  $ lever gpu --format csv --table findings v1-agents.lever 2>/dev/null | cut -d, -f1-6
  kind,file,line,count,bytes,saving_ns
  unused_upload,/src/openacc.c,109,1,65536,8055
  unchanged_download,/src/openacc.c,112,1,65536,5942
  unused_upload,/src/openacc.c,121,1,65536,5270
  tiny_copies,/src/openacc.c,117,20,0,795
  $ lever summary v1-agents.lever 2>&1 >/dev/null
  lever: warning: v1-agents.lever: an OpenACC region ran on the host and moved nothing, as its if clause was false
