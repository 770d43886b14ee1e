  $ . "$TESTDIR/env.sh"; export LC_ALL=C

One of Coz's own profiles. At 50%, a visit takes 8 ms instead of 10, and a request 3 ms instead of 4.

  $ tr ' ' '\t' > profile.coz <<'END'
  > startup time=1
  > experiment selected=/src/a.c:5 speedup=0.00 duration=1000000000 selected-samples=500
  > throughput-point name=p delta=100
  > latency-point name=r arrivals=500 departures=500 difference=2
  > experiment selected=/src/a.c:5 speedup=0.50 duration=800000000 selected-samples=500
  > throughput-point name=p delta=100
  > latency-point name=r arrivals=800 departures=800 difference=3
  > runtime time=2000000000
  > samples location=/src/a.c:5 count=1000
  > samples location=/src/b.c:9 count=3000
  > END
  $ show() { lever causal report --format json "$@" |
  >   jq -r '.tables.targets[] | "\(.target) \(.progress) \(.share) \(.gain * 1000 | round) \(.shape)"'; }
  $ show
  /src/a.c:5 p 0.25 200 too little data
  /src/a.c:5 r 0.25 250 too little data

It reads the same as JSON Lines, compressed, or saved on Windows; and from a pipe.

  $ mkdir all; jq -Rc 'split("\t") | {type: .[0]} + (.[1:] | map(split("=") |
  >   {(.[0] | sub("-"; "_")): (.[1] | tonumber? // .)}) | add)' profile.coz > all/a.jsonl
  $ gzip < profile.coz > all/b.coz.gz; sed 's/$/\r/' profile.coz | iconv -t utf-16 > all/c.coz
  $ show > expected; for input in all/* -; do show $input < profile.coz | diff expected - && echo $input; done
  all/a.jsonl
  all/b.coz.gz
  all/c.coz
  -

A folder's profiles are pooled: three times the experiments, which are now enough to judge the same gains.

  $ show all
  /src/a.c:5 p 0.25 200 gains
  /src/a.c:5 r 0.25 250 gains
  $ for input in profile.coz all; do lever causal report $input | head -n 1; done
  1 experiment in 2.00 s
  3 experiments in 6.00 s

A line that runs in a quarter of the program gains a quarter as much.

  $ sed 's/^runtime.*/runtime\ttime=8000000000/' profile.coz | show - | head -n 1
  /src/a.c:5 p 0.25 50 too little data

lever's own, with each shape. `curve` takes a name and the gains at 25, 50 and 75%, in percent.

  $ curve() {
  >   printf "startup\ttime=1\n"
  >   awk -v name="$1" -v gains="$2" -v noise="${3:-0.004}" -v unseen="${4:-0}" -v run=$RANDOM 'BEGIN {
  >     split(gains, gain, " ")
  >     for (n = 1; n <= 37; n++) {
  >       i = n % 2 ? 0 : n / 2 % 3 + 1
  >       printf "experiment\tselected=%s\tspeedup=%.2f\tduration=%d\tselected-samples=50\trun=%d\tnumber=%d\tcpu=20000000\tunseen=%d\tpoints=1\n",
  >         name, i / 4, 4e7 * (1 - gain[i] / 100 + noise * sin(n * n)), run, n, unseen
  >       print "throughput-point\tname=p\tdelta=40"
  >     }
  >     print "runtime\ttime=2000000000\tcount=1000\tcpu=1000000000\tundisturbed=1000000000"
  >     print "samples\tlocation=" name "\tcount=1000\tcpu=1000000000\tundisturbed=500000000\ttext=work();"
  >   }'
  > }
  $ { curve flat.c:1 '0 0 0'; curve capped.c:2 '20 25 25'; curve linear.c:3 '15 30 45'; curve worse.c:4 '-5 -10 -20'
  >   curve dips.c:5 '-15 -8 0'; curve noisy.c:6 '1 2 3' 0.5; curve blind.c:7 '0 0 0' 0.004 9000000; } > profile.coz
  $ targets '"\(.rank) \(.target): \(.verdict)"'
  1 linear.c:3: linear
  2 capped.c:2: capped at 25%, from a speedup of about 31%
  3 noisy.c:6: too little data; run about * s more (glob)
  4 flat.c:1: flat
  5 dips.c:5: negative (contention); recovers at higher speedups
  6 worse.c:4: negative (contention); no recovery seen
  null blind.c:7: unknown: threads waited where lever cannot see
  $ lever causal report --top 2 2>/dev/null
  126 experiments in 14.0 s
  
  Gain: the time per visit that is saved at 'p'
  
  1  linear.c:3
     > work();
     100.0% of samples; linear
     Speedup    Gain  95% interval          0                                 50%
        25%   +15.0%  +13.1 to +16.9        |        --*-
        50%   +30.0%  +27.2 to +32.8        |                  --*---
        75%   +45.2%  +41.4 to +49.0        |                             ---*--
  
  2  capped.c:2
     > work();
     100.0% of samples; capped at 25%, from a speedup of about 31%
     Speedup    Gain  95% interval          0                                 50%
        25%   +20.0%  +18.0 to +22.0        |            -*--
        50%   +25.0%  +22.4 to +27.7        |               --*--
        75%   +25.2%  +22.1 to +28.3        |               --*--
  
  5 more; --top 0 shows all
  
  A gain is no promise that the code can be made that much faster.
  Profile again after each change, into a new file: the ranking will move.

A point that is seldom visited gets an honest interval.

  $ curve linear.c:3 '15 30 45' | awk '{ print } /^thr/ { print "throughput-point\tname=rare\tunaligned=1\tdelta=" (++n % 5 == 0) }' |
  >   sed 's/points=1/points=2/; 1s/$/\tbuild=1/' > rare.coz
  $ show rare.coz | cut -d' ' -f2,5-
  p linear
  rare too little data

Names stay text, and damage loses only what it touches.

  $ curve 'a\\x09b\\x1b[31m|<i>.c:1' '15 30 45' > odd.coz
  $ lever causal report odd.coz | sed -n 5p; lever causal report --format md odd.coz | grep -c '\\|'
  1  a\tb\x1b[31m|<i>.c:1
  1
  $ { sed '10s/duration=/duration=x/; 21s/.*/garbage/' odd.coz; sed -n 4,5p odd.coz | head -c -2; } > damaged.coz
  $ show damaged.coz | cut -d' ' -f2-
  lever: warning: damaged.coz: skipped 4 lines that are damaged or unknown, from line 10
  lever: warning: damaged.coz: left out 2 experiments that were cut short
  p 1 300 linear
  $ : > empty; echo hello > notes; head -n 3 odd.coz > baselines; head -c 2000000 /dev/zero | cat baselines - > long
  $ for file in empty notes baselines long missing; do lever causal report $file; [ $? = 1 ] || echo wrong status; done
  lever: empty: the file is empty, so it is no causal profile; 'lever causal run' makes one
  lever: notes: not a causal profile; 'lever causal run' makes one
  lever: baselines: only baselines in it; run again with a speedup above 0
  lever: long: line 4 is longer than 1.00 MiB; see 'lever help limits'
  lever: missing: No such file or directory
  $ lever causal report --progress q odd.coz
  lever: --progress: odd.coz has no point named 'q'
  [2]

Many targets, or many progress points, are no burden.

  $ many() {
  >   awk -v targets="$1" -v points="$2" 'BEGIN {
  >     print "startup\ttime=1"
  >     for (i = 0; i < targets * points; i++) for (j = 0; j < 3; j++) {
  >       printf "experiment\tselected=a.c:%d\tspeedup=%.2f\tduration=%d\tselected-samples=5\trun=1\tnumber=%d\tpoints=1\n",
  >         i % targets + 1, j % 2 / 2, j % 2 ? 3e7 : 4e7, ++n
  >       print "throughput-point\tname=p" i % points "\tdelta=40"
  >     }
  >   }' | lever causal report --top 0 --format csv --table curves - | cut -d, -f4 | uniq -c | xargs
  > }
  $ many 20000 1; many 1 20000
  1 gain 20000 0.25
  1 gain 20000 0.25
