Traces in PyTorch's format, with times in microseconds that can be checked by hand.

  $ . "$TESTDIR/env.sh"
  $ events() {
  >   awk 'BEGIN { printf "[" }
  >   { host = $1 == "cuda_runtime" || $1 == "user_annotation"
  >     printf "%s{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%s,\"dur\":%s,\"pid\":%d,\"tid\":%d,", (NR > 1 ? "," : ""), $1, $2, $3, $4 - $3, host, $6
  >     printf "\"args\":{\"correlation\":%d,\"stream\":%d%s}}\n", $5, $6, ($7 ? ",\"bytes\":" $7 : "") }
  >   END { print "]" }'
  > }

A kernel of 100 runs beside a copy of 80, and the host waits for both. Halving the kernel gains only
the 10 by which it ends later; a faster copy gains nothing.

  $ events >overlap.json <<'END'
  > user_annotation step 0 130 0 1
  > cuda_runtime cudaLaunchKernel 0 5 1 1
  > kernel big 10 110 1 7
  > cuda_runtime cudaMemcpyAsync 10 15 2 1
  > gpu_memcpy Memcpy_HtoD 20 100 2 8 800000
  > cuda_runtime cudaDeviceSynchronize 20 115 3 1
  > END
  $ lever gpu overlap.json
  3 calls and 2 device operations in 115 us; 781 KiB moved between host and device. The device is the bottleneck: kernels are 87% of the critical path. Halving the time of kernel big would end the run 10.0 us sooner.
  
  kind    count    bytes     time   bandwidth
  alloc       0              0 ns
  h2d         1  781 KiB  80.0 us  9.31 GiB/s
  kernel      1            100 us
  d2h         0              0 ns
  d2d         0              0 ns
  memset      0              0 ns
  free        0              0 ns
  api         3            105 us
  
  kernel  count   total   share               mean     max
  big         1  100 us  100.0% ##########  100 us  100 us
  
  call                   count  on host  kernels   copies       up
  cudaLaunchKernel           1  5.00 us   100 us     0 ns      0 B
  cudaDeviceSynchronize      1  95.0 us     0 ns     0 ns      0 B
  cudaMemcpyAsync            1  5.00 us     0 ns  80.0 us  781 KiB
  
  region  count  on host  its kernels  ratio
  step        1   130 us       100 us  76.9% ########
  
  device    busy  idle  busy share             copy under kernel  of the run
       0  100 us  0 ns      100.0% ##########            80.0 us       87.0% #########
  
  critical path     time  share
  kernel          100 us  87.0% #########
  api            15.0 us  13.0% #
  
  what if        takes  2x faster saves  of the run             at most  note
  big           100 us          10.0 us        8.7% #           10.0 us
  all uploads  80.0 us             0 ns        0.0%                0 ns  the run does not wait for it
  
  No findings.
  lever: warning: overlap.json: 1 transfer with no content hash, so repeats and round trips among them are not found

Kernels on one stream follow each other, but none can start before its launch: the second's is at 60.

  $ events >queue.json <<'END'
  > cuda_runtime cudaLaunchKernel 0 5 1 1
  > kernel first 5 105 1 7
  > cuda_runtime cudaLaunchKernel 60 65 2 1
  > kernel second 105 125 2 7
  > cuda_runtime cudaStreamSynchronize 65 126 3 1
  > END
  $ rows what_if '\(.target): \(.saving_ns) \(.most_saving_ns)' queue.json
  all kernels: 50000 60000
  first: 40000 40000
  second: 10000 20000

An "async" copy from pageable memory keeps its caller for as long as it takes.

  $ events >pageable.json <<'END'
  > cuda_runtime cudaMemcpyAsync 0 1000 1 1
  > gpu_memcpy Memcpy_HtoD 10 1020 1 7 500
  > cuda_runtime cudaGetLastError 2000 2001 2 1
  > END
  $ rows what_if '\(.target): \(.saving_ns) \(.most_saving_ns)' pageable.json
  all uploads: 495000 990000

Short kernels are launch-bound only if the device waits for them: not when they are queued up.

  $ for gap in 10 2; do
  >   for i in $(seq 40); do
  >     echo "cuda_runtime cudaLaunchKernel $((i * 10)) $((i * 10 + 6)) $i 1"
  >     echo "kernel tiny $((1000 + i * gap)) $((1002 + i * gap)) $i 7"
  >   done | events >short.json
  >   echo "every $gap: $(rows findings '\(.kind) x\(.count) \(.saving_ns)' short.json)"
  > done
  every 10: launch_bound x39 234000
  every 2: 

Two implementations are compared by kind, and by kernel.

  $ lever gpu --baseline overlap.json queue.json 2>/dev/null
  0 B moved between host and device, from 781 KiB; times are of one run a side, noise included
  
  kind    count was  now  bytes were  now  time was      now  change
  alloc           0    0         0 B  0 B      0 ns     0 ns
  h2d             1    0     781 KiB  0 B   80.0 us     0 ns   -100%
  kernel          1    2         0 B  0 B    100 us   120 us  +20.0%
  d2h             0    0         0 B  0 B      0 ns     0 ns
  d2d             0    0         0 B  0 B      0 ns     0 ns
  memset          0    0         0 B  0 B      0 ns     0 ns
  free            0    0         0 B  0 B      0 ns     0 ns
  api             3    3         0 B  0 B    105 us  71.0 us  -32.4%
  
  kernel  count was  now  time was      now  change
  big             1    0    100 us     0 ns   -100%
  first           0    1      0 ns   100 us
  second          0    1      0 ns  20.0 us

Other input gets an answer that says what is missing.

  $ echo '[{"ph":"X","name":"a","ts":0,"dur":1,"pid":1,"tid":1}]' >plain.json
  $ lever gpu plain.json >/dev/null
  lever: warning: plain.json: no device work; record with --openacc, --openmp, --cuda, --opencl or --vulkan, or give a trace from PyTorch's profiler
  $ lever gpu absent.lever
  lever: absent.lever: No such file or directory
  [1]
  $ lever gpu --timeline --baseline plain.json plain.json
  lever: --timeline shows one run, so it does not go with --baseline
  [2]

Names stay text.

  $ events <<<'kernel \u001b[2J<b> 0 1 1 7' >odd.json
  $ lever gpu --table kernels odd.json 2>/dev/null | awk 'NR == 4 { print $1 }'
  \x1b[2J<b>
