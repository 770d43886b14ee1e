The answers about a made-up profile, which can be checked by hand against service.jq.

  $ . "$TESTDIR/env.sh"
  $ made_up_service
  $ lever summary service.json
  100 ms of wall time and 120 ms of CPU time, on 3 threads; 120 samples
  The threads' time: 40% running, 3.3% in line for a core, 57% blocked (join 33%, sleep 13%, lock 10%)
  
  function  share                self    total  in         source
  parse     75.0% ########    90.0 ms   120 ms  service    service.c:1
  memcpy    25.0% ###         30.0 ms  30.0 ms  libc.so.6
  worker     0.0%                0 ns   120 ms  service    service.c:12
  
  line         share                self  with libraries  function
  service.c:2  75.0% ########    90.0 ms         90.0 ms  parse
  service.c:3  25.0% ###            0 ns         30.0 ms  parse
  
  library    share                self    total
  service    75.0% ########    90.0 ms   120 ms
  libc.so.6  25.0% ###         30.0 ms  30.0 ms
  
  wait   in        total  count      max  for         ended by  holding     others lost  source
  join   main     100 ms      1   100 ms              worker                             service.c:15
  sleep  refill  40.0 ms      1  40.0 ms                        cache_lock      30.0 ms  service.c:6
  lock   lookup  30.0 ms      1  30.0 ms  cache_lock  lookup                             service.c:8
  
  lock         waited  taken  contended  holder  source
  cache_lock  30.0 ms      9          1  lookup  service.c:8
  
  thread      life  running  in line  blocked  sampled
  a (8)     100 ms  60.0 ms     0 ns  40.0 ms  60.0 ms
  b (9)     100 ms  60.0 ms  10.0 ms  30.0 ms  60.0 ms
  main (7)  100 ms     0 ns     0 ns   100 ms     0 ns
  $ csv() { lever summary service.json --format csv "$@"; }

parse() recurses in 30 samples, and counts once in each. It answers for the memcpy() that it calls.

  $ csv | cut -d, -f1-7
  name,module,self_ns,total_ns,self_samples,total_samples,own_ns
  parse,/bin/service,90000000,120000000,90,120,120000000
  memcpy,/lib/libc.so.6,30000000,30000000,30,30,0
  worker,/bin/service,0,120000000,0,120,0
  $ csv --table lines
  file,line,function,self_ns,samples,own_ns,share
  service.c,2,parse,90000000,90,90000000,0.75
  service.c,3,parse,0,0,30000000,0.25

b is blocked from 30 to 60 ms, all of it while a sleeps. For 10 ms more it is in line for a core.

  $ csv --table waits
  kind,function,count,total_ns,max_ns,object,waker,holding,others_lost_ns,file,line
  join,main,1,100000000,100000000,,worker,,,service.c,15
  sleep,refill,1,40000000,40000000,,,cache_lock,30000000,service.c,6
  lock,lookup,1,30000000,30000000,cache_lock,lookup,,,service.c,8
  $ csv --table locks
  name,count,contended,wait_ns,held_ns,holder,file,line
  cache_lock,9,1,30000000,,lookup,service.c,8

A range cuts waits short, and each thread's states still add up to its life.

  $ csv --table states --from 50ms --until 65ms
  pid,tid,thread,life_ns,running_ns,in_line_ns,blocked_ns,sampled_ns
  7,8,a,15000000,5000000,0,10000000,4000000
  7,7,main,15000000,0,0,15000000,0
  7,9,b,15000000,0,5000000,10000000,0
  $ csv --table functions --thread '^b$' --filter 'parse|memcpy' | cut -d, -f1,3,4
  name,self_ns,total_ns
  parse,30000000,60000000
  memcpy,30000000,30000000

