  $ . "$TESTDIR/../env.sh"

Every kind of event, and how zones nest.

  $ record -- scenario everything
  $ tree trace.lever
  consume x2
  outer x1
  | same scope x1
  | | by call x1
  | | item 0 x2
  | | item 1 x2
  | | produce x1
  | | recurse x1
  | | | recurse x1
  | | | | recurse x1
  $ lever summary --format csv --table counters trace.lever
  name,count,min,mean,max,last
  queue,4,0,2.25,4.5,4.5
  by call,1,-2,-2,-2,-2
  $ lever summary --format csv --table marks trace.lever
  name,count
  by call,1
  sent,1

Each zone knows its source line, even one whose name is made at run time.

  $ columns 11,12 --filter 'item 0' trace.lever > place
  $ sed -n "$(cut -d, -f2 place)p" "$(cut -d, -f1 place)" | tr -d '\t'
  LEVER_ZONE_DYNAMIC(name);

One beginning of a flow with two ends makes two arrows, and threads have their names.

  $ lever export trace.lever -o trace.json
  $ jq -c '[.traceEvents[] | select(.cat == "flow")] | group_by(.id) | map(map(.ph) | sort)' trace.json
  [["f","s"],["f","s"]]
  $ lever summary --by-thread --filter consume --format json trace.lever |
  > jq -c '.tables.threads | [map(.thread), (map(.tid) | unique | length)]'
  [["consumer","consumer"],2]

In C++, overloads differ, exceptions unwind, and static objects are recorded from first to last.

  $ record -- classes
  $ tree trace.lever
  app::Global::Global() x1
  app::Global::~Global() x1
  main x1
  | catcher x1
  | thrower x1
  | | thrower 2 x1
  | void app::overloaded(double) x1
  | void app::overloaded(int) x1

Constructors and destructors work with either library, even before lever's own.

  $ for program in scenario scenario_static; do
  >   rm -f out.lever; STATIC_ZONES=1 LEVER_OUTPUT=out.lever $program steps 1 && counts out.lever | xargs
  > done
  constructor,1,0 destructor,1,0 step,1,0
  constructor,1,0 destructor,1,0 step,1,0

A timer prints to stderr, once, and needs no recording.

  $ scenario timers 2>&1 >/dev/null
  early\?: \d+\.\d{3} m?s (re)
  whole: \d+\.\d{3} m?s (re)

With nothing recording, nothing is written or said.

  $ mkdir off && (cd off && scenario everything && ls -A)

Mistakes are counted, and harm no other zone.

  $ record -- scenario misuse
  lever: warning: trace.lever: ignored 4 zone ends with no open zone to match; zones must nest, and end on the thread that began them
  $ tree trace.lever 2>/dev/null
  bystander x1
  catcher x1
  | jumped over x1 (1 unfinished)
  intact x1
  | inner x1
  | | crossing x1 (1 unfinished)
  | step x1
  left open x1 (1 unfinished)
  migrant x1
  step x1

  $ record -- scenario long-name
  lever: warning: trace.lever: shortened 100 overlong names
  $ lever summary --format json trace.lever 2>/dev/null | jq -c '.tables.zones[] | [(.name | length), .count]'
  [4096,100]

errno is left alone, also when buffers are written.

  $ LEVER_OUTPUT=out.lever scenario keeps-errno 100000

A zone lasts as long as CLOCK_MONOTONIC says, on either clock, with no tidy ending to help. The
program brackets the zone from inside and outside; 5 us are allowed for reading the clocks.

  $ for clock in counter monotonic; do for ms in 0 40 400; do
  >   read -r least most <<< "$(LEVER_CLOCK=$clock LEVER_OUTPUT=out.lever scenario bracketed $ms)"
  >   ns=$(columns 3 --filter sleep out.lever)
  >   ((ns > 0 && most > 0 && ns > least - 5000 && ns < most + 5000)) || echo "$clock: $ns is not within $least..$most"
  > done; done
