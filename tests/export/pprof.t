  $ . "$TESTDIR/../import/env.sh"

A profile reads back from pprof with its functions, lines and threads, or with its memory. From JSON,
one without times still has none.

  $ tables() { lever summary --format json "$1" | jq -c '.tables | .functions, .lines, .allocations, [.states[]? | [.tid, .thread, .sampled_ns]]'; }
  $ for file in perf.txt cpu.pb stacks.folded mutex.pb goroutines.pb heap.pb; do
  >   tables $file > before
  >   for export in out.pprof out.json; do lever export $file -o $export && tables $export | cmp - before && grep -c parse before; done
  > done | xargs
  1 1 2 2 1 1 2 2 2 2 1 1

lever's own waits are a sample type of their own. Zones are stacks, with their calls and self times.

  $ jq -n -f "$SOURCE/tests/profile/service.jq" > service.json
  $ lever export service.json -o service.pb.gz; diff <(cpu_times service.json) <(cpu_times service.pb.gz)
  lever: warning: service.pb.gz: left out the sample types waits, blocked
  $ lever export events.pftrace -o zones.pprof; rows functions 'name self_samples self_weight total_weight' --sort name zones.pprof
  frame,1,80000,100000 old,1,7000,7000 receive,1,10000,10000 send,1,20000,20000

It replaces no file of another kind.

  $ gzip < perf.txt > notes.pb.gz; lever export cpu.pb -o notes.pb.gz
  lever: cannot write notes.pb.gz: it is another kind of file, which lever will not replace
  [1]

Folded stacks keep their counts.

  $ lever export stacks.folded --to folded -o - | diff - stacks.folded
