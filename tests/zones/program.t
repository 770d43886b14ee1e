  $ . "$TESTDIR/../env.sh"

profile FILE START PARSE RENDER SLEEP writes a run that begins at START seconds, spends those milliseconds in
two functions, and then sleeps.

  $ profile() { mkdir -p "$(dirname "$1")"; jq -n --argjson start "$2" --argjson parse "$3" --argjson render "$4" --argjson sleep "$5" '
  >   def meta(name; args): {ph: "M", name: name, pid: 1, tid: 1, args: args};
  >   def frame(id; caller; name): meta("lever_stack"; {id: id, caller: caller, function: name, module: "/bin/app", flags: 1});
  >   def at(name; ms; args): {ph: "P", name: name, pid: 1, tid: 1, ts: ($start * 1e6 + ms * 1e3), args: (args + {track: 1})};
  >   ($parse + $render) as $cpu | [
  >     meta("lever_run"; {recorded: 63, start_ns: ($start * 1e9), wall_ns: (($cpu + $sleep) * 1e6), cpu_ns: ($cpu * 1e6)}),
  >     meta("lever_track"; {id: 1, name: "main"}), frame(1; 0; "main"), frame(2; 1; "parse"), frame(3; 1; "render"), frame(4; 1; "flush"),
  >     (range($cpu) | at("samples"; . + 1; {dur_ns: 1e6, stack: (if . < $parse then 2 else 3 end)})),
  >     at("waits"; $cpu + $sleep; {dur_ns: ($sleep * 1e6), stack: 4, kind: "sleep"})]' > "$1"; }
  $ for i in 0 1 2 3 4; do
  >   profile base/$i.json $((2 * i)) $((98 + i)) 200 10
  >   profile slow/$i.json $((2 * i + 1)) $((368 + i)) 200 10
  >   profile sleepy/$i.json $((2 * i + 1)) $((98 + i)) 200 $((98 + i))
  >   profile later/$i.json $((10 + i)) $((118 + i)) 240 12
  > done
  $ program() { lever diff --format csv --table program "$@" | cut -d, -f1-3,7; }

The whole program comes first, and then what explains it. A caller follows the function that changed.

  $ lever diff base slow
  The program got slower: wall time +87.1%, CPU time +90.0%.
  2 worse among 3 functions and 1 wait.
  Noise is measured between runs (5 baseline, 5 current, in turn); times are per run.
  Intervals are 95%. A change has all of its interval beyond 5%.
  
  verdict  time   change      by  interval          baseline  current
  worse    wall  +270 ms  +87.1%  +85.7% to +88.5%    310 ms   580 ms
  worse    cpu   +270 ms  +90.0%  +88.5% to +91.5%    300 ms   570 ms
  
  verdict  kind      name    change      by  interval         baseline  current  in self
  worse    function  parse  +270 ms   +270%  +235% to +305%     100 ms   370 ms  +270 ms
  worse    function  main   +270 ms  +90.0%  +72.0% to +108%    300 ms   570 ms     0 ns
  $ lever diff base slow --format json | jq -c '.tables | keys_unsorted'
  ["program","changes"]

The gate obeys the program's verdict, on either time.

  $ lever diff base slow --fail-over 50 > /dev/null
  lever: worse by more than 50%: wall time (+87.1%) and 1 more
  [1]
  $ lever diff base slow --fail-over 95 > /dev/null
  $ lever diff slow base --fail-over 5 | head -n 1
  The program got faster: wall time -46.6%, CPU time -47.4%.
  $ lever diff base sleepy --fail-over 10 --format csv | cut -d, -f1,6,16,17
  lever: worse by more than 10%: wall time (+29.0%)
  name,verdict,kind,wait
  flush,worse,wait,sleep
  main,noise,function,
  parse,noise,function,
  render,noise,function,
  $ program base sleepy
  name,baseline_ns,current_ns,verdict
  wall,310000000,400000000,worse
  cpu,300000000,300000000,noise

With a filter, only the names that it keeps count.

  $ lever diff base slow --fail-over 95 --filter parse > /dev/null
  lever: worse by more than 95%: parse (+270%)
  [1]
  $ lever diff base slow --fail-over 50 --filter render > /dev/null
  lever: warning: wall time (+87.1%) is over --fail-over, but only the names that the filters keep count
  lever: warning: CPU time (+90.0%) is over --fail-over, but only the names that the filters keep count

One stray run does not hide sides that do not overlap. Where they do, the gate still does not pass runs that are far over it.

  $ for i in 0 1 2 3 4; do
  >   profile stray/$i.json $((10 + i)) $((i ? 368 + i : 2200)) 200 10
  >   profile mixed/$i.json $((10 + i)) $((i % 2 ? 90 : 700)) 200 10
  > done
  $ program base stray | cut -d, -f1,4
  name,verdict
  wall,worse
  cpu,worse
  $ lever diff base mixed --fail-over 10 2>&1 >/dev/null | tail -n 1
  lever: --fail-over cannot vouch for noisy runs that are so far over it

Everything is a fifth slower in these runs, which all came after the baseline's. That may be the machine, and the
advice fits the runs that were given. The same runs, taken in turn, do show a change.

  $ lever diff base later --fail-over 10 | sed -n '1p;/^To see/p'
  lever: warning: wall time (+20.0%) is over --fail-over, but that may be noise; record the sides in turn, not one after the other, or use 'lever compare'
  lever: warning: CPU time (+20.0%) is over --fail-over, but that may be noise; record the sides in turn, not one after the other, or use 'lever compare'
  No verdict on the program: noise could hide up to 58% in wall time or 58% in CPU time.
  To see smaller changes, record the sides in turn, not one after the other, or use 'lever compare'.
  $ for i in 0 1 2 3 4; do profile between/$i.json $((2 * i + 1)) $((118 + i)) 240 12; done
  $ program base between
  name,baseline_ns,current_ns,verdict
  wall,310000000,372000000,worse
  cpu,300000000,360000000,worse

One run a side bears no verdict on a change of 90%, but does on one of 200%, or on parse's 270%.

  $ lever diff base/0.json slow/0.json | sed -n '1,2p;/^To see/p'
  No verdict on the program: noise could hide up to 337% in wall time or 284% in CPU time.
  1 worse among 3 functions and 1 wait.
  To see smaller changes, record five runs a side in turn, or use 'lever compare'.
  $ profile awful.json 1 700 200 10; program base/0.json awful.json
  name,baseline_ns,current_ns,verdict
  wall,308000000,910000000,worse
  cpu,298000000,900000000,worse

The call paths are compared too. A frame is as wide as on the side where it takes longer.

  $ lever diff base slow --tree --format csv | cut -d, -f1-5,11-13
  name,kind,verdict,baseline_ns,current_ns,width_ns,depth,parent
  main,function,worse,300000000,570000000,570000000,0,
  parse,function,worse,100000000,370000000,370000000,1,0
  render,function,noise,200000000,200000000,200000000,1,0
  main,wait,noise,10000000,10000000,10000000,0,
  flush,wait,noise,10000000,10000000,10000000,1,3

A time range has its own wall time, and the CPU time of its samples. Chosen threads have no wall time.

  $ program base slow --until 100ms
  name,baseline_ns,current_ns,verdict
  wall,100000000,100000000,noise
  cpu,100000000,100000000,noise
  $ program base slow --thread main
  name,baseline_ns,current_ns,verdict
  wall,,,unknown
  cpu,300000000,570000000,worse

A recording knows its command's times and status, with no samples too. One that failed may only seem fast.

  $ record -o good.lever -- two_versions 1 1 0; record -o bad.lever -- sh -c 'two_versions 1 1 0; exit 3'
  [3]
  $ lever diff good.lever good.lever --format json | jq -c '.tables.program[] | [.name, .baseline_ns >= 10e6, .verdict]'
  ["wall",true,"noise"]
  ["cpu",true,"noise"]
  $ lever diff good.lever bad.lever --fail-over 100000 2>&1 | grep status
  lever: warning: a baseline run ended with status 0, and a current one with 3
  lever: --fail-over cannot vouch for runs whose exit statuses differ
