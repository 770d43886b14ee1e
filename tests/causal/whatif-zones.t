Zones, MPI's calls and GPUs in a replay. The traces are made up, with times in milliseconds.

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

A rank that starts by an exec is one process, though a job's trace gives each of its programs another pid.

  $ jq 'map(if .name == "thread_starts" then .args.creator = .pid + 10 else . end) + [(1, 2) as $rank | {pid: ($rank + 10), tid: $rank} |
  >     . + {ph: "M", name: "lever_track", args: {id: .pid}}, . + {ph: "P", name: ("thread_starts", "thread_ends"), ts: -1, args: {track: .pid}}]' \
  >     t.json >exec.json && mv exec.json t.json
  $ gains --function target --speedup 90
  target: the whole run: 39

A rank that polls for its message until it comes is waiting too.

  $ jq -L. -n 'include "made"; [run(510), life(1, 2; 510), (range(0; 510; 51) |
  >     work(1; 1; .; . + 50), call("MPI_Isend"; 1; . + 50; . + 50.5; {bytes: 4}), flow("s"; 1; . + 50.1; . + 1),
  >     work(2; 2; .; . + 30), call("MPI_Test"; 2; . + 50; . + 51; {"polled ns": 2e7}), flow("f"; 2; . + 50.9; . + 1))]' >t.json
  $ gains --function target --speedup 90
  target: the whole run: 39

In each round, a thread starts a kernel of 60 ms, works for 20 in `target` and waits for the GPU. It then meets a thread that has
worked for 40. So `target` is hidden behind the kernel, and the other thread would be late next.

  $ jq -L. -n 'include "made"; def on_gpu($category; $args): {pid: 1, cat: $category, args: $args};
  >     [run(600), life(1, 2; 600), (range(0; 600; 60) |
  >     zone("cudaLaunchKernel"; 1; .; . + 0.01) + on_gpu("cuda_runtime"; {id: (. + 1)}),
  >     zone("solve"; 7; . + 0.01; . + 59.99) + on_gpu("device_kernel"; {cause: (. + 1), stream: 1}),
  >     work(1; 1; .; . + 20), zone("cudaDeviceSynchronize"; 1; . + 20; . + 60) + on_gpu("cuda_runtime"; {id: (. + 2)}),
  >     work(2; 2; .; . + 40), event("syncs"; 1; . + 60; {op: "barrier", object: 5, limit: 2}),
  >     event("syncs"; 2; . + 60; {op: "barrier", object: 5, limit: 2, dur_ns: 2e7}))]' >t.json
  $ gains --speedup 90
  solve: the whole run: 33
  other: the whole run: 0
  target: the whole run: 0
  $ gains --kernel solve --function other --speedup 90 | head -n 1
  solve + other: the whole run: 67
  $ lever whatif t.json --format json | jq -r '.tables.path[0] | [.function, .state] | join(": ")'
  solve: on the GPU
  $ gains --copy solve
  lever: --copy: t.json has no wait for a copy named 'solve'; 'lever gpu' lists those it has

A track with one event is no program that was cut off.

  $ jq -L. -n 'include "made"; [run(100), meta("lever_track"; 2; {id: 2}), event("thread_starts"; 2; 0; {}), life(1; 100), work(1; 1; 0; 100)]' >t.json
  $ gains --function target --speedup 50
  target: the whole run: 50

A fifth of this run is in lever's own wrappers, called from `target`. The program alone has only the rest.

  $ jq -L. -n 'include "made"; [run(1000), life(1; 1000), meta("lever_stack"; 1; {id: 3, caller: 1, function: "[lever]"}),
  >     work(1; 1; 0; 400), work(1; 3; 400; 600), work(1; 2; 600; 1000)]' >t.json
  $ gains --function target --speedup 50
  target: the whole run: 25

A function that calls no other is the fix, though recursion makes its caller seem deeper on average.

  $ jq -L. -n 'include "made"; [run(1000), life(1; 1000), meta("lever_stack"; 1; {id: 3, caller: 1, function: "leaf", flags: 1}),
  >     (range(4; 30) | meta("lever_stack"; 1; {id: ., caller: (if . == 4 then 1 else . - 1 end), function: "target", flags: 1})),
  >     work(1; 3; 0; 750), work(1; 29; 750; 820), work(1; 2; 820; 1000)]' >t.json
  $ lever whatif t.json --format json | jq -r '.tables.targets[0].target'
  leaf

Operators that are inlined at several places are part of their function.

  $ jq -L. -n 'include "made"; [run(900), life(1; 900), (range(6) |
  >     meta("lever_stack"; 1; {id: (10 + .), caller: 0, function: "solve", file: "a.c", line: (. + 1), flags: 1}),
  >     meta("lever_stack"; 1; {id: (20 + .), caller: (10 + .), function: ["add", "mul", "sub"][. % 3], flags: 3}),
  >     work(1; 20 + .; 150 * .; 150 * . + 150))]' >t.json
  $ lever whatif t.json --format json | jq -r '.tables.targets[] | select(.rank).target'
  solve

Where the machine's speed strayed, a cap is in doubt. A gain that does not hinge on another thread is not.

  $ doubt() { lever whatif t.json --format json "$@" | jq -r '.tables.curves[] | "\(.gain * 100 | round): \(.doubt)"'; }
  $ jq -L. -n 'include "made"; [run(500), life(1; 500), life(2; 300), work(1; 1; 0; 500), work(2; 2; 0; 300)] |
  >     .[0].args.unevenness = 300' >t.json
  $ doubt --function target --speedup 90; doubt --function target --speedup 25
  40: the machine's speed changed during the run
  25: null
