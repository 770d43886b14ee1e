The ways that work waits, in PyTorch's format. A line is CATEGORY NAME START END ID TID [MORE ARGS], in microseconds.

  $ . "$TESTDIR/env.sh"
  $ events() {
  >   awk 'BEGIN { printf "[" }
  >   { host = $1 == "cuda_runtime"; more = $0; if (!sub(/^[^"]*"/, ",\"", more)) more = ""
  >     printf "%s{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%s,\"dur\":%s,\"pid\":%d,\"tid\":%d,", (NR > 1 ? "," : ""), $1, $2, $3, $4 - $3, host, $6
  >     printf "\"args\":{\"correlation\":%d,\"stream\":%d%s}}\n", $5, $6, more }
  >   END { print "]" }' >t.json
  > }
  $ gains() { rows what_if '\(.target): \(.saving_ns)\(if .note then ", " + .note else "" end)' t.json; }

The host waits for an event after "first", and not for "other".

  $ events <<'END' && gains | grep -e first -e other
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel first 10 4010 1 7
  > cuda_runtime cudaLaunchKernel 30 40 3 1
  > kernel other 40 3040 3 8
  > cuda_runtime cudaEventSynchronize 60 4015 4 1
  > cuda_sync Event 61 4014 4 -1 "wait_on_stream":7,"wait_on_cuda_event_record_corr_id":2
  > cuda_runtime cudaDeviceSynchronize 10000 10010 6 1
  > END
  first: 2000000
  other: 0, the run does not wait for it

A stream waits for another's event. If the trace does not name it, the times tell. If nothing does, no gain is given.

  $ cat >chain <<'END'
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel producer 10 8010 1 7
  > cuda_runtime cudaStreamWaitEvent 50 52 4 1
  > cuda_sync Wait 50 52 4 8 "wait_on_stream":7,"wait_on_cuda_event_record_corr_id":3
  > cuda_runtime cudaLaunchKernel 60 70 5 1
  > kernel consumer 8010 10010 5 8
  > cuda_runtime cudaDeviceSynchronize 80 10015 6 1
  > END
  $ events <chain && gains | grep producer
  producer: 4000000
  $ grep -v cuda_sync chain | events && gains | grep producer
  producer: 4000000
  $ grep -v cuda_sync chain | sed 's/10 8010 1 7/10 3010 1 8/' | events && gains | grep producer
  producer: null, 0 ns to 1.50 ms, by waits of unknown cause
  $ rows critical_path '\(.kind) \(.total_ns)' t.json | grep unknown
  unknown 5000000

An unnamed wait that held nothing up might do so after a speedup: "second" may have to wait for "other".
It cannot have been for work that was still running.

  $ cat >unnamed <<'END'
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel other 10 8010 1 8
  > cuda_runtime cudaLaunchKernel 10 20 2 1
  > kernel first 20 10020 2 7
  > cuda_runtime cudaStreamWaitEvent 50 52 3 1
  > cuda_runtime cudaLaunchKernel 60 70 4 1
  > kernel second 10020 20020 4 7
  > END
  $ events <unnamed && gains | grep first
  first: null, 2.01 ms to 5.00 ms, by waits of unknown cause
  $ sed 's/10 8010/10 11010/' unnamed | events && gains | grep first
  first: 5000000

A download to pageable memory holds its caller until an event on another stream. That is not the time of its launch.

  $ events <<'END' && gains | grep ^step
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel step 10 10010 1 7
  > cuda_runtime cudaMemcpyAsync 20 10030 2 1
  > gpu_memcpy Memcpy_DtoH 10015 10020 2 8
  > cuda_runtime cudaStreamSynchronize 10040 10045 3 1
  > END
  step: 5000000

A kernel that starts as another's last blocks run was waiting for room.

  $ events <<'END' && gains | grep ^wide && rows critical_path '\(.kind) \(.total_ns)' t.json
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel wide 10 40010 1 7
  > cuda_runtime cudaLaunchKernel 20 30 2 1
  > kernel small 39010 41010 2 8
  > END
  wide: 20000000
  kernel 41000000
  api 10000

A graph has its place on its stream, whichever streams its nodes are on.

  $ events <<'END' && gains | grep -e ^before -e ^left
  > cuda_runtime cudaLaunchKernel 0 10 1 1
  > kernel before 10 4010 1 7
  > cuda_runtime cudaGraphLaunch 20 30 2 1
  > kernel left 4010 8010 2 7
  > kernel right 4011 7010 2 8
  > cuda_runtime cudaLaunchKernel 40 50 3 1
  > kernel after 8010 18010 3 7
  > END
  before: 2000000
  left: 1000000

Threads that are never in calls at once hand over to each other, as OpenMP's do for target tasks.

  $ for i in 0 1 2 3; do
  >   echo "cuda_runtime cudaLaunchKernel $((i * 2000)) $((i * 2000 + 10)) 1$i 1$i"
  >   echo "kernel step $((i * 2000 + 10)) $((i * 2000 + 1010)) 1$i 7"
  >   echo "cuda_runtime cudaDeviceSynchronize $((i * 2000 + 20)) $((i * 2000 + 1020)) 2$i 1$i"
  > done | events && gains
  step: 2000000

Nothing waits for a thread that only polls. One that polls for its own work does wait for that.

  $ for thread in 2 1; do
  >   { echo 'cuda_runtime cudaLaunchKernel 0 10 1 1'; echo 'kernel step 10 10010 1 7'
  >     for at in 100 5100 10100; do echo "cuda_runtime cudaEventQuery $at $((at + 3)) $at $thread"; done
  >   } | events && gains
  > done
  step: 5000000
  step: 5000000

Launches block while 1,024 kernels are pending. That time is the kernels'.

  $ awk 'BEGIN { for (i = 0; i < 3000; i++) {
  >   end = 100 * (i - 1023) + 2; if (end <= at) end = at + 1
  >   print "cuda_runtime cudaLaunchKernel", at + 0, end, i + 1, 1; at = end
  >   print "kernel step", 100 * i + 1, 100 * i + 101, i + 1, 7 } }' | events && gains
  step: 150000000

