The CUDA agent on a real GPU. `./dev test gpu` runs this.

  $ . "$TESTDIR/env.sh"
  $ need_gpu
  $ nvcc -O2 -g -arch=native "$SOURCE/examples/gpu/steps.cu" -o steps -ldl
  $ ./steps 10 >plain && record --cuda --nvtx -- ./steps 10 | diff plain -
  $ totals | grep -e h2d -e kernel -e d2h
  h2d,20,83886080
  kernel,10,0
  d2h,10,41943040
  $ rows kernels '\(.name) \(.shape) \(.total_ns > 0)' trace.lever
  advance(float*, float const*, int) 4096 of 256 true
  $ rows findings '\(.kind) \(.name) x\(.count) \(.bytes)' trace.lever | sort
  repeated_upload step x9 37748736
  round_trip step x9 75497472
  $ rows regions '\(.name) x\(.count) \(.kernel_ns < .total_ns)' trace.lever
  step x10 true

Every operation has its call, and none was dropped.

  $ warnings
