Not for sanitized builds: it loads the agent into programs that have no sanitizer.

Collisions at a lock that is taken very often.

  $ . "$TESTDIR/env.sh"; export LC_ALL=C

`profile` takes the percentage of CPU time that went on collisions, and the target's percentage of the lock's use. The
experiments alone say that halving the target gains 30%.

  $ profile() {
  >   awk -v colliding="$1" -v inside="$2" 'BEGIN {
  >     print "startup\ttime=1"
  >     for (n = 1; n <= 41; n++) {
  >       printf "experiment\tselected=f\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=1\tnumber=%d\tcpu=24000000\tpoints=1\n",
  >         n % 2 ? 0 : 0.5, (n % 2 ? 4e7 : 2.8e7) + 1e4 * sin(n * n), n
  >       print "throughput-point\tname=p\tdelta=4000"
  >     }
  >     print "runtime\ttime=2000000000\tcount=9000\tcpu=1000000000\trun=1\tlocking=400000000\tcolliding=" colliding * 1e7
  >     print "samples\tlocation=f\tcount=5400\tcpu=600000000\trun=1\tlocking=" inside * 4e6
  >   }' > profile.coz
  > }
  $ gain() { lever causal report --format json | jq -r '.tables.targets[] | [.gain, .gain_low, .gain_high] | map(. * 100 | round) | join(" ")'; }
  $ profile 0 0; gain
  30 27 33

Collisions that take 20% are taken to cost 0.4 of a visit. At 0.8 of the time they cost 0.5, which is the 0.1 by which
0.8 exceeds 0.7.

  $ profile 20 0; gain
  lever: warning: threads spent 20% of their CPU time colliding at locks that are taken very often, * (glob)
  20 7 33

If the lock's use shrinks as the time does, or by more, the threads collide no more than before.

  $ profile 20 60; gain; profile 20 100; gain
  30 27 33
  30 27 33

A run finds the collisions, and finds none where threads take turns at a slow pace.

  $ sees_collisions
