What agents record, as in an export. A line is CATEGORY NAME START END TID [ARGS], in microseconds; a mark has no length.

  $ . "$TESTDIR/env.sh"
  $ events() {
  >   awk 'BEGIN { printf "[" }
  >   { args = $0; if (!sub(/^[^"]*"/, "\"", args)) args = ""; gsub(/~/, " ", $2)
  >     printf "%s{\"ph\":\"%s\",\"cat\":\"%s\",\"name\":\"%s\",", (NR > 1 ? "," : ""), ($3 == $4 ? "i" : "X"), $1, $2
  >     printf "\"ts\":%s,\"dur\":%s,\"pid\":1,\"tid\":%d,\"args\":{%s}}\n", $3, $4 - $3, $5, args }
  >   END { print "]" }' >t.json
  > }
  $ gain() { rows what_if '\(.target): \(.saving_ns)\(if .note then ", " + .note else "" end)' t.json | grep "^$1"; }

CUDA's default stream waits for a blocking stream, so "short" takes over from "long". It ignores other streams.

  $ cat >default <<'END'
  > device_queue queue 0 0 1 "stream":1,"stream flags":1
  > device_queue queue 0 0 1 "stream":2,"stream flags":2
  > cuda_runtime cudaLaunchKernel 0 10 1 "id":1
  > device_kernel long 10 4010 11 "cause":1,"stream":1
  > cuda_runtime cudaLaunchKernel 10 20 1 "id":2
  > device_kernel short 4010 4015 12 "cause":2,"stream":2
  > cuda_runtime cudaLaunchKernel 20 30 1 "id":3
  > device_kernel last 4015 9015 11 "cause":3,"stream":1
  > END
  $ events <default && rows critical_path '\(.kind) \(.total_ns)' t.json | head -n 1
  kernel 9005000
  $ grep -v 'flags":2' default | events && rows critical_path '\(.kind) \(.total_ns)' t.json | head -n 1
  kernel 9000000

A graph's edges count even where they held nothing up.

  $ events <<'END' && gain left
  > device_graph_edge edge 0 0 1 "node":3,"after node":1
  > device_graph_edge edge 0 0 1 "node":3,"after node":2
  > cuda_runtime cudaGraphLaunch 0 10 1 "id":1
  > device_kernel left 10 4010 11 "cause":1,"stream":1,"node":1
  > device_kernel right 11 3010 12 "cause":1,"stream":2,"node":2
  > device_kernel join 4010 9010 11 "cause":1,"stream":1,"node":3
  > END
  left: 1000000

So do a wait list's events.

  $ events <<'END' && gain first
  > opencl clEnqueueNDRangeKernel 0 10 1 "id":1,"event":5
  > device_kernel other 10 3010 12 "cause":1,"stream":2
  > opencl clEnqueueNDRangeKernel 10 20 1 "id":2
  > device_kernel first 20 4020 11 "cause":2,"stream":1
  > opencl clEnqueueNDRangeKernel 20 30 1 "id":3,"waiter":2,"event":5
  > device_kernel second 4020 9020 11 "cause":3,"stream":1
  > END
  first: 1010000

Async work with no device times has no gain, nor has work that it may hide; and the device has no busy share.

  $ events <<'END' && gain '' && rows devices '\(.busy_share)' t.json
  > openacc acc~compute 0 10 1 "id":1
  > device_kernel async 2 8 11 "cause":1,"stream":1,"enqueue time only":1
  > openacc acc~compute 10 4020 1 "id":2,"blocking":1
  > device_kernel timed 15 4015 12 "cause":2
  > openacc acc~wait 4020 4025 1 "id":3,"blocking":2
  > END
  all kernels: null, it has no device times
  timed: null, 0 ns to 2.00 ms, by waits of unknown cause
  async: null, it has no device times
  null

Lever's own hashing is not part of the run that is replayed: 4 ms of 6 are the kernel's.

  $ events <<'END' && rows what_if '\(.target): \(.saving_ns) \(.gain * 100 | round)%' t.json
  > openacc acc~update 0 5000 1 "id":1,"blocking":1
  > device_h2d upload 0 2000 11 "cause":1,"bytes":8,"hashing ns":3000000
  > openacc acc~compute 5000 9000 1 "id":2,"blocking":1
  > device_kernel step 5000 9000 11 "cause":2
  > END
  step: 2000000 33%
  all uploads: 1000000 17%

In a loop of cudaMalloc, a kernel of 10 ms and cudaFree, a pool saves only those calls' own time.

  $ for i in 0 1 2 3; do
  >   t=$((i * 11000))
  >   echo "cuda_runtime cudaMalloc $t $((t + 60)) 1 \"id\":1$i"
  >   echo "device_alloc allocate $t $((t + 60)) 11 \"cause\":1$i,\"bytes\":65536,\"device address\":4096"
  >   echo "cuda_runtime cudaLaunchKernel $((t + 60)) $((t + 70)) 1 \"id\":2$i"
  >   echo "device_kernel step $((t + 70)) $((t + 10070)) 12 \"cause\":2$i,\"stream\":1"
  >   echo "cuda_runtime cudaFree $((t + 80)) $((t + 10110)) 1 \"id\":3$i"
  >   echo "device_free free $((t + 80)) $((t + 10110)) 11 \"cause\":3$i,\"device address\":4096"
  > done | events && rows findings '\(.kind) x\(.count) \(.saving_ns) \(.wall_saving_ns)' t.json
  allocation_in_loop x3 300000 300000

An upload is not unused once its address may have been given out.

  $ cat >unused <<'END'
  > cuda_runtime cudaMalloc 0 10 1 "id":1
  > device_alloc allocate 0 10 11 "cause":1,"bytes":65536,"device address":4096
  > cuda_runtime cudaMemcpy 20 30 1 "id":2
  > device_h2d upload 21 29 12 "cause":2,"bytes":65536,"device address":4096
  > cuda_runtime cudaFree 60 70 1 "id":3
  > device_free free 60 70 11 "cause":3,"device address":4096
  > END
  $ for line in 'zone work 40 50 1' 'cuda_runtime cudaIpcGetMemHandle 40 50 1' 'mpi MPI_Send 40 50 1' \
  >   'device_address_given_out given 40 40 1 "device address":4096'; do
  >   { cat unused; echo "$line"; } | events && echo "${line%% 4*}: $(rows findings '\(.kind)' t.json)"
  > done
  zone work: unused_upload
  cuda_runtime cudaIpcGetMemHandle: 
  mpi MPI_Send: 
  device_address_given_out given: 

An upload is no repeat if the run shows that the device's copy had changed.

  $ at='"bytes":4096,"device address":4096'
  $ for line in "device_d2h download 30 40 11 $at,\"host address\":90000,\"content hash\":7" \
  >   "device_d2h download 30 40 11 $at,\"host address\":90000,\"content hash\":9" "device_memset fill 30 40 11 $at"; do
  >   events <<END && rows findings '\(.kind)' t.json | grep -c repeated_upload
  > device_h2d upload 0 10 11 $at,"host address":8192,"content hash":7
  > device_kernel step 10 20 11
  > $line
  > device_h2d upload 50 60 11 $at,"host address":8192,"content hash":7
  > END
  > done
  1
  0
  0
  [1]

Unified memory's migrations are in the bytes moved. Occupancy follows from the device's limits: the registers have
room for four blocks of 256 threads.

  $ events <<'END' && lever gpu t.json | head -n 1 | grep -o '; [^.]*[.][^.]*[.][^.]*' && rows kernels '\(.occupancy)' t.json
  > device_limits device 0 0 1 "multiprocessors":2,"threads per multiprocessor":2048,"blocks per multiprocessor":32,"registers":65536,"shared memory":65536
  > cuda_runtime cudaLaunchKernel 0 10 1 "id":1
  > device_kernel step 10 1010 11 "cause":1,"stream":1,"registers":64,"grid x":100,"block x":256
  > device_h2d migration 20 520 12 "bytes":2097152,"migrated":1
  > END
  ; 2.00 MiB moved between host and device, 2.00 MiB of it by unified memory
  0.5
