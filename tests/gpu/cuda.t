The CUDA agent, under a stand-in for the driver. The real CUPTI walks the buffers and names the calls.

  $ . "$TESTDIR/env.sh"
  $ need_cuda; need gcc
  $ need gpu_cuda # Only CUDA 13 builds it.
  $ c=$TESTDIR/programs/cuda.c
  $ live() { LD_LIBRARY_PATH=$PROGRAMS/cuda:$PROGRAMS/device "$@"; }

Work is joined to its call by id: the first kernel runs during the two calls after its own.

  $ live record --cuda -- gpu_cuda
  done
  $ rows timeline '\("| " * .depth // "")\(.name): \(.total_ns / 1000) us \(.bytes // "-") \(.detail)' --timeline trace.lever | sed 's/ result 0//'
  cudaMalloc: 30 us -
  | allocate: 30 us 1048576 
  cudaMallocHost: 10 us -
  cudaMemcpy: 20 us -
  | upload: 10 us 65536 CUDA device 0 stream 7
  cudaLaunchKernel: 5 us -
  | void scale<float>(float*, int): 100 us - 128x2 of 256, CUDA device 0 stream 7
  cudaMemsetAsync: 5 us -
  | memset: 10 us 512 CUDA device 0 stream 8
  cudaDeviceSynchronize: 95 us -
  cudaMemcpy: 20 us -
  | upload: 10 us 65536 CUDA device 0 stream 7
  cudaGraphLaunch: 5 us -
  | node: 10 us - 128x2 of 256, CUDA device 0 stream 7
  | node: 10 us - 128x2 of 256, CUDA device 0 stream 7
  cudaMemcpy: 35 us -
  | download: 10 us 65536 CUDA device 0 stream 7
  cudaMemcpy: 10 us -
  | copy on device: 4 us 65536 CUDA device 0 stream 7
  cudaMemcpy: 10 us -
  | copy on host: 4 us 65536 CUDA device 0 stream 7
  cudaMemcpyPeer: 10 us -
  | copy between devices: 6 us 100 CUDA device 0 stream 7
  cudaFree: 20 us -
  | free: 20 us 1048576 
  $ rows totals '\(.kind) x\(.count) \(.bytes) \(.total_ns)' trace.lever
  alloc x1 1048576 30000
  h2d x2 131072 20000
  kernel x3 0 120000
  d2h x1 65536 10000
  d2d x2 65636 10000
  memset x1 512 10000
  free x1 1048576 20000
  other x1 65536 4000
  api x13 0 275000
  $ rows devices '\(.busy_ns) \(.idle_ns) \(.overlap_ns) \(.peak_bytes) \(.leaked_bytes)' trace.lever
  160000 73000 10000 1048576 0

The records are on lever's clock, so calls fall in the program's own zone, and take its line.

  $ findings "$c"
  repeated_upload <zone> x1 65536
  $ rows regions '\(.name) \(.kernel_ns)' trace.lever
  solve 120000
  $ lever export trace.lever -o trace.json && jq '[.traceEvents[] | select(.ph == "f")] | length' trace.json
  13

  $ WHOLE=1 live record --cuda --whole-graphs -- gpu_cuda && rows kernels '\(.name) \(.total_ns)' trace.lever
  done
  void scale<float>(float*, int) 100000
  graph 2 20000

Many buffers lose nothing. These kernels are shorter than their launches.

  $ live record --cuda -- gpu_cuda none 5000 && totals | grep -e kernel -e api
  done
  kernel,5000,0
  api,5000,0
  $ rows findings '\(.kind) \(.count) \(.saving_ns)' trace.lever | awk '{ n += $2; ns += $3 } END { print $1, n, ns }'
  launch_bound 4999 29994000

Dropped records, records with no times and work with no call are counted. An upload from an address
that is not the host's is not hashed, and does no harm.

  $ live record --cuda -- gpu_cuda faults
  done
  lever: warning: left out 1 CUDA record with no timestamps; work that is still running at exit has none
  lever: warning: CUPTI dropped 42 records, so the totals are too low
  $ warnings | tail -n 2
  lever: warning: trace.lever: 1 device operation with no call in the trace: in the totals, but on no line
  lever: warning: trace.lever: 1 transfer with no content hash, so repeats and round trips among them are not found

With OpenACC, external ids lead from the device's work to its directive. Each operation counts once,
with CUPTI's times, which for the stand-in are 1 us a copy and 5 us a kernel.

  $ build_acc gcc acc "$TESTDIR/programs/openacc.c"
  $ DEVICE_CUDA=1 DEVICE_LOG=device.log live record --openacc --cuda -- ./acc queues >/dev/null
  $ totals | head -n 4 | diff device.log -
  $ rows timeline '\(.name) \(.total_ns) \(.detail)' --timeline trace.lever | sed '/^acc/s/ [0-9].*//' | grep -v -e ^alloc -e ^free
  acc enter data
  upload 1000 CUDA device 0 stream 13
  acc enter data
  upload 1000 CUDA device 0 stream 13
  acc compute
  queues._omp_fn.0 5000 80 of 32, CUDA device 0 stream 13
  download 1000 CUDA device 0 stream 13
  acc wait
  acc exit data
  $ warnings

The two uploads and the download are each hashed once, and not by both agents.

  $ marks 'device_.*' '\(has("content hash"))' | grep -c true
  3

If another profiler holds CUPTI, lever says so and records the rest.

  $ CUPTI_TAKEN=1 live record --cuda -- gpu_cuda && counts trace.lever 2>/dev/null
  done
  lever: warning: CUDA is not recorded: another profiler, such as Nsight or PyTorch's, holds CUPTI
  solve,1,0
  $ CUDA_INJECTION64_PATH=/opt/nsight/inject.so live record --cuda -- true
  lever: warning: --cuda: another profiler has it: CUDA_INJECTION64_PATH is /opt/nsight/inject.so; recording the rest

A timer flushes CUPTI, so _exit() does not lose a kernel, nor the one that it launched on the device.

  $ live record --cuda -- gpu_cuda abrupt 2>&1 | grep CUDA && totals | grep kernel
  lever: warning: 1 CUDA program ended without exit(), so the last of the device work is missing
  kernel,2,0

CUPTI's fatal errors are reported.

  $ live record --cuda -- gpu_cuda fatal
  done
  lever: warning: CUDA's recording stopped early: CUPTI answered CUPTI_ERROR_OUT_OF_MEMORY