Callers are listed at the lines of their calls.

  $ lever summary service.json --callers memcpy
  function      share             samples    total  source
  memcpy        25.0% ###              30  30.0 ms
    parse       25.0% ###              30  30.0 ms  service.c:3
      parse     25.0% ###              30  30.0 ms  service.c:4
        worker  25.0% ###              30  30.0 ms  service.c:13
  $ csv --callers refill
  name,count,total_ns,self_ns,share,file,line,depth,parent
  refill,1,40000000,0,0.23529411764705882,service.c,6,0,
  lookup,1,40000000,0,0.23529411764705882,service.c,9,1,0
  worker,1,40000000,40000000,0.23529411764705882,service.c,13,2,1
  $ lever summary service.json --source parse
  parse takes 120 ms, 90.0 ms of it by itself (service.c)
  
  share                self    total  line  source
                                         1  void parse(int depth) {
  75.0% ########    90.0 ms  90.0 ms     2    scan();
  25.0% ###            0 ns  30.0 ms     3    memcpy(to, from, size);
  25.0% ###            0 ns  30.0 ms     4    if (depth) parse(0);
  $ csv --tree | cut -d, -f1-4,8
  name,count,total_ns,self_ns,depth
  worker,120,120000000,0,0
  parse,120,120000000,90000000,1
  parse,30,30000000,0,2
  memcpy,30,30000000,30000000,3
  $ csv --by-thread | cut -d, -f1-4,10
  name,count,total_ns,self_ns,thread
  parse,60,60000000,60000000,a
  worker,60,60000000,0,a
  memcpy,30,30000000,30000000,b
  parse,60,60000000,30000000,b
  worker,60,60000000,0,b
  $ lever summary service.json --callers nothing
  lever: no recorded stack has a function named 'nothing'; 'lever summary --filter' searches their names
  [1]
  $ lever summary service.json --callers parse --tree
  lever: --callers does not go with --tree
  [2]

Exports keep it all.

  $ lever export service.json --to folded -o -
  worker;parse 90000000
  worker;parse;parse;memcpy 30000000
  $ lever export service.json -o again.json
  $ diff <(lever summary --format json service.json) <(lever summary --format json again.json)
  $ jq -r '.traceEvents[] | select(.cat == "lever.drawing" and .ph != "M" and .ph != "E") |
  >   "\(.tid % 8) \(.ts / 1000) \(.ph) \(.name) \(.args // "")"' again.json | sort -s -k1,1n -k2,2n
  0 0 B running 
  0 0 B blocked: join {"in":"main","ended by":"worker"}
  0 100 B running 
  0 100 f wake 
  2 0 B running 
  2 20 B blocked: sleep {"in":"refill","holding":"cache_lock"}
  2 60 B running 
  2 60 s wake 
  2 99.999999 s wake 
  3 0 B worker 
  3 0 B parse 
  3 60 B worker 
  3 60 B parse 
  4 0 B running 
  4 30 B blocked: lock {"in":"lookup","for":"cache_lock","ended by":"lookup"}
  4 60 B in line for a core 
  4 70 B running 
  4 70 f wake 
  5 0 B worker 
  5 0 B parse 
  5 0 B parse 
  5 0 B memcpy 
  5 70 B worker 
  5 70 B parse 
  $ lever export service.json -o service.pftrace; grep -aoc -e 'blocked: sleep' service.pftrace
  1
  $ lever sql service.json --format csv "select t.name, w.kind, w.start_ns, w.dur_ns, function, waker
  >   from waits w join tracks t on t.id = track join frames f on f.stack = w.stack and depth = 1 order by 1"
  name,kind,start_ns,dur_ns,function,waker
  a,sleep,20000000,40000000,refill,
  b,lock,30000000,40000000,lookup,2
  main,join,0,100000000,main,2

Read back, it is still known to be luck: one sample in three is no gain.

  $ only() { jq --argjson last $1 'map(select(.name != "samples" or (.args.track == 2 and .ts <= $last)))' service.json; }
  $ only 3000 > three.json; only 2000 > two.json
  $ lever diff three.json two.json --format csv --table changes | cut -d, -f1,6
  name,verdict
  parse,noise
  worker,noise
  lookup,noise
  refill,noise

With zones, the trace tells what their slowest calls did.

  $ made_up_service --arg zones yes
  $ lever summary service.json --slowest request
  The slowest 1 of the 4 calls of request took 50.0 ms each, and a typical one 5.00 ms. Times are per call.
  
  what   in      of the gap                 more  slowest  typical  seen  source
  sleep  refill       88.9% #########   +40.0 ms  40.0 ms     0 ns     1  service.c:6
  cpu    parse        11.1% #           +5.00 ms  10.0 ms  5.00 ms    10  service.c:2
  $ lever summary service.json --tree --format json | jq -c '.tables | keys'
  ["allocation_tree","counters","functions","libraries","lines","locks","marks","program","sample_tree","states","tree","wait_tree","waits","zones"]
  $ lever summary service.json --slowest parse
  lever: no trace has two whole calls of a zone named 'parse'; 'lever summary' lists the zones
  [1]
