What the report makes of made-up profiles: shapes, ranks, builds and uprobes.

  $ . "$TESTDIR/env.sh"; export LC_ALL=C

`curve` takes a name, the gains at 50, 75 and 90% in percent, and the noise. A baseline takes 40 ms for 4,000 visits.

  $ curve() {
  >   printf "startup\ttime=1$STARTUP\n"
  >   awk -v name="$1" -v gains="$2" -v noise="${3:-0.004}" -v run="${RUN:-$RANDOM}" -v probe="${PROBE:-0}" \
  >     -v cores="${CORES:-1}" -v inside="${INSIDE:-0}" 'BEGIN {
  >     split(gains, gain, " "); split("0.50 0.75 0.90", speedup, " ")
  >     for (n = 1; n <= 37; n++) {
  >       i = n % 2 ? 0 : n / 2 % 3 + 1
  >       printf "experiment\tselected=%s\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=%d\tnumber=%d\tcpu=20000000\tall-cpu=%d\tpoints=1\n",
  >         name, speedup[i], 4e7 * (1 - gain[i] / 100 + noise * sin(n * n)), run, n, 4e7 * cores
  >       print "throughput-point\tname=p\tdelta=4000\tprobe-cost=" probe
  >     }
  >     print "runtime\ttime=2000000000\tcount=9000\tcpu=1000000000\tundisturbed=1000000000\trun=" run "\tin-probes=300000000\tprobed=1000000000"
  >     print "samples\tlocation=" name "\tcount=4500\tcpu=500000000\tundisturbed=500000000\trun=" run "\tin-probes=" inside * 3e8
  >   }'
  > }
  $ show() { lever causal report --format json "$@" | jq -r '.tables.targets[] |
  >   "\(.rank) \(.target) at \(.progress): \(.gain // -1 | . * 100 | round) \(.shape)"'; }

A shape agrees with every interval. No line passes through 26, 24 and 41, each give or take 5 or less; and a curve that
gains before it loses is not simply negative.

  $ { curve zigzag '26 24 41' 0.03; curve line '20 30 36' 0.03; curve cap '15 15 15'; curve late '0 5 30'; curve turns '10 10 -20'; } > profile.coz
  $ show
  1 zigzag at p: 27 uneven
  2 line at p: 21 linear
  3 cap at p: 15 capped
  4 turns at p: 10 uneven
  5 late at p: 0 uneven
  $ lever causal report --format json | jq '[.tables.curves[] | select(.target == "zigzag") | .gain_high - .gain] | max < 0.06'
  true

A gain that could be nearly anything gets no rank, however high it is. It keeps its own curve.

  $ { curve wild '60 60 60' | head -n 5; curve wilder '-200 -200 -200' 3; curve sure '5 7 9'; } > profile.coz
  $ targets '"\(.rank) \(.target)"'
  1 sure
  null wilder
  null wild
  $ lever causal report | awk '/^[-0-9] / { printf "%s%s", rows, $0; rows = "" } /^ +[0-9]+% / { printf " %s", $1; rows = "\n" } END { print "" }'
  1  sure 50% 75% 90%
  -  wilder 50% 75% 90%
  -  wild 75%

Builds are never pooled, and the latest comes first.

  $ { STARTUP='\tbuild=1' curve f '40 60 72'; STARTUP='\tbuild=2' curve f '10 15 18'; } > profile.coz; show
  lever: warning: these experiments are on different builds of the program, so each has curves of its own; the latest comes first
  1 f at p: 10 linear
  1 f at p (build 1): 40 linear

A library that differs makes another build, as does a second program. One that only one run met does not.

  $ builds() { for files; do STARTUP="\tbuild=1\tfiles=$files" curve f '10 15 18'; done > profile.coz; targets .build | xargs; }
  $ builds a:1 a:2; builds 0:5 0:6; builds a:1 b:1 a:1,b:1,0:5; builds a:1 a:2 a:1
  2 1
  2 1
  1
  1 2

Runs that write at the same time keep their builds and their totals apart.

  $ RUN=1 STARTUP='\tbuild=1\trun=1' curve f '40 60 72' > one; RUN=2 STARTUP='\tbuild=2\trun=2' curve f '10 15 18' > two
  $ { head -n 1 one; head -n 1 two; tail -n +2 one; tail -n +2 two; } > profile.coz
  $ targets '"\(.build) \(.gain * 100 | round) \(.share)"'
  2 10 0.5
  1 40 0.5

Nor is one build's experiment compared with another's baseline.

  $ printf 'startup\ttime=1\tbuild=%s\nexperiment\tselected=a:1\tspeedup=%s\tduration=9\nthroughput-point\tname=p\tdelta=5\n' 1 0 2 0.5 | lever causal report -
  lever: -: its baselines and its experiments are on different builds of the program, which are never compared; run both on one build
  [1]

A uprobe of 2.96 us is taken to cost 4 us of each visit's 10. Saving 1.8 us is then a gain of 30%, and not of 18%.

  $ first() { targets '[.probe_share, .gain, .gain_low, .gain_high] | map(. * 100 | round) | join(" ")'; }
  $ curve f '18 27 32.4' > profile.coz; first
  0 18 16 20
  $ PROBE=2963 curve f '18 27 32.4' > profile.coz; first; show
  40 30 21 39
  lever: warning: a uprobe costs at least 2.96 us a visit, and took about 40% of the time that was measured; the gains are corrected for that, and their intervals are wider
  1 f at p: 30 linear

If the uprobe is within the target, half of its 4 us was saved too, which a real change would not save.

  $ INSIDE=1 PROBE=2963 curve f '38 57 68.4' > profile.coz; first | cut -d' ' -f2
  30

Two busy threads share the cost. Where it is nearly all of the time, there is no curve.

  $ CORES=2 PROBE=1481 curve f '18 27 32.4' > profile.coz; first
  10 20 15 25
  $ PROBE=6000 curve f '5 7 9' > profile.coz; show; lever causal report --format json 2>/dev/null | jq '.tables.curves | length'
  lever: warning: a uprobe costs at least 6.00 us a visit, and took about 81% of the time that was measured; 1 curve is left out, as no correction for that would be sure enough; use LEVER_PROGRESS, or a place that is passed less often
  null f at p: -100 unknown
  0
