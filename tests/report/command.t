  $ . "$TESTDIR/../compile/builds.sh"; . "$TESTDIR/env.sh"; export LC_ALL=C

The first screen is there without JavaScript too. Made-up times: of 100 us, "parse" has 70 in two calls.

  $ printf 'int a;\n\tparse(); // secret\nint b;\n' > app.c; touch -d '1 hour ago' app.c
  $ trace() { events | jq '[{ph: "M", name: "lever_source", args: {zone: "parse", file: "'"${1:-app.c}"'", line: 2}}] + .'; }
  $ printf 'main|0|100\nparse|10|30\nparse|50|40\n' | trace > a.json
  $ lever report a.json
  lever: quoted 1 source file, which --no-source would leave out:
  lever:   app.c
  lever: wrote report.html (* KiB) (glob)
  $ answers
  cost | 70% of zone time | parse takes 70.0 us by itself, over 2 calls. | app.c:2
  cost | 30% of zone time | main takes 30.0 us by itself, in one call.
  $ grep -m1 '^<li>' report.html
  <li><code>parse</code> takes 70.0 us by itself, over 2 calls.</li>
  $ grep -o "default-src[^;]*" report.html
  default-src 'none'

Each table names the command that prints it. Options that choose a part of the trace reach them all.

  $ report a.json --from 45us --top 1
  $ part report | jq -r '.sections[].tables[] | select(.name | test("zones|tree")) | .command'
  lever summary --from=45us --top=1 a.json --table=zones
  lever summary --tree --from=45us --top=1 a.json --table=tree
  $ part trace/zones.csv | cmp - <(lever summary --from=45us --top=1 a.json --format csv)
  $ part trace/index | jq .slices
  2

A histogram's bins hold every call, past the 128 that are kept one by one too.

  $ seq 1000 | awk '{ print "z|" $1 * 2000 "|" $1 }' | events > many.json; report many.json
  $ part trace/histograms.csv | awk -F, 'NR > 1 { bins++; sum += $5; wrong += $5 != int($4 / 1000) - int(($3 - 1) / 1000) }
  >   END { print bins, sum, wrong }'
  29 1000 0

Source is quoted, unless --no-source says not to. A file that has moved can be found. One that is not
named as source is never read, whatever a trace says; nor through a link.

  $ quoted() { report "$@" && part report | jq -c '.sections[].excerpts[] | [.newer, .lines[]]'; }
  $ quoted a.json
  [false,"int a;","\tparse(); // secret","int b;"]
  $ quoted a.json --no-source
  $ mkdir -p moved/src; cp app.c moved/src/; touch -d '1 hour' moved/src/app.c
  $ echo 'parse|0|1' | trace /ci/job/src/app.c > ci.json; quoted ci.json; quoted ci.json --source-dir moved
  [true,"int a;","\tparse(); // secret","int b;"]
  $ cp app.c notes.txt; ln -s notes.txt link.c
  $ for file in notes.txt link.c; do echo 'parse|0|1' | trace $file | quoted -; done

A causal profile has a line's text in itself. That is shown if the file no longer agrees, and
--no-source takes it out of every part. `curve` takes a target and its gains at 25, 50 and 75%.

  $ curve() {
  >   printf "startup\ttime=1\n"
  >   awk -v name="$1" -v gains="$2" -v run=$RANDOM 'BEGIN {
  >     split(gains, gain, " ")
  >     for (n = 1; n <= 37; n++) {
  >       i = n % 2 ? 0 : n / 2 % 3 + 1
  >       printf "experiment\tselected=%s\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=%d\tnumber=%d\tcpu=20000000\tunseen=0\tpoints=1\n",
  >         name, i / 4, 4e7 * (1 - gain[i] / 100 + 0.004 * sin(n * n)), run, n
  >       print "throughput-point\tname=p\tdelta=40"
  >     }
  >     print "runtime\ttime=2000000000\tcount=1000\tcpu=1000000000\tundisturbed=1000000000"
  >     print "samples\tlocation=" name "\tcount=400\tcpu=1000000000\tundisturbed=500000000\ttext=parse(); // secret"
  >   }'
  > }
  $ { curve app.c:2 '15 30 45'; curve app.c:1 '0 0 0'; curve b.c:2 '20 25 25'; curve c.c:4 '-5 -10 -20'; } > profile.coz
  $ quoted profile.coz | head -n 3
  [false,"int a;","\tparse(); // secret","int b;"]
  [false,"parse(); // secret"]
  [false,"parse(); // secret"]
  $ secrets() { for id in $(grep -o 'gzip" id="[^"]*' report.html | cut -d'"' -f3); do part $id; done | cat - report.html | grep -c secret; }
  $ report profile.coz a.json; secrets; report profile.coz a.json --no-source; secrets
  5
  0
  [1]

