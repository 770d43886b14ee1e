Not for sanitized builds: it runs none of lever's code.

  $ . "$TESTDIR/env.sh"
  $ need_cuda
  $ nvcc() { command nvcc -Werror all-warnings -arch=sm_75 -I"$SOURCE/include" "$@"; }

After the kernel's calibration, a clock read stands on each side of the work; and ptxas takes it.

  $ order() { sed -n '/calibrated/,$p' | grep -oE '%clock64|%globaltimer|sqrt' | head -n 3 | xargs; }
  $ nvcc -ptx "$TESTDIR/programs/between.cu" -o free.ptx; order < free.ptx; ptxas -arch=sm_75 free.ptx
  %clock64 sqrt %clock64
  $ nvcc -ptx -DLEVER_STEADY_CLOCK -DLEVER_PER_INVOCATION "$TESTDIR/programs/between.cu" -o - | order
  %globaltimer sqrt %globaltimer

The examples compile, with the host's calls.

  $ nvcc -c -I"$SOURCE/examples/kernels" "$SOURCE/examples/kernels/cuda.cu"
