`lever whatif` on made-up programs, whose times are in tests/causal/replay/programs.c.

  $ . "$SOURCE/tests/env.sh"
  $ need jq
  $ gains() {
  >     lever whatif t.lever --format json "$@" | jq -r '.tables.curves[] |
  >         [.kind, .target, (.speedup, .gain | if . then . * 100 | round + 0 else "-" end)] | join(" ")'
  > }

A serial program gains just what its target loses. `main` and `parse` only call others, and the time in
the library's `__memcmp` is that of its caller, so there are four fixes.

  $ made_up -o t.lever serial
  1000.0
  $ lever whatif t.lever --top 2 | sed -n '5,21p' | LC_ALL=C cut -c1-38 | sed 's/ *$//'
  1  function compare
     50.0% of samples; linear
     Speedup    Gain  95% interval
        25%   +12.5%  +10.8 to +14.3
        50%   +25.0%  +23.0 to +27.0
        75%   +37.5%  +35.3 to +39.8
        90%   +45.0%  +42.6 to +47.4
  
  2  function render
     30.0% of samples; linear
     Speedup    Gain  95% interval
        25%    +7.5%  +5.8 to +9.2
        50%   +15.0%  +13.2 to +16.8
        75%   +22.5%  +20.5 to +24.5
        90%   +27.0%  +25.0 to +29.0
  
  2 more; --top 0 shows all
  $ lever whatif t.lever --format json | jq -r '.tables.targets[] | [.rank // "-", .kind, .target, .same_as // "-"] | join(" ")'
  1 function compare -
  2 function render -
  3 wait flush -
  4 function tokenize -
  - function main compare
  - function parse compare
  - function flush flush
  $ gains --function parse --speedup 50
  function parse 50 30
  $ gains --function __memcmp --speedup 100
  function __memcmp 100 50
  $ gains --function main --speedup 0
  function main 0 0
  $ lever whatif t.lever --function parse --speedup 50 --format json | jq -c '.tables.curves[] | [.method, .metric]'
  ["replay","wall"]

A function's sleeps are part of its time, and `--wait` takes only those.

  $ gains --wait main --speedup 50
  wait main 50 5

Targets that are named are tried together, each with its own speedup, and then alone. Time that two share is
saved only once.

  $ gains --function compare --speedup 50 --function render --speedup 100
  together compare + render - 55
  function compare 50 25
  function render 100 30
  $ gains --function parse --function compare --speedup 100
  together parse + compare 100 60
  function parse 100 60
  function compare 100 50

At a barrier, the target takes 20 ms a round and its rival 12. So it can gain 40%, and the rival nothing. Once it
is fixed, the rival is the whole critical path.

  $ made_up -o t.lever race
  1000.0
  $ lever whatif t.lever --format json >all.json
  $ jq -r '.tables.targets[] | select(.rank) | [.metric, .rank, .target, .verdict] | join(" ")' all.json
  wall 1 target capped at 40%, from a speedup of about 40%
  wall 2 rival flat
  throughput 1 target capped at 40%, from a speedup of about 40%
  throughput 2 rival flat
  $ jq -r '.tables.path[] | [.function, (.share, .after_share | . * 100 | round)] | join(" ")' all.json
  target 100 0
  rival 0 100
  $ jq -r '.tables.next[] | [.target, (.gain, .gain_together | . * 100 | round)] | join(" ")' all.json
  rival 50 70
  $ jq -r '.tables.runs[] | [.run, (.wall_ns / 1e6 | round)] | join(" ")' all.json
  recorded 1000
  replayed 1000
  after the fix: target, by 90% 600
  $ jq -r '.tables.path_spans | map(select(.end_ns - .start_ns > 1e6) | .tid) | unique | join(" ")' all.json
  101
  $ gains --function target --function rival --speedup 50
  together target + rival 50 50
  function target 50 40
  function rival 50 0
  together target + rival 50 50
  function target 50 40
  function rival 50 0
  $ gains --progress round --function target --speedup 25
  function target 25 25

Two threads each hold a lock for 12 ms of every 20. Without it they take 800 ms.

  $ made_up -o t.lever locked
  968.0
  $ gains --lock table_lock --speedup 100
  lock table_lock 100 17
  $ gains --speedup 50 --top 3
  function target 50 42
  lock table_lock 50 12
  function outside 50 0

A run on one core predicts a run on two, and the other way round.

  $ for program in race pool jobs pipeline; do
  >     one=$(made_up -o one.lever -c 1 $program) two=$(made_up -o two.lever -c 2 $program)
  >     up=$(lever whatif one.lever --cores 2 --format json 2>log | jq '.tables.runs[2].wall_ns / 1e6 | round')
  >     down=$(lever whatif two.lever --cores 1 --format json 2>log | jq '.tables.runs[2].wall_ns / 1e6 | round')
  >     echo "$program: $one ms as $down; $two ms as $up"
  > done
  race: 1600.0 ms as 1600; 1000.0 ms as 1000
  pool: 2000.0 ms as 2000; 1000.0 ms as 1000
  jobs: 2000.1 ms as 2000; 1000.1 ms as 1000
  pipeline: 2400.0 ms as 2400; 1601.0 ms as 1601
  $ cat log
  lever: warning: --cores assumes that the program would start the same threads and share out the same work, and that each core would be as fast as those recorded, whatever they share

