  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"

These jobs are simulated, with the times that bench/mpi/simulate.c states, on hosts whose clocks are an
hour apart. They need no MPI.

Rank 2 takes 400 us longer in each of 10 steps. Its neighbours wait that long for its message, and
rank 0 waits at the collective for all three. The zone that is blamed is not the last before the call.

  $ simulate_job job.lever 4 10 slow=2 every=1 per_host=2
  $ lever summary job.lever | head -n 4
  328 zones on 4 threads over 7.13 ms
  4 ranks on 2 hosts spent 42.1% of the time waiting for each other.
  Rank 2 on node1 caused 100% of that, most of all in solve.
  Times are on rank 0's clock, to within 2.00 us.
  $ table ranks '.rank, .host, .work_ns, .late_sender_ns, .collective_ns, .messages, .bytes' job.lever
  0 node0 3000 0 4000 20 81920
  1 node0 3000 3980 10 20 81920
  2 node1 7000 0 30 20 81920
  3 node1 3000 3990 0 20 81920
  $ table waits '.name, .kind, .wait_ns, .file, .line' job.lever
  MPI_Waitall late sender 7970 solver.c 60
  MPI_Allreduce collective 4040 solver.c 70
  MPI_Finalize collective 0 solver.c 80
  $ table imbalance '.name, .min_ns, .mean_ns, .max_ns, .max_rank, (.imbalance * 100 | round)' job.lever --top 1
  solve 1000 2000 5000 2 150
  $ table clocks '.rank, .offset_ns, (.drift_ppm | round), .uncertainty_ns, .basis' job.lever
  0 0 0 0 same clock
  1 0 0 0 same clock
  2 3600000000 10 2 start and end
  3 3600000000 10 2 start and end

With no collective, the delay travels round the ring. Most ranks then wait for one that was only waiting
itself, and that is passed on.

  $ simulate_job ring.lever 40 100 slow=17
  $ table causes '.rank, .name, (.share * 100 | round), (.direct_ns * 100 / .caused_ns | round)' ring.lever --top 1
  17 solve 100 7

So it is through collectives of many ranks, and among noise. Noise alone names no one.

  $ simulate_job many.lever 100 60 slow=71 every=7 jitter=50000
  $ table causes '.rank, .name, .share > 0.8' many.lever --top 1
  71 solve true
  $ simulate_job even.lever 16 200 every=5 jitter=50000; lever summary even.lever | sed -n 3p
  No one rank stands out as the cause. Times are on rank 0's clock, to within 2.00 us.

Ranks that are equally late share the blame, since fixing one alone would gain nothing. Here rank 0 waits
for its two neighbours. In the larger job, only the two at the ends of the late ones have more than an even share.

  $ simulate_job crowd.lever 4 10 slow=1 slow_ranks=3 every=1; lever summary crowd.lever | sed -n 3p
  Ranks 1, 3 caused 100% of that, most of all in solve. Rank 2 works as long, and may be late next.
  $ simulate_job crowds.lever 200 10 slow=50 slow_ranks=100 every=1
  $ table causes '.name, (.share > 0.005 and .share < 0.02)' crowds.lever | grep -c 'solve true'
  98

A thousand ranks need neither a descriptor each, nor much memory.

  $ simulate_job large.lever 1000 20 slow=999 every=10
  $ (ulimit -n 64; [ -n "$SANITIZED" ] || ulimit -v 131072; LEVER_THREADS=1 table causes '.rank, .name' large.lever --top 1)
  999 solve

Every command takes the folder as one trace. All ranks had pid 100.

  $ query job.lever 'select pid, tid, name, process from tracks'
  10000000,100,rank 0: solver,"rank 0 on node0: solver, pid 100"
  10000001,100,rank 1: solver,"rank 1 on node0: solver, pid 100"
  10000002,100,rank 2: solver,"rank 2 on node1: solver, pid 100"
  10000003,100,rank 3: solver,"rank 3 on node1: solver, pid 100"
  $ lever export job.lever -o job.json
  $ jq -c '[.traceEvents[] | select(.name == "solve") | .pid] | unique' job.json
  [10000000,10000001,10000002,10000003]
  $ query job.lever 'select count(*), round(min(to_ns - from_ns) / 1000.0) from edges'
  80,5
  $ simulate_job fixed.lever 4 10 every=1 per_host=2
  $ lever diff job.lever fixed.lever --format json | jq -r '.tables.changes[] | select(.name == "solve") |
  >   "\(.baseline_count) \(.baseline_ns / 1000 | round) \(.current_ns / 1000 | round)"'
  40 8000 4000

