What the CUDA agent records beyond calls and their work, under the stand-in for the driver.

  $ . "$TESTDIR/env.sh"
  $ need_cuda; need gcc
  $ need gpu_cuda # Only CUDA 13 builds it.
  $ live() { LD_LIBRARY_PATH=$PROGRAMS/cuda "$@" >/dev/null; }
  $ gains() { rows what_if '\(.target) \(.saving_ns / 1000) \(.most_saving_ns / 1000)' trace.lever | grep -v '^all'; }

A kernel of 1,000 us waits for another by an event, and so not for the bystander that ends 110 us before it starts.
The default stream, 7, takes turns with the blocking one.

  $ live record --cuda -- gpu_cuda events && gains
  second 500 1000
  first 500 985
  bystander 0 0
  $ marks device_queue '\(.stream) \(.["stream flags"])'
  7 1
  8 2

In a graph, "join" needs both "long", of 1,000 us, and "short", of 800.

  $ live record --cuda -- gpu_cuda graph && gains
  long 200 200
  join 50 100
  short 0 0

With 64 registers a thread, a multiprocessor's 65,536 hold half of its 2,048 threads.
Each of the two uploads is hashed once, though the runtime makes it through the driver.

  $ live record --cuda -- gpu_cuda && rows kernels '\(.registers) \(.shared_bytes) \(.occupancy)' trace.lever | head -n 1
  64 1024 0.5
  $ marks device_copy_arguments '\(has("content hash"))'
  true
  true

Unified memory's migrations count as copies. Where CUPTI cannot see them, lever says so.

  $ live record --cuda -- gpu_cuda managed && totals | grep -e h2d -e d2h
  h2d,2,131072
  d2h,1,65536
  $ NO_MIGRATIONS=1 live record --cuda -- gpu_cuda managed
  lever: warning: the program uses unified memory, whose migrations CUPTI cannot record on this system, so the bytes moved are too low

An async upload is not hashed while a function that was queued before it may yet fill it.

  $ live record --cuda -- gpu_cuda filled_late && marks device_copy_arguments '\(has("content hash"))'
  true
  false
  true

An upload that no kernel reads is unused, unless MPI is there to send it, or another process shares the memory.

  $ live record --cuda -- gpu_cuda overwritten && rows findings '\(.kind)' trace.lever
  unused_upload
  $ SHARED=1 live record --cuda -- gpu_cuda overwritten && rows findings '\(.kind)' trace.lever
  $ gcc -shared -x c /dev/null -o libmpi.so.40
  $ live record --cuda -- gpu_cuda overwritten 0 ./libmpi.so.40 && rows findings '\(.kind)' trace.lever

NCCL gathers 1,000 floats from each of 4 ranks. Then one kernel sends 300 halves, and receives 250.

  $ live record --cuda -- gpu_cuda collectives && marks device_copy_arguments '\(.bytes)'
  16000
  600
  $ rows collectives '\(.bytes)' trace.lever | awk '{ n += $1 } END { print n }'
  16600

A driver for CUDA 12 gets CUPTI 12, though lever was built with 13, and one for CUDA 11 has none.

  $ mkdir old; ln -s "$PROGRAMS/cuda/libcuda.so.1" old/
  $ gcc -shared -Wl,--no-as-needed old/libcuda.so.1 -o old/libcupti.so.12
  $ DRIVER_VERSION=12040 LD_LIBRARY_PATH=$PWD/old record --cuda -- gpu_cuda && totals | grep kernel
  done
  kernel,3,0
  $ DRIVER_VERSION=11080 LD_LIBRARY_PATH=$PWD/old record --cuda -- gpu_cuda 2>&1 | grep -o 'CUDA is not recorded[^;]*'
  CUDA is not recorded: there is no libcupti.so.12 or .13 that the driver can run
