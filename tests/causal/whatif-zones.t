Zones and MPI's calls in a replay. The traces are made up, with times in milliseconds.

  $ . "$SOURCE/tests/env.sh"
  $ need jq
  $ cat >made.jq <<'END'
  > def meta($name; $rank; $args): {ph: "M", name: $name, pid: $rank, tid: $rank, args: $args};
  > def event($name; $rank; $ms; $args): {ph: "P", name: $name, pid: $rank, tid: $rank, ts: ($ms * 1000), args: ($args + {track: $rank})};
  > def run($ms): meta("lever_run"; 1; {recorded: 63, wall_ns: ($ms * 1e6), cores: 2}),
  >     (["target", "other"] | to_entries[] | meta("lever_stack"; 1; {id: (.key + 1), caller: 0, function: .value, flags: 1}));
  > def life($rank; $ms): meta("lever_track"; $rank; {id: $rank}), event("thread_starts"; $rank; 0; {}), event("thread_ends"; $rank; $ms; {});
  > def work($rank; $stack; $from; $to): range($from; $to) | event("samples"; $rank; . + 0.5; {dur_ns: 1e6, stack: $stack});
  > def zone($name; $rank; $from; $to): {ph: "X", name: $name, pid: $rank, tid: $rank, ts: ($from * 1000), dur: (($to - $from) * 1000)};
  > def call($name; $rank; $from; $to; $args): zone($name; $rank; $from; $to) + {cat: "mpi", args: $args};
  > def flow($phase; $rank; $ms; $id): {ph: $phase, name: "message", cat: "mpi", id: $id, bp: "e", pid: $rank, tid: $rank, ts: ($ms * 1000)};
  > END
  $ gains() {
  >     lever whatif t.json --format json "$@" | jq -r '.tables.curves[] | [.target, .progress, (.gain * 100 | round + 0)] | join(": ")'
  > }

Each 100 ms has a request of 40 ms, half of which is in `target`.

  $ jq -L. -n 'include "made"; [run(1000), life(1; 1000), (range(0; 1000; 100) |
  >     zone("request"; 1; .; . + 40), work(1; 1; .; . + 20), work(1; 2; . + 20; . + 100))]' >t.json
  $ gains --zone request --speedup 50
  request: the whole run: 20
  $ gains --progress request --function target --speedup 50
  target: request (latency): 25
  target: request: 10

In each round, one rank works for 50 ms and the other for 30, and then they reduce. The second would be late next.

  $ jq -L. -n 'include "made"; [run(510), life(1, 2; 510), (range(0; 510; 51) |
  >     {collective: (. + 1 | tostring), blocking: 1, needed: 1} as $args |
  >     work(1; 1; .; . + 50), call("MPI_Allreduce"; 1; . + 50; . + 51; $args),
  >     work(2; 2; .; . + 30), call("MPI_Allreduce"; 2; . + 30; . + 51; $args))]' >t.json
  $ gains --function target --speedup 90
  target: the whole run: 39
  $ gains --function other --speedup 90
  other: the whole run: 0

The same with a message in each round. The receiver needs 31 ms for each of the ten.

  $ jq -L. -n 'include "made"; [run(510), life(1, 2; 510), (range(0; 510; 51) |
  >     work(1; 1; .; . + 50), call("MPI_Send"; 1; . + 50; . + 51; {blocking: 1, bytes: 4}), flow("s"; 1; . + 50.1; . + 1),
  >     work(2; 2; .; . + 30), call("MPI_Recv"; 2; . + 30; . + 51; {blocking: 1}), flow("f"; 2; . + 50.9; . + 1))]' >t.json
  $ gains --function target --speedup 90
  target: the whole run: 39
  $ gains --function other --speedup 90
  other: the whole run: 0