What was measured to gain comes before what is only hot.

  $ answers | sed 's/\xe2\x80[\x9c\x9d]/"/g'
  gain | 30% to gain | Halving the time of line app.c:2 would cut the time per "p" by 27% to 33%. | app.c:2
  gain | 25% to gain | Halving the time of line b.c:2 would cut the time per "p" by 22% to 28%. It can gain 25% at most. | b.c:2
  cost | 100% of samples | Look for contention: speeding up line c.c:4 makes "p" slower. | c.c:4
  cost | 70% of zone time | parse takes 70.0 us by itself, over 2 calls. | app.c:2
  neutral | 100% of samples | Leave line app.c:1 alone. It is hot, but speeding it up gains "p" nothing. | app.c:1

Inputs are told apart by content: in a folder, compressed, or through a pipe.

  $ kinds() { report "$@" && part report | jq -r '[.sections[] | "\(.id): \(.subject)"] | join("; ")'; }
  $ mkdir both; gzip < profile.coz > both/p.coz.gz; cp a.json both/
  $ kinds both 2>/dev/null; kinds - < profile.coz; gzip < a.json | kinds -
  causal: both/p.coz.gz; trace: both
  causal: stdin
  trace: stdin
  $ kinds <(cat profile.coz) <(cat a.json) | tr -d 0-9
  causal: /dev/fd/; trace: /dev/fd/
  $ printf 'Source|0|40000|big.h\nExecuteCompiler|0|100000\n' | clang_trace build/a.json
  $ kinds build 2>/dev/null; answers; kinds build/a.json; kinds build --as trace
  build: build
  gain | 30.0 ms of wall time | Splitting a in two would let the build end about that much sooner.
  cost | 100 ms of compile time | The slowest source to compile is a.
  cost | 40.0 ms of compile time | The costliest header is big.h, over 1 translation unit.
  trace: build/a.json
  trace: build

Each input is read once. So a pipe needs no copy, although several analyses and a comparison use it.

  $ cat many.json | env TMPDIR=/nowhere lever report <(cat a.json) <(cat profile.coz) --baseline - -o - > report.html
  lever: quoted 3 source files, which --no-source would leave out:
  lever:   app.c, b.c, c.c
  $ part report | jq -c '[.sections[].tables[].command] | unique'
  [""]
  $ part report | jq -r '[.sections[] | "\(.id): \(.subject)"] | join("; ")' | tr -d 0-9
  changes: /dev/fd/ against stdin; causal: /dev/fd/; trace: /dev/fd/
  $ part trace/tree.csv | cmp - <(lever summary --tree a.json --format csv)

A comparison blames the zone that changed, and not those around it.

  $ runs() { mkdir $1; for i in 1 2 3; do printf "main|0|$((900 + $2 + i))\nparse|0|$(($2 + i))\nsend|1500|$(($3 + i))\n" | trace > $1/$i.json; done; }
  $ runs before 100 300; runs after 400 200
  $ report after --baseline before; answers | grep -v ^cost
  worse | +294% worse | parse got slower, from 102 us to 402 us per run. | app.c:2
  better | -33.1% better | send got faster, from 302 us to 202 us per run.
  $ report before --baseline before; answers | grep -v ^cost
  neutral |   | The program shows no change: no difference larger than 0.6% in wall time.
  neutral |   | No change beyond noise among 3 zone names.

The report calls the analyses itself, so check that the command line beside each table does print it.
Without --top, savings are left out: people get the best few of each kind, and a CSV has all.

  $ same_tables a.json many.json profile.coz build
  $ same_tables after --baseline before --threshold 40 --until 1600us --thread . --top 2 build --repo-root .
  $ printf 'Source|0|40000|big.h\nSource|40000|50000|new.h\nExecuteCompiler|0|150000\n' | clang_trace 'new build/a.json'
  $ same_tables 'new build' --baseline build --threshold 1 --top 0

Past --max-slices, the shortest are merged first, and none is lost. Each name's longest is there by itself too.

  $ shape() { report "$@" && part trace/index | jq -c '[.slices, .grain, .merged, .blocks, ([.tracks[].rows[]] | add)]'; }
  $ shape many.json; shape many.json --max-slices 900; shape many.json --max-slices 1
  [1000,0,0,0,1000]
  [1000,4194304,999,476,477]
  [1000,2147483648,1000,1,2]

