Not for sanitized builds: it runs none of lever's code.

  $ . "$TESTDIR/env.sh"
  $ kernel=$TESTDIR/programs/between.cu; includes=-I$SOURCE/include
  $ for clang in clang-{22,21,20,19} clang; do $clang -target amdgcn -print-supported-cpus 2>&1 | grep -q gfx1200 && break; clang=; done
  $ [ "$clang" ] || skip 'there is no clang that knows gfx1200, as version 19 does'

The clock instructions that follow the kernel's calibration, and the work among them:

  $ order() {
  >   sed -n '/calibrated/,$p' | grep -oE 's_mem(real)?time|SHADER_CYCLES[A-Z_]*|GET_REALTIME|v_sqrt' |
  >     head -n "$1" | xargs
  > }
  $ hip() { $clang -xhip --cuda-device-only -nogpulib -nogpuinc -O2 -Wall -Wextra -Werror -S -o - $includes "$kernel" "$@"; }
  $ hip --offload-arch=gfx906 | order 3
  s_memtime v_sqrt s_memtime
  $ hip --offload-arch=gfx1030 | order 3
  s_memtime v_sqrt s_memtime

gfx11's counter has 20 bits, so the steady one is read outside it, to tell when it has gone round.

  $ hip --offload-arch=gfx1100 | order 5
  GET_REALTIME SHADER_CYCLES v_sqrt SHADER_CYCLES GET_REALTIME
  $ hip --offload-arch=gfx1200 | order 7
  SHADER_CYCLES_HI SHADER_CYCLES_LO SHADER_CYCLES_HI v_sqrt SHADER_CYCLES_HI SHADER_CYCLES_LO SHADER_CYCLES_HI

  $ hip --offload-arch=gfx942 -DLEVER_STEADY_CLOCK -DLEVER_PER_INVOCATION | order 3
  s_memrealtime v_sqrt s_memrealtime
  $ hip --offload-arch=gfx1100 -DLEVER_STEADY_CLOCK | order 3
  GET_REALTIME v_sqrt GET_REALTIME

Disabled, the clocks go; and so does the work, since nothing else kept it.

  $ hip --offload-arch=gfx1100 -DLEVER_DISABLE | order 5
  

OpenCL C: for AMD, for NVIDIA, with cl_khr_kernel_clock, and for a device with no clock.

  $ opencl() { $clang -xcl -nogpulib -O2 -Wall -Werror -S -o - $includes "$kernel" "$@"; }
  $ opencl -target amdgcn-amd-amdhsa -mcpu=gfx90a | order 3
  s_memtime v_sqrt s_memtime
  $ opencl -target nvptx64-nvidia-nvcl | sed -n '/calibrated/,$p' | grep -oE 'clock64|sqrt' | head -n 3 | xargs
  clock64 sqrt clock64
  $ opencl -target spir64 -cl-std=CL3.0 -emit-llvm | sed -n '/calibrated/,$p' | grep -oE 'clock_read_sub_group|sqrt' | head -n 3 | xargs
  clock_read_sub_group sqrt clock_read_sub_group
  $ opencl -target spir64 -cl-std=CL1.2 -Xclang -cl-ext=-all -emit-llvm | grep -c clock_read
  0
  [1]
