With no driver, lever says so and records the rest. Here the real CUPTI is asked.

  $ . "$TESTDIR/env.sh"
  $ command -v gpu_cuda >/dev/null && ! /sbin/ldconfig -p | grep -q libcuda.so.1 || exit 80
  $ record --cuda -- gpu_cuda && counts trace.lever 2>/dev/null
  done
  lever: warning: --cuda: there is no NVIDIA driver (libcuda.so.1); recording the rest
  lever: warning: CUDA is not recorded: CUPTI found no NVIDIA driver, or one too old for it (CUPTI_ERROR_UNKNOWN)
  solve,1,0
