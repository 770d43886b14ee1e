  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/../compile/builds.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi

same RANKS ARGUMENT...: the output, the warnings and the files written must be those of one lever. They do not go
through mpirun, which in Open MPI 5.0.7 may move part of a line to the other stream.

  $ same() {
  >   rm -rf out serial; mkdir out; command lever "${@:2}" >out/stdout 2>out/stderr || echo "alone: status $?"
  >   mv out serial; mkdir out
  >   bounded mpirun -n "$1" sh -c 'exec "$@" >>out/stdout 2>>out/stderr' - lever "${@:2}" --mpi || echo "shared: status $?"
  >   diff -r serial out && test -s out/stdout && echo "the same, with $(wc -l <out/stderr) warnings"
  > }

Two jobs, one with a hole and a cut, and other traces with counters whose sum depends on its order.

  $ simulate_job job.lever 70 150 slow=33 every=4 jitter=90000 lie=9000
  $ mkdir more; simulate_job more/small.lever 5 9 slow=1; rm more/small.lever/rank-3.lever; truncate -s -300 more/small.lever/rank-1.lever
  $ cp "$SOURCE"/tests/data/{every-kind.json,v1-closed.lever,v1-killed.lever} more; echo hello > more/notes
  $ for value in 1e16 1 1 -1e16 0.1; do
  >   echo "[{\"ph\":\"C\",\"pid\":1,\"name\":\"level\",\"ts\":1,\"args\":{\"value\":$value}}]" > more/level$((n += 1)).json
  > done
  $ same 3 summary more job.lever --format json --tree --by-thread
  the same, with 10 warnings
  $ jq -c '.tables.counters[] | select(.name | startswith("level")) | [.count, .mean, .last]' out/stdout
  [5,0.42,0.1]
  $ same 2 summary job.lever more/small.lever --from 1ms --until 30ms
  the same, with 5 warnings
  $ same 4 summary more/level*.json more/v1-*.lever --format json
  the same, with 0 warnings

More ranks than files.

  $ same 3 summary more/every-kind.json
  the same, with 2 warnings

Builds: names that some traces share, a root TU in two targets, and a damaged trace.

  $ for side in old new; do for i in 1 2 3 4 5 6 7; do
  >   printf 'H|10|%s|/r/inner%s.h\nH|0|900|/r/outer.h\nC|1000|%s|cub::r [cub::r<%s>]\n' \
  >     $((i * 50)) $((i % 3)) $((i * 37 % 200 + $(printf %d "'$side"))) $((i % 4)) | nvcc_trace $side/t$i/a.json /r/s$((i % 5)).cu
  > done; done; truncate -s -40 new/t6/a.json
  $ same 3 build summary new --repo-root /r --format json
  the same, with 1 warnings
  $ same 4 build events new --baseline-dir old --repo-root /r -f all --sort avg-root-tu -o out/reports
  the same, with 1 warnings
  $ cat out/reports/*/*.csv | wc -l
  24

A rank that cannot read its file fails the job with one message, and the others do not hang.

  $ echo hello > job.lever/rank-60.lever
  $ failing() { "$@" 2>log; echo "status $?"; grep -a '^lever: ' log; }
  $ failing bounded mpirun -n 3 lever summary --mpi job.lever
  status 1
  lever: analysis rank 2 on *: job.lever/rank-60.lever: not a known trace format: it looks like plain text; see 'lever help formats'; without this file, the other ranks can be read (glob)

So does one that does not see the folder, or sees other files in it.

  $ mkdir -p elsewhere/new; cp -r new/t1 elsewhere/new
  $ apart() { failing two_commands 1 "lever $* --mpi" 1 "cd elsewhere; lever $* --mpi"; }
  $ apart build events old
  status 1
  lever: analysis rank 1 on *: old: No such file or directory (glob)
  $ apart build summary new
  status 1
  lever: analysis rank 1 does not see the same files as rank 0; put them where every host can read them