Each way of meeting, beside the truth from running the program again with the target shortened. `-k` records only
the calls that block or wake, as the kernel sees them.

  $ compare() {
  >     local before after speedup line="$*:"
  >     before=$(made_up -o t.lever "$@")
  >     for speedup in 90 50; do
  >         after=$(made_up "$@" target=$speedup)
  >         lever whatif t.lever --function target --speedup $speedup --format json >one.json
  >         line="$line $(jq -r --argjson true "$(jq -n "1 - $after / $before")" '.tables.curves[0] |
  >             def points: . * 100 | round + 0;
  >             "\(.gain | points) for \($true | points)\(if $true < .gain_low or $true > .gain_high then " OUTSIDE" else "" end);"' one.json)"
  >     done
  >     echo "$line $(jq -r '.tables.curves[0].doubt // "sure"' one.json)"
  > }
  $ for program in own-barrier fine-race pool semaphore-pool chunks jobs queue:1 pipeline locked futexes watched:1 bystander; do
  >     compare $program
  > done
  own-barrier: 40 for 40; 40 for 40; sure
  fine-race: 29 for 29; 29 for 29; sure
  pool: 45 for 45; 24 for 24; sure
  semaphore-pool: 45 for 45; 24 for 24; sure
  chunks: 45 for 45; 24 for 24; sure
  jobs: 45 for 45; 24 for 24; sure
  queue:1: 38 for 38; 22 for 22; sure
  pipeline: 50 for 50; 36 for 36; sure
  locked: 62 for 62; 42 for 42; sure
  futexes: 40 for 40; 40 for 40; sure
  watched:1: 90 for 90; 50 for 50; sure
  bystander: 90 for 90; 50 for 50; sure
  $ for program in race jobs queue:1 pipeline locked watched:1; do compare -k $program; done
  -k race: 40 for 40; 40 for 40; sure
  -k jobs: 45 for 45; 24 for 24; sure
  -k queue:1: 38 for 38; 22 for 22; sure
  -k pipeline: 50 for 50; 36 for 36; sure
  -k locked: 62 for 62; 42 for 42; sure
  -k watched:1: 90 for 90; 50 for 50; sure

Where the recording cannot settle a rule, the interval holds the truth whichever way it is, and the doubt is named.

  $ for program in unknown-queue:1 unknown-queue:50 watched server event-loop spinning:200 spin-race handover blind; do
  >     compare $program
  > done
  unknown-queue:1: 50 for 49; 50 for 31; how much a queue can hold
  unknown-queue:50: 50 for 50; 50 for 50; how much a queue can hold
  watched: 90 for 90; 50 for 50; a thread may sleep in a loop to wait for another
  server: 54 for 1; 30 for 0; whether the load from outside would keep up
  event-loop: 55 for 57; 49 for 49; the order in which an event loop serves its connections
  spinning:200: 80 for 80; 50 for 50; threads that spin
  spin-race: 40 for 40; 40 for 40; threads that spin
  handover: 8 for 8; 8 for 8; meetings that did not block were not seen
  blind: 0 for 0; 0 for 0; waits with no known waker
  $ for program in own-barrier pool chunks futexes; do compare -k $program; done
  -k own-barrier: 40 for 40; 40 for 40; meetings that did not block were not seen
  -k pool: 0 for 45; 0 for 24; whether threads share out their work unseen
  -k chunks: 45 for 45; 25 for 24; whether threads share out their work unseen
  -k futexes: 40 for 40; 40 for 40; sure

Two threads take two locks in opposite orders. Halving the target would deadlock them, so the replay tries both keeping
their order and letting one in.

  $ made_up -o t.lever inversion >/dev/null
  $ lever whatif t.lever --function target --speedup 50 --format json | jq -r '.tables.curves[].doubt'
  the order in which locks are taken

A wait that has no waker, and ends as its thread is joined, was ended by the joiner.

  $ made_up -o t.lever dismissed >/dev/null
  $ gains --function target --speedup 50
  function target 50 50

A thread that spins all the time, in a call that was not traced, may be waiting for anything.

  $ made_up -o t.lever spinning:990 >/dev/null
  $ gains --function target
  lever: warning: no gains are given: a thread spent 99% of the run spinning, and nothing says what for; 'lever causal run' measures them instead

A recording that was cut off is measured by its progress point, up to where the first thread runs out of work.

  $ made_up -o t.lever -u 500 race >/dev/null
  $ lever whatif t.lever --function target --speedup 50 --format json | jq -c '.tables.curves[] | [.progress, .metric, (.gain * 100 | round)]'
  ["round","throughput",40]

What cannot be answered is refused, with the reason.

  $ lever whatif t.lever --function nothing
  lever: --function: t.lever has no time in 'nothing'; 'lever summary' lists those it has
  [1]
  $ lever whatif t.lever --lock nothing
  lever: --lock: t.lever has no lock 'nothing'; 'lever summary' lists those it has
  [1]
  $ lever whatif t.lever --wait target
  lever: --wait: t.lever has no wait for a timer, a device or another program at 'target'; 'lever summary' lists those it has
  [1]
  $ lever whatif t.lever --line program.c
  lever: --line: 'program.c' is not FILE:LINE
  [2]
  $ lever whatif t.lever --progress nothing
  lever: --progress: t.lever has no progress point or zone named 'nothing' that is passed several times
  [1]
  $ lever whatif t.lever --speedup 101
  lever: --speedup: '101' is not a percentage from 0 to 100
  [2]
  $ lever whatif t.lever --function target --speedup 1 --speedup 2
  lever: --speedup: give it once, or once for each target
  [2]
  $ lever whatif t.lever --cores 0
  lever: --cores: a program needs at least one
  [2]
  $ echo '[{"ph":"X","pid":1,"tid":1,"name":"a","ts":0,"dur":1}]' >zones.json
  $ lever whatif zones.json
  lever: zones.json: a replay needs samples and waits, and this has no samples; record with 'lever profile'
  [1]
