OpenACC goes through the real libgomp to a stand-in device with memory of its own.

  $ . "$TESTDIR/env.sh"
  $ need gcc
  $ c=$TESTDIR/programs/openacc.c
  $ build_acc gcc acc "$c"
  $ export LD_LIBRARY_PATH=$PROGRAMS/device DEVICE_LOG=device.log

Each run prints what it does untraced, and lever's totals equal the device's own counts.

  $ trace() {
  >   local ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 # Some leave memory on the device on purpose.
  >   ./acc "$1" >plain && record --openacc -- ./acc "$1" | diff plain - &&
  >     totals | head -n 4 | diff device.log -
  > }

A vector add, with data and update directives. The end of a data region has the line of its start.

  $ trace add && timeline "$c"
  acc data <add: data>
  | alloc 192 KiB
  | h2d 65536
  | h2d 65536
  acc compute <add: first>
  | kernel
  acc update <add: self>
  | d2h 32768
  acc update <add: device>
  | h2d 65536
  acc compute <add: second>
  | kernel
  acc end data <add: data>
  | d2h 65536
  | free
  $ findings "$c"

Clauses on data that is present move nothing, and show nothing.

  $ trace nested && timeline "$c"
  acc enter data <nested: enter>
  | alloc 64 KiB
  | h2d 65536
  acc data <nested: outer>
  | alloc 64 KiB
  | h2d 65536
  acc data <nested: inner>
  acc compute <nested: serial>
  | kernel
  acc end data <nested: inner>
  acc end data <nested: outer>
  | d2h 65536
  | free
  acc exit data <nested: exit>
  | free
  $ findings "$c"

Async work belongs to the directive that asked for it, even a free that another thread does later.
The launch has more waits than are passed on in one piece.

  $ trace queues && timeline "$c"
  acc enter data <queues: x>
  | alloc 64 KiB
  | h2d 65536
  acc enter data <queues: y>
  | alloc 64 KiB
  | h2d 65536
  acc compute <#pragma acc parallel>
  | alloc 64 KiB
  | kernel
  | d2h 65536
  | free
  acc wait <queues: wait>
  acc exit data <queues: exit>
  | free
  | free
  $ lever sql --format csv trace.lever 'SELECT name FROM tracks WHERE name LIKE "OpenACC%" GROUP BY name'
  name
  OpenACC device 0
  OpenACC device 0 queue 1
  OpenACC device 0 queue 3
  OpenACC device 0 queue 70000
  $ warnings

That work is timed on its queue, and each wait names its queue: 3 is a queue that waits, and 1 the host.

  $ marks 'device_kernel|device_h2d|device_d2h' '\(has("enqueue time only"))' | sort -u
  false
  $ marks device_wait_for '\(.waiter) \(.stream) for \(.["awaited stream"])' | sort
  1 null for 3
  3 3 for 1
  3 3 for 70000

Three threads at once keep their work apart.

  $ trace threads && rows lines '\(.name) \(.at) x\(.count) \(.h2d_bytes) \(.d2h_bytes)' trace.lever | named "$c" | sort
  acc compute <threads: loop> x60 (0|480) 0 (re)
  acc data <threads: data> x3 196608 0
  acc end data <threads: data> x3 0 196608
  $ rows timeline '\(.depth) \(.kind)' --timeline trace.lever | uniq -c | grep -c '^ *1 1 kernel'
  60
  $ findings "$c"

Routines have their arguments and results. What is never freed is a leak.

  $ trace routines
  $ rows timeline '\(.name) \(.bytes // "-") \(.detail)' --timeline trace.lever | sed 's/0x[0-9a-f]*/ADDRESS/; s/ $//'
  acc_init - device type 1
  acc_get_num_devices - device type 5, result 2
  acc_set_device_num - device 1, device type 5
  acc_copyin 65536 returned ADDRESS
  allocate 65543
  upload 65536
  acc_copyin 65536 returned ADDRESS
  acc_create 65536 returned ADDRESS
  allocate 65543
  acc_is_present 65536 result 0
  acc_is_present 65536 result 1
  acc_deviceptr - returned ADDRESS
  acc_memcpy_to_device 65536
  upload 65536
  acc_update_self_async 65536 async 2
  download 65536 OpenACC device 1 queue 2
  acc_wait - value 2
  acc_delete 65536
  free -
  acc_copyout_finalize 65536
  download 65536
  free -
  acc_malloc 1000 returned ADDRESS
  allocate 1000
  $ rows devices 'device \(.device): peak \(.peak_bytes), leaked \(.leaked_bytes)' trace.lever
  device 1: peak 131086, leaked 1000
  $ rows leaks '\(.name) x\(.count) \(.bytes)' trace.lever
  acc_malloc x1 1000

Each kind of wasted transfer is found on its line.

  $ trace wasteful && findings "$c"
  tiny_copies <wasteful: tiny> x20 0
  unchanged_download <wasteful: read only> x1 65536
  unused_upload <wasteful: freed> x1 65536
  unused_upload <wasteful: overwritten> x1 65536

An export has an arrow to each operation, and gives the same answers.

  $ lever export trace.lever -o trace.json
  $ { jq '[.traceEvents[] | select(.ph == "f")] | length' trace.json
  >   totals | awk -F, '$1 != "api" { n += $2 } END { print n }'; } | uniq
  3[67] (re)
  $ diff <(lever gpu trace.lever 2>/dev/null) <(lever gpu trace.json 2>/dev/null)

An async download is hashed once it has arrived. The runtime's own small copies are no finding, nor is
data that has no room to stay.

  $ trace async && findings "$c"
  missing_data_region <async: loop> x4 262144
  $ trace thrifty && findings "$c"

