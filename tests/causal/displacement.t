Other programs that keep the threads from their cores. `profile` takes the percentage of the time for which they did,
in how many of the 20 experiments, and how many milliseconds an experiment takes for a baseline's 100.

  $ . "$TESTDIR/env.sh"; export LC_ALL=C
  $ profile() {
  >   awk -v displaced="$1" -v spoilt="${2:-20}" -v sped_up="${3:-90}" 'BEGIN {
  >     print "startup\ttime=1"
  >     for (n = 1; n <= 41; n++) {
  >       ms = (n % 2 ? 100 : sped_up) + 0.1 * sin(n * n)
  >       delay = n % 2 ? 0 : 30
  >       printf "experiment\tselected=a.c:1\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=1\tnumber=%d\tdelay=%d%s\tpoints=1\n",
  >         n % 2 ? 0 : 0.5, ms * 1e6, n, delay * 1e6, n <= 2 * spoilt ? sprintf("\tdisplaced=%d", displaced * (ms + delay) * 1e4) : ""
  >       print "throughput-point\tname=p\tdelta=40"
  >     }
  >   }' > profile.coz
  > }
  $ gain() {
  >   lever causal report --format json |
  >     jq -r '.tables.targets[] | "\(.gain * 100 | round) give or take \((.gain - .gain_low) * 100 | round), rank \(.rank)"'
  > }

A profile without the field, an idle machine, and a brief burst of many programs, all give the same.

  $ profile 0 0; gain; profile 3; gain; profile 90 1; gain
  10 give or take 2, rank 1
  10 give or take 2, rank 1
  10 give or take 2, rank 1

One busy neighbour takes 30% of the time, and may hide that share of the speedup of 50%.

  $ profile 30; gain
  lever: warning: other programs kept the threads from their cores for up to 30% of the time, * (glob)
  10 give or take 15, rank 1

When every experiment is spoilt, the truth may be anything up to the speedup. A longer run would not help.

  $ profile 90; gain; targets .verdict
  lever: warning: other programs kept the threads from their cores for up to 90% of the time, which hides gains; * (glob)
  10 give or take 50, rank null
  too little data; other programs kept the cores busy

Half as much is hidden if they are half spoilt, or if half of them are.

  $ profile 50; gain; profile 90 10; gain
  lever: warning: other programs kept the threads from their cores for up to 50% of the time, * (glob)
  10 give or take 25, rank 1
  lever: warning: other programs kept the threads from their cores for up to 90% of the time, * (glob)
  10 give or take 25, rank 1

A loss may be off by more.

  $ profile 90 20 140; gain 2>/dev/null
  -40 give or take 70, rank null
