Every second baseline has the engine at work, at a speedup of 0. `profile` takes how many milliseconds 40 visits
take in those, and in the experiments; with the engine at rest they take 100.

  $ . "$TESTDIR/env.sh"; export LC_ALL=C
  $ profile() {
  >   awk -v accounted="$1" -v sped_up="$2" -v noise="${3:-0.1}" -v untimed="${4:-0}" 'BEGIN {
  >     print "startup\ttime=1"
  >     for (n = 1; n <= 81; n++) {
  >       ms = (n % 4 == 1 ? 100 : n % 2 ? accounted : sped_up) + noise * sin(n * n)
  >       printf "experiment\tselected=a.c:1\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=1\tnumber=%d\tcpu=50000000%s\tpoints=1\n",
  >         n % 2 ? 0 : 0.5, ms * 1e6, n, n % 4 == 3 ? "\taccounted=1\tuntimed=" untimed * 1000000 : ""
  >       print "throughput-point\tname=p\tdelta=40"
  >     }
  >   }' > profile.coz
  > }
  $ gain() { targets '[.gain, .gain_high - .gain] | map(. * 100 | round) | "\(.[0]) give or take \(.[1])"'; }

An engine that costs nothing:

  $ profile 100 70; gain
  30 give or take 3

One that makes everything a tenth slower. That is corrected for, and the interval is wider.

  $ profile 110 77; gain
  30 give or take 4

So it is if a tenth of the time may be the engine's in both kinds of baseline.

  $ profile 100 70 0.1 10; gain
  30 give or take 10

One that makes it three times as slow is measuring another program.

  $ profile 300 250; targets '"\(.gain) \(.verdict)"'
  null unknown: a speedup of 0 already changes a visit's time by +200%
  $ lever causal report --format csv --table curves
  target,* (glob)
  lever: warning: 1 curve is left out: the engine's own work changes the program's speed too much, * (glob)

Noise alone is no reason to leave a curve out.

  $ profile 100 70 50; targets '.gain != null'
  true
