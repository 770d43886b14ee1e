Every second baseline has the engine at work, at a speedup of 0. `profile` takes how many milliseconds 40 visits
take in those, and in the experiments; with the engine at rest they take 100.

  $ . "$TESTDIR/env.sh"; export LC_ALL=C
  $ profile() {
  >   awk -v accounted="$1" -v sped_up="$2" -v noise="${3:-0.1}" -v untimed="${4:-0}" -v timed="${5:-0}" -v spell="${6:-0}" 'BEGIN {
  >     print "startup\ttime=1"
  >     for (n = 1; n <= 81; n++) {
  >       ms = (n % 4 == 1 ? 100 : n % 2 ? accounted : sped_up + (n < 42 ? spell : -spell)) + noise * sin(n * n)
  >       printf "experiment\tselected=a.c:1\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=1\tnumber=%d\tcpu=50000000%s\tpoints=1\n",
  >         n % 2 ? 0 : 0.5, ms * 1e6, n, n % 4 == 3 ? "\taccounted=1\tuntimed=" untimed * 1e6 "\tdelay=" timed * 1e6 : ""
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

Running on would not remove that doubt, so lever does not advise it.

  $ profile 100 95 0.1 10; targets .verdict
  too little data; running on would not help, as the doubt is in lever's corrections

The engine takes its own cost off the clock only while it is at work. So those baselines may be much faster, but not by more
than it took off.

  $ profile 70 49 0.1 0 30; gain; profile 70 49; targets .gain
  30 give or take 9
  null

One that makes it three times as slow is measuring another program.

  $ profile 300 250; targets '"\(.gain) \(.verdict)"'
  null unknown: a speedup of 0 already changes a visit's time by +200%
  $ lever causal report --format csv --table curves
  target,progress,speedup,gain,gain_low,gain_high,experiments,kind,metric,rank,phase_correction,curve
  lever: warning: 1 curve is left out: the engine's own work changes the program's speed too much, even at a speedup of 0; that happens where threads meet every few microseconds, and the other --engine may disturb them less

Noise alone is no reason to leave a curve out.

  $ profile 100 70 50; targets '.gain != null'
  true

A gain that is 35% in the first half of a run and 25% in the second is less sure than 40 experiments would make it seem. As
independent ones, they would give a margin of 3.

  $ profile 100 70 0.1 0 0 5; gain
  30 give or take 6