Asynchronous operations share rows where they do not overlap. Every kind of event is taken.

  $ jq -n '[[1, 0, 10], [2, 5, 20], [3, 10, 30]] | map({name: "load", cat: "io", id: .[0]} + ({ph: "b", ts: .[1]}, {ph: "e", ts: .[2]}))' |
  >   report -; part trace/index | jq -c '.tracks[] | [.kind, .rows]'
  ["async",[2,1,0]]
  $ for file in every-kind.json v1-killed.lever; do report "$TESTDIR/../data/$file" 2>/dev/null; part trace/index | jq .slices; done
  8
  28

What cannot be read is an error, and leaves the last report as it was. What was cut short is a warning,
on the page too.

  $ cp report.html kept.html; : > empty; echo hello > text; head -n 1 profile.coz > begun.coz
  $ for input in missing empty text begun.coz; do report a.json $input; done; echo hello | report -
  lever: missing: No such file or directory
  lever: empty: the file is empty; see 'lever help formats'
  lever: text: not a known trace format: it looks like plain text; see 'lever help formats'
  lever: begun.coz: no experiments in it; 'lever causal run' says why a run has none
  lever: stdin: not a known trace format: it looks like plain text; see 'lever help formats'
  [1]
  $ cmp report.html kept.html; ls -A | grep -c html
  2
  $ head -c -20 many.json | report -; part report | jq -r '.sections[].warnings[]'
  lever: warning: stdin: cut off within the event at byte 60280; showing those that are whole
  stdin: cut off within the event at byte 60280; showing those that are whole
  $ report a.json -o a.json; report a.json -o missing/r.html; report a.json -o /dev/full
  lever: a.json is the input; choose another name for the output
  lever: cannot write missing/r.html: No such file or directory
  lever: cannot write /dev/full: No space left on device
  [1]
  $ report a.json --baseline profile.coz; report a.json --baseline build; report a.json many.json --baseline before
  lever: --baseline: profile.coz is a causal profile; only traces and builds can be compared
  lever: --baseline: build is taken for a build, but no input is one
  lever: --baseline needs one trace to compare, not 2; put repeated runs in a folder, and name that
  [2]
  $ report a.json --threshold 5; report a.json --source-dir app.c; report a.json -o - --open
  lever: --threshold needs --baseline
  lever: --source-dir: app.c is not a folder
  lever: --open needs a file to open; give -o a name
  [2]

--open hands the file to the browser.

  $ printf '#!/bin/sh\necho "$1" > opening; mv opening opened\n' > browser; chmod +x browser
  $ BROWSER=./browser report a.json -o 'my report.html' --open; await opened; sed "s|$(pwd -P)||" opened
  /my report.html
  $ BROWSER=no-such-browser report a.json --open
  lever: --open: cannot run no-such-browser: No such file or directory; set BROWSER, or open */report.html yourself (glob)
  [1]
  $ report a.json -o - | cmp - report.html

The span that PyTorch's profiler puts around a whole trace is no finding.

  $ echo '[{"ph":"X","pid":1,"tid":1,"name":"PyTorch Profiler (0)","cat":"Trace","ts":0,"dur":900},
  >   {"ph":"X","pid":1,"tid":2,"name":"step","ts":0,"dur":100}]' > torch.json
  $ report torch.json -o torch.html; answers torch.html
  cost | 10% of zone time | step takes 100 us by itself, in one call.

An asynchronous span is open while something is waited for, and is no work. Here one lasts nine times as long
as all the work. Nor is a zone whose end is missing.

  $ echo '[{"ph":"b","name":"fetch","cat":"io","id":1,"pid":1,"tid":1,"ts":0}, {"ph":"e","name":"fetch","cat":"io","id":1,"pid":1,"tid":1,"ts":900},
  >   {"ph":"X","name":"draw","pid":1,"tid":1,"ts":0,"dur":25}, {"ph":"B","name":"lost","pid":1,"tid":1,"ts":825}]' > async.json
  $ report async.json 2>/dev/null; answers
  cost | 25% of zone time | draw takes 25.0 us by itself, in one call.
  neutral | 75% of zone time | lost was still open when the trace ended, so 75.0 us of its time may be no work.
  $ lever summary async.json --format json 2>/dev/null | jq -c '.tables.zones[] | [.name, .self_ns, .share, .async]'
  ["lost",75000,0.75,0]
  ["draw",25000,0.25,0]
  ["fetch",900000,null,1]
