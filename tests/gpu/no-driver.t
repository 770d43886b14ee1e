With no driver, lever says so and records the rest. Here the real CUPTI is asked.

  $ . "$TESTDIR/env.sh"
  $ need_cuda; need gpu_cuda
  $ [[ $(/sbin/ldconfig -p) != *libcuda.so.1* ]] || skip 'there is an NVIDIA driver'
  $ record --cuda -- gpu_cuda && counts trace.lever 2>/dev/null
  done
  lever: warning: --cuda: there is no NVIDIA driver (libcuda.so.1); recording the rest
  lever: warning: CUDA is not recorded: CUPTI found no NVIDIA driver, or one too old for it (CUPTI_ERROR_UNKNOWN)
  solve,1,0
