# A made-up profile of 100 ms, as a Chrome trace. Workers a and b parse, and take cache_lock in
# lookup(). From 20 to 60 ms, a sleeps in refill() with the lock held; b waits for it from 30 ms.
# Times here are milliseconds.
def meta($name; $args): {ph: "M", name: $name, pid: 7, tid: 7, args: $args};
def own($id; $caller; $function; $declared; $line): meta("lever_stack"; {id: $id, caller: $caller,
	function: $function, module: "/bin/service", function_file: "service.c", function_line: $declared,
	file: "service.c", line: $line, flags: 1});
def libc($id; $caller; $function):
	meta("lever_stack"; {id: $id, caller: $caller, function: $function, module: "/lib/libc.so.6"});
def event($table; $track; $ms; $args):
	{ph: "P", name: $table, pid: 7, tid: (6 + $track), ts: ($ms * 1000), args: ({track: $track} + $args)};
def samples($track; $from; $count; $stack): range($count) |
	event("samples"; $track; $from + . + 1; {dur_ns: 1000000, stack: $stack, cpu: 0});
def wait($track; $from; $to; $stack; $args):
	event("waits"; $track; $to; {dur_ns: (($to - $from) * 1000000), stack: $stack} + $args);
def zone($track; $from; $to):
	{ph: "X", name: "request", pid: 7, tid: (6 + $track), ts: ($from * 1000), dur: (($to - $from) * 1000)};
[
	meta("lever_run"; {recorded: 63, wall_ns: 100000000, cpu_ns: 120000000, cores: 2}),
	meta("process_name"; {name: "service"}),
	(["main", "a", "b"] | to_entries[] | meta("lever_track"; {id: (.key + 1), name: .value}) + {tid: (7 + .key)}),
	own(1; 0; "worker"; 12; 13), own(2; 1; "parse"; 1; 2), own(3; 1; "parse"; 1; 4), own(4; 3; "parse"; 1; 3),
	libc(5; 4; "memcpy"), own(6; 1; "lookup"; 7; 8), libc(7; 6; "pthread_mutex_lock"),
	own(8; 1; "lookup"; 7; 9), own(9; 8; "refill"; 6; 6), libc(10; 9; "usleep"),
	own(11; 0; "main"; 15; 15), libc(12; 11; "pthread_join"),
	(1, 2, 3 | event("thread_starts"; .; 0; {}), event("thread_ends"; .; 100; {})),
	samples(2; 0; 20; 2), samples(2; 60; 40; 2), samples(3; 0; 30; 5), samples(3; 70; 30; 2),
	wait(2; 20; 60; 10; {kind: "sleep", held: 5, held_name: "cache_lock"}),
	wait(3; 30; 70; 7; {kind: "lock", object: 5, name: "cache_lock", in_line_ns: 10000000, waker: 2, waker_stack: 6}),
	wait(1; 0; 100; 12; {kind: "join", waker: 2, waker_stack: 1}),
	event("lock_sums"; 2; 100; {object: 5, name: "cache_lock", stack: 6, count: 9, contended: 1, wait_ns: 40000000}),
	event("allocations"; 3; 5; {stack: 4, count: 2, bytes: 4096}),
	if $ARGS.named.zones then zone(2; 0; 5), zone(2; 5; 10), zone(2; 10; 15), zone(2; 15; 65) else empty end
]
