  $ . "$TESTDIR/../env.sh"

run FILE NAME:MICROSECONDS,MICROSECONDS... writes a trace with those calls.

  $ run() { mkdir -p "$(dirname "$1")"; printf '%s\n' "${@:2}" | awk -F'[:,]' '{ for (i = 2; i <= NF; i++) {
  >   printf "{\"ph\":\"X\",\"name\":\"%s\",\"ts\":%d,\"dur\":%d}\n", $1, t, $i; t += $i } }' > "$1"; }
  $ for i in 0 1 2 3 4; do
  >   run base/$i.json slow:$((1000 + i * 5)) fast:$((800 + i)) noisy:$((100 + i * 200)) tiny:$((2000 + i)) gone:50
  >   run now/$i.json slow:$((1300 + i * 5)) fast:$((400 + i)) noisy:$((600 + i * 200)) tiny:$((2040 + i)) new:10,10 \
  >     $([ $i = 0 ] && echo rare:5)
  > done

Changes are ranked by impact. A difference is noise if the runs vary as much, if it is under the
threshold, or if the zone only sometimes comes up.

  $ lever diff --format csv base now | cut -d, -f1-7
  name,baseline_ns,current_ns,baseline_count,current_count,verdict,change_ns
  fast,802000,402000,1,1,better,-400000
  slow,1010000,1310000,1,1,worse,300000
  gone,50000,0,1,0,removed,-50000
  new,0,20000,0,2,added,20000
  noisy,500000,1000000,1,1,noise,500000
  tiny,2002000,2042000,1,1,noise,40000
  rare,0,1000,0,0,noise,1000
  $ lever diff --threshold 1 --format csv base now | grep ^tiny | cut -d, -f6
  worse

For one name, each of the two tests gets 2.5%. Here the standard error is 5 us, t(8) for that is
2.7515, and so the interval is (300 +- 13.76) / 1010. These traces do not say in what order they ran, so
drift widens it, though by no more than ten times the runs' own spread of 0.6%. They have no CPU time.

  $ lever diff --filter slow base now
  No verdict on the program: noise could hide up to 110% in wall time.
  1 worse among 1 zone name.
  Noise is measured between runs (5 baseline, 5 current); times are per run.
  Intervals are 95%, and allow for the machine's drift. A change has all of its interval beyond 5%.
  To see smaller changes, add more runs, or let 'lever compare' run both until it is clear.
  
  verdict  time   change     by  interval         baseline  current
  noise    wall  +411 us  +9.4%  -43.0% to +110%   4.36 ms  4.78 ms
  unknown  cpu
  
  verdict  zone   change      by  interval          baseline  current  in self  calls
  worse    slow  +300 us  +29.7%  +22.0% to +37.9%   1.01 ms  1.31 ms  +300 us  1
  $ lever diff --filter 'slow|new' --format md base now | tail -n 4
  | verdict | zone | change | by | interval | baseline | current | in self | calls |
  | --- | --- | ---: | ---: | --- | ---: | ---: | ---: | --- |
  | worse | slow | +300 us | +29.7% | +22.0% to +37.9% | 1.01 ms | 1.31 ms | +300 us | 1 |
  | added | new | +20.0 us |  |  | 0 ns | 20.0 us | +20.0 us | 0 to 2 |

"No change" says how much the noise could be hiding.

  $ lever diff --filter noisy base now | sed -n '2p;/largest/p'
  No change beyond noise among 1 zone name.
  The largest difference, noisy (+100%), may be anything from -11.1% to +217%.

The gate trips on a real slowdown that is large enough, and on a run with nothing in it.

  $ lever diff --fail-over 25% base now > /dev/null
  lever: worse by more than 25%: slow (+29.7%)
  [1]
  $ lever diff --fail-over 30 base now > /dev/null
  $ echo '[]' > empty.json; lever diff --fail-over 30 base empty.json 2>&1 > /dev/null | tail -n 1
  lever: --fail-over cannot vouch for a run that is empty or has lost events
  $ head -c 100 base/0.json > cut.json; lever diff --fail-over 30 base cut.json 2>&1 > /dev/null | tail -n 1
  lever: --fail-over cannot vouch for a run that is empty or has lost events
  $ lever diff --fail-over 30 --filter nope base now 2>&1 > /dev/null | tail -n 1
  lever: --fail-over has no zone to judge; check the filters

A subfolder is one run, however many traces it has, and a stray empty file is none.

  $ for i in 1 2 3; do for rank in 0 1; do
  >   run job1/$i/$rank.json work:$((100 + rank * 900 + i)); run job2/$i/$rank.json work:$((200 + rank * 1800 + i))
  > done; done; cp empty.json job2
  $ lever diff --format csv job1 job2/ 2>/dev/null | tail -n 1 | cut -d, -f1-6
  work,1104000,2204000,2,2,worse

One run can be compared with several. With one a side, the spread of the calls has to do, and a zone
that ran once has none. Nor can it be told how runs differ, so only what more than doubles is a change.

  $ lever diff --filter slow --format csv base now/0.json | cut -d, -f6,12 | tail -n 1
  worse,runs
  $ run a.json steady:100,101,99,100 wild:10,400,20,300 more:50,50 once:100 same:900,900
  $ run b.json steady:130,131,129,130 wild:20,500,10,400 more:50,50,50,50,50,50,50,50 once:200 same:900,900
  $ lever diff --format csv a.json b.json 2>log | cut -d, -f1,6,12; cat log
  name,verdict,noise_from
  more,worse,calls
  wild,noise,calls
  steady,noise,calls
  once,noise,
  same,noise,calls
  lever: warning: once (+100%) ran once a side, so the noise is unknown and there is no verdict; record five runs a side in turn, or use 'lever compare'

A stall in one run does not hide a slowdown of the typical call.

  $ for i in 0 1 2 3 4; do
  >   run calm/$i.json work:100,100,100,$((100 + i))
  >   run stalled/$i.json work:130,130,130,$((i ? 130 : 900))
  > done
  $ lever diff --format csv calm stalled | tail -n 1 | cut -d, -f6,11
  worse,typical

Among 3,000 names that vary by a fifth from run to run, chance alone would pass a hundred for changes
at 5% each. One that is large still stands out.

  $ for side in left right; do mkdir $side; for i in 1 2 3 4 5; do
  >   awk -v seed=$i${#side} -v big=$([ $side = left ] && echo 100000 || echo 125000) 'BEGIN {
  >     for (n = 0; n <= 3000; n++) {
  >       for (k = sum = 0; k < 4; k++) { seed = (seed * 16807 + 12345) % 2147483647; sum += seed % 1000 / 1000 }
  >       printf "{\"ph\":\"X\",\"tid\":%d,\"name\":\"z%d\",\"ts\":0,\"dur\":%d}\n", n, n, n ? 30 + sum * 35 : big + sum * 2000
  >     } }' > $side/$i.json
  > done; done
  $ lever diff --threshold 0 --format csv left right | awk -F, 'NR > 1 && $6 != "noise" { print $1, $6 }'
  z0 worse