cudaFree waits for the kernel, and that is none of the free's own time.

  $ for i in 0 1 2; do
  >   echo "cuda_runtime cudaLaunchKernel $((i * 11000)) $((i * 11000 + 10)) 1$i 1"
  >   echo "kernel step $((i * 11000 + 10)) $((i * 11000 + 10010)) 1$i 7"
  >   echo "cuda_runtime cudaFree $((i * 11000 + 20)) $((i * 11000 + 10060)) 2$i 1"
  > done | events && gains && rows totals '\(.kind) \(.total_ns)' t.json | grep free
  step: 15000000
  free 150000

Each of 20 steps is a launch and a wait for it, but the waits have been taken out, and 999 other calls too. The
ids show that, so the host does not get the blame. With no ids missing, it does.

  $ steps() {
  >   for i in $(seq 20); do
  >     echo "cuda_runtime cudaLaunchKernel $((i * 1000)) $((i * 1000 + 10)) $((i * $1)) 1"
  >     echo "kernel step $((i * 1000 + 10)) $((i * 1000 + 910)) $((i * $1)) 7"
  >   done | events && gains && lever gpu t.json | grep -o 'The [a-z ]*bottleneck[a-z ]*'
  > }
  $ steps 1000
  step: null, 450 us to 9.00 ms, by waits of unknown cause
  lever: warning: t.json: its correlation ids show that most calls have been taken out of it, * (glob)
  The bottleneck is not known
  $ steps 1
  step: 450000
  The host is the bottleneck

A gain that rests on one launch says so. Kernels have their resources, and collectives their size and overlap.

  $ events <<'END' && gains | grep ^step
  > cuda_runtime cudaGraphLaunch 0 10 1 1
  > kernel step 10 1010 1 7 "registers per thread":32,"shared memory":512,"est. achieved occupancy %":25
  > kernel step 1010 1020 1 7
  > kernel step 1020 1030 1 7
  > kernel ncclAllReduce 10 110 1 8 "In msg nelems":100,"dtype":"Float"
  > END
  step: 510000, one launch of 3 takes 1.00 ms of its 1.02 ms
  $ rows kernels '\(.registers) \(.shared_bytes) \(.occupancy)' t.json | head -n 1
  32 512 0.25
  $ rows collectives '\(.bytes) \(.total_ns) \(.overlap_ns)' t.json
  400 100000 100000

Memory does not grow with streams times synchronisations, which here would be 25 million.

  $ awk 'BEGIN { for (i = 0; i < 5000; i++) {
  >   print "cuda_runtime cudaLaunchKernel", 200 * i, 200 * i + 5, 2 * i + 1, 1
  >   print "kernel step", 200 * i + 10, 200 * i + 110, 2 * i + 1, i
  >   print "cuda_runtime cudaDeviceSynchronize", 200 * i + 5, 200 * i + 115, 2 * i + 2, 1 } }' | events
  $ ([ -n "${SANITIZED-}" ] || ulimit -d 200000; gains)
  step: 250000000
