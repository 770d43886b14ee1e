OpenCL, on a real runtime.

  $ . "$TESTDIR/env.sh"
  $ export POCL_CACHE_DIR=$BUILD/pocl-cache ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0
  $ need gpu_opencl gcc; need_pocl
  $ c=$TESTDIR/programs/opencl.c

The program sees no difference: not in its results, nor in its errors, nor that profiling is on.

  $ gpu_opencl plain | tee plain
  -30
  -7 0 0
  32766
  $ record --opencl -- gpu_opencl plain old | diff plain -
  $ record --opencl -- gpu_opencl plain | diff plain -
  $ timeline "$c" | sed -n '/create x/,$p'
  clCreateBuffer <create x>
  | alloc 64 KiB
  | h2d 65536
  clCreateBuffer <create y>
  | alloc 128 KiB
  clEnqueueFillBuffer <fill>
  | memset 131072
  clSetKernelArg <argument>
  clEnqueueNDRangeKernel <launch>
  | kernel
  clWaitForEvents <wait>
  clEnqueueCopyBuffer <copy>
  | d2d 65536
  clEnqueueReadBuffer <read>
  | d2h 65536
  clEnqueueReadBuffer <refused>
  clReleaseMemObject <not the last>
  clReleaseMemObject <release>
  | free
  $ rows kernels '\(.name) x\(.count) \(.shape)' trace.lever
  twice x1 256 of 64
  $ rows leaks '\(.at) \(.bytes)' trace.lever | named "$c"
  <create y> 131072
  $ findings "$c"

The device's times are on lever's clock: no work starts before its call, and the kernel is over
before the wait for it is.

  $ lever gpu --timeline --format json trace.lever | jq -c '.tables.timeline as $t | [
  >   ([range(1; $t | length) | select($t[.].depth == 1 and $t[. - 1].depth == 0) | $t[.].start_ns >= $t[. - 1].start_ns] | all),
  >   ([$t[] | select(.name == "twice" or .name == "clWaitForEvents") | .start_ns + .total_ns] | .[0] <= .[1])]'
  [true,true]

  $ record --opencl -- gpu_opencl wasteful && findings "$c"
  524256
  allocation_in_loop <allocation> x4 0
  round_trip <upload> x4 524288

Work that never runs is counted, and does not hold the exit up.

  $ record --opencl -- gpu_opencl stuck
  16383
  lever: warning: left out 1 OpenCL command with no times: failed, or not over at exit

Wait lists, markers and clFinish say what waits for what: 1 is the host, 2 the call's work and 3 its queue.
An upload whose memory a download has yet to fill gets no hash.

  $ record --opencl -- gpu_opencl ordered
  32766
  $ marks 'device_event|device_wait_for' '\(.name) \(.event // .["awaited stream"]) on \(.stream) by \(.waiter)' |
  >   awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^0x/) $i = "e" (seen[$i] ? seen[$i] : seen[$i] = ++n); print }'
  event e1 on null by null
  wait for event e1 on 0 by 2
  event e2 on 0 by null
  wait for event e2 on 1 by 3
  event e3 on 1 by null
  wait for event e3 on null by 1
  wait for queue 1 on 1 by 1
  $ marks device_h2d '\(has("content hash"))'
  true
  false

A timer collects the work of a program that never waits, and lever says that it ended abruptly.

  $ record --opencl -- gpu_opencl abrupt && totals | grep kernel
  lever: warning: 1 OpenCL program ended without exit(), so the device work of the last 0.2 s is missing
  kernel,1,0

A loader without layers, as NVIDIA's is, ignores OPENCL_LAYERS. The same is then recorded.

  $ record --opencl -- gpu_opencl plain >/dev/null && timeline "$c" >layered
  $ record --opencl -- env -u OPENCL_LAYERS gpu_opencl plain | diff plain - && timeline "$c" | diff layered -

If a program also finds the loader's functions by itself, lever says why it saw nothing.

  $ echo '#include <dlfcn.h>
  > int main(void) { return !dlopen("libOpenCL.so.1", RTLD_NOW); }' >opener.c
  $ gcc ${SANITIZED:+"-fsanitize=$SANITIZED"} opener.c -o opener -ldl
  $ record --opencl -- env -u OPENCL_LAYERS ./opener 2>&1 | grep -o 'a program opened.*no layers'
  a program opened an OpenCL loader, but no call was seen; if the loader has no layers
