  $ . "$TESTDIR/../env.sh"
  $ need_cuda

A function for both host and device may have zones; they are recorded on the host.

  $ cat > both.cu <<'EOF'
  > #include <lever/lever.h>
  > __host__ __device__ int twice(int x) { LEVER_FUNCTION(); LEVER_COUNTER("x", x); return 2 * x; }
  > __global__ void kernel(int *x) { LEVER_ZONE("ignored"); *x = twice(*x); }
  > int main() { LEVER_ZONE("main"); LEVER_TIMER_AS(t, "t"); LEVER_TIMER_STOP(t); return twice(0); }
  > EOF
  $ nvcc -Werror all-warnings -I"$SOURCE/include" both.cu -L"$BUILD/lib" -llever -Xlinker -rpath="$BUILD/lib" -o both
  $ record -- ./both 2>/dev/null; tree trace.lever
  main x1
  | int twice(int) x1