Filters say what they left out, and findings that would rest on a part are not made.

  $ record --openacc --min-transfer 1K -- ./acc wasteful >/dev/null
  lever: warning: --gpu-calls or --min-transfer left out 2[01] calls or operations (re)
  $ warnings; lever gpu trace.lever 2>/dev/null | grep -c -i findings
  lever: warning: trace.lever: --gpu-calls or --min-transfer left out 2[01] calls or operations (re)
  lever: warning: trace.lever: no findings are sought, as the filters left part of the work out
  0
  [1]
  $ record --openacc --gpu-calls launch,wait -- ./acc add >/dev/null 2>&1; timeline "$c"
  acc compute <add: first>
  | kernel
  acc compute <add: second>
  | kernel
  $ record --openacc --no-hash -- ./acc wasteful >/dev/null; findings "$c"
  tiny_copies <wasteful: tiny> x20 0
  unused_upload <wasteful: freed> x1 65536
  unused_upload <wasteful: overwritten> x1 65536
  $ warnings
  lever: warning: trace.lever: 7 transfers with no content hash, so repeats and round trips among them are not found
  $ lever record --openacc --gpu-calls copy,kernels -- ./acc
  lever: --gpu-calls: 'kernels' is not alloc, copy, launch, wait or other
  [2]
  $ lever record --openacc --min-transfer K -- ./acc
  lever: --min-transfer: 'K' is not a size, such as 4096 or 4K
  [2]
  $ lever record --no-hash -- ./acc
  lever: --no-hash needs --openacc, --openmp, --cuda or --opencl
  [2]

The exit status is the program's, and when libgomp ends it, the trace shows where.

  $ record --openacc -- ./acc add 7 >/dev/null
  [7]
  $ ASAN_OPTIONS=detect_leaks=0 record --openacc -- ./acc absent 2>/dev/null
  [1]
  $ counts trace.lever
  acc compute,1,1
  allocate,1,0

On the host nothing is transferred, and lever says why.

  $ ACC_DEVICE_TYPE=host record --openacc -- ./acc nested
  536952833
  lever: warning: OpenACC ran on the host, so nothing was transferred: ACC_DEVICE_TYPE is host
  $ NO_DEVICE=1 record --openacc -- ./acc nested
  536952833
  lever: warning: OpenACC ran on the host, so nothing was transferred: libgomp's plugin found no device, or the program chose the host
  $ totals | grep -v ',0,0$'
  api,7,0
  $ record --openacc -- ./acc if
  536985600
  lever: warning: an OpenACC region ran on the host and moved nothing, as its if clause was false

Without -g there is only the function.

  $ strip --strip-debug acc -o bare
  $ record --openacc -- ./bare threads >/dev/null
  $ rows lines '\(.file)' trace.lever | sort -u
  (in add_in_thread)
  $ lever gpu trace.lever 2>&1 | grep -o 'with no source line.*'
  with no source line; compile with -g

A library that is opened RTLD_LOCAL brings libgomp with it, as a Python extension does.

  $ build_acc gcc module.so "$c" -shared -fPIC
  $ cat >loader.c <<'END'
  > #include <dlfcn.h>
  > int main(int argc, char **argv)
  > {
  > 	return ((int (*)(int, char **))dlsym(dlopen("./module.so", RTLD_NOW), "main"))(argc, argv);
  > }
  > END
  $ gcc ${SANITIZED:+"-fsanitize=$SANITIZED"} loader.c -o loader -ldl
  $ record --openacc -- ./loader add >/dev/null; totals | head -n 4 | diff device.log -

Programs that only look for OpenACC, or have an acc_ function of their own, run as before.

  $ echo 'long acc_create(long a, long b, long c, long d, long e, long f, long g) { return a + g; }' >other.c
  $ cat >probe.c <<'END'
  > #include <stdio.h>
  > int acc_get_num_devices(int type) __attribute__((weak));
  > long acc_create(long, long, long, long, long, long, long);
  > int main(void)
  > {
  > 	printf("%d %ld\n", acc_get_num_devices ? acc_get_num_devices(0) : 0, acc_create(1, 2, 3, 4, 5, 6, 7));
  > }
  > END
  $ gcc -shared -fPIC other.c -o other.so && gcc ${SANITIZED:+"-fsanitize=$SANITIZED"} probe.c ./other.so -o probe
  $ record --openacc -- ./probe
  0 8

So does one with a library that needs static thread-local storage, as allocators do.

  $ echo '__thread char cache[4000000] __attribute__((tls_model("initial-exec"))); char *get(void) { return cache; }' >tls.c
  $ gcc -shared -fPIC tls.c -o tls.so
  $ gcc ${SANITIZED:+"-fsanitize=$SANITIZED"} probe.c -Wl,--no-as-needed ./other.so ./tls.so -o probe
  $ record --openacc -- ./probe
  0 8

Two arrays that differ in two values, and take turns, are not taken for the same data.

  $ cat >differ.c <<'END'
  > static float v[256], w[256];
  > int main(void)
  > {
  > #pragma acc data create(v) copy(w)
  > 	for (int step = 0; step < 10; step++) {
  > 		v[1] = step % 2 ? 4 : 2;
  > 		v[8] = step % 2 ? 15 : 2;
  > #pragma acc update device(v)
  > #pragma acc parallel loop present(v, w)
  > 		for (int i = 0; i < 256; i++)
  > 			w[i] += v[i];
  > 	}
  > }
  > END
  $ build_acc gcc differ differ.c && record --openacc -- ./differ
  $ marks device_h2d '\(select(.bytes == 1024)["content hash"])' | tail -n 10 | sort | uniq -c | awk '{ print $1 }'
  5
  5
