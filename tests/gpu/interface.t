Other OpenACC runtimes report through the profiling interface. This one is a stand-in.

  $ . "$TESTDIR/env.sh"
  $ need gcc gpu_runtime
  $ record --openacc -- gpu_runtime
  lever: warning: OpenACC was traced through its profiling interface, which has only what the runtime reports: no content hashes, and from a static libgomp no lines and no copies
  $ rows timeline '\(.depth) \(.name) \(.bytes) \(.at)' --timeline trace.lever
  0 acc data null heat.f90:10
  1 allocate 4096 -
  1 upload 4096 -
  0 acc kernels null heat.f90:12
  1 heat_12_gpu null -
  0 acc end data null heat.f90:10
  1 download 4096 -
  1 free null -

A real runtime that the wrappers cannot reach: libgomp, linked statically.

  $ build_acc gcc acc "$TESTDIR/programs/openacc.c" -c
  $ gcc ${SANITIZED:+"-fsanitize=$SANITIZED"} acc "$(gcc -print-file-name=libgomp.a)" -o static -pthread -ldl
  $ record --openacc -- ./static add 2>/dev/null && counts trace.lever 2>/dev/null
  1466888058026
  acc data,1,0
  acc end data,1,0
  acc init,1,0
  acc parallel,2,0
  acc update,2,0