A time range counts from the job's first event, and a thread's name picks a rank. Each step takes 710 us.

  $ counts job.lever --from 300us --until 1400us --filter 'solve' --thread 'rank [12]:'
  solve,3,0
  $ lever summary job.lever --thread 'rank 1:' --format json | jq -c '.tables | keys'
  ["counters","marks","zones"]

Several jobs each get their rows.

  $ table ranks '.job' job.lever fixed.lever | uniq -c
        4 job.lever
        4 fixed.lever

If the clocks are 50 us worse than was measured, the summary says so. In an export, every message still
has its edge, and none arrives before it was sent.

  $ simulate_job wrong.lever 6 50 per_host=1 lie=50000 jitter=20000
  $ lever summary wrong.lever >/dev/null
  lever: warning: wrong.lever: 300 messages seemed to arrive before being sent, by up to 45.0 us; a wait may be off by as much
  $ query wrong.lever 'select count(*), min(to_ns - from_ns), (select min(dur_ns) >= 0 from slices) from edges'
  lever: warning: wrong.lever: 142 messages seemed to arrive before being sent, as the clocks are not exact; events were put off by up to 45.0 us
  600,0,1

Missing ranks are named, and so is one whose file was cut off. A gate does not vouch for such a job.

  $ cp -r ring.lever holes.lever; rm holes.lever/rank-{0,7,8,9,39}.lever; touch holes.lever/{notes.txt,rank-8.lever}
  $ truncate -s -4000 holes.lever/rank-20.lever
  $ lever summary holes.lever | sed -n 2,3p
  lever: warning: holes.lever: skipped 1 file that no rank wrote
  lever: warning: holes.lever: no trace of ranks 0, 7-9, 39, of 40: never started under lever, or wrote to a folder that the hosts do not share
  lever: warning: holes.lever: rank 20: the clock's drift was not measured; its uncertainty allows for 100 ppm
  lever: warning: holes.lever: rank 20: cut off: the file lacks its last 4000 bytes; showing the events that are whole
  lever: warning: holes.lever: rank 20: missing 2 blocks of events or names
  lever: warning: holes.lever: rank 20: the trace ends within MPI_Isend at solver.c:50
  lever: warning: holes.lever: 441 messages have no send in the trace, so any wait is not counted
  lever: warning: holes.lever: 442 messages have no receive in the trace
  35 of 40 ranks on 10 hosts spent 51.4% of the time waiting for each other.
  Rank 17 on node4 caused 93% of that, most of all in solve.
  $ lever diff ring.lever holes.lever --fail-over 900 2>&1 | tail -n 1
  lever: --fail-over cannot vouch for a run that is empty or has lost events

A file from another job, or under another rank's name, is left out.

  $ cp -r job.lever mixed.lever; cp ring.lever/rank-4.lever mixed.lever; cp job.lever/rank-0.lever mixed.lever/rank-1.lever
  $ table ranks .rank mixed.lever 2>&1 | grep -v message
  lever: warning: mixed.lever: left out the files named for ranks 1, 4, from another job or rank
  lever: warning: mixed.lever: no trace of rank 1, of 4: never started under lever, or wrote to a folder that the hosts do not share
  0
  2
  3

A file that is no trace fails the command, with the way on.

  $ echo hello > mixed.lever/rank-1.lever; lever summary mixed.lever
  lever: mixed.lever/rank-1.lever: not a known trace format: it looks like plain text; see 'lever help formats'; without this file, the other ranks can be read
  [1]

Jobs are found within a folder, but not their earlier copies. One rank's file is a trace too.

  $ mkdir runs; cp -r job.lever runs; cp -r fixed.lever runs/job.lever.old
  $ counts runs --filter solve
  lever: warning: runs: skipped 1 file (no trace, .old, or a copy): runs/job.lever.old
  solve,40,0
  $ lever summary job.lever/* >/dev/null
  lever: warning: these are ranks of an MPI job; give their folder to see who waited for whom
  $ counts job.lever/rank-3.lever --filter solve
  solve,10,0
