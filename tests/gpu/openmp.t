OpenMP's target constructs: on LLVM's real runtime and its device with separate memory, and through libgomp to the stand-in.
Not for sanitized builds: it compiles its programs without a sanitizer.

  $ . "$TESTDIR/env.sh"
  $ need gcc; need_offload
  $ c=$TESTDIR/programs/openmp.c
  $ offload "$c" -o llvm && gcc -g -O2 -fopenmp -foffload=disable "$c" -o gnu
  $ copies() { marks 'device_h2d|device_d2h' '\(.name) \(.bytes) \(.array)' | grep 65536 | sort | uniq -c | sed 's/^ *//'; }
  $ calls() { rows lines '\(.name) \(.at) x\(.count)' trace.lever | named "$c" | sort; }
  $ kinds() { rows findings '\(.kind)' trace.lever | grep -c -e round_trip -e repeated_upload -e data_region | sed 's/^[1-9].*/found/'; }

Without a data region, each step copies both arrays. clang's have their names.

  $ record --openmp -- ./llvm && copies && kinds
  81915
  5 download 65536 field
  5 upload 65536 field
  5 upload 65536 weights
  found
  $ rows kernels '\(.name) x\(.count)' trace.lever
  steps, line 11 x5
  $ marks device_kernel '\(has("enqueue time only"))' | uniq
  false

With one, they go once.

  $ record --openmp -- ./llvm kept && copies && kinds && calls
  81915
  1 download 65536 field
  1 upload 65536 field
  1 upload 65536 weights
  0
  omp target <step> x5
  omp target enter data <enter> x1
  omp target exit data <exit> x1
  omp target update <update> x1

Under GCC, the totals equal the device's own counts.

  $ gnu() { LD_LIBRARY_PATH=$PROGRAMS/device DEVICE_LOG=device.log record --openmp -- ./gnu "$@" && totals | head -n 4 | diff device.log -; }
  $ gnu && kinds
  81915
  found
  $ gnu kept && kinds && calls
  81915
  0
  omp target <step> x5
  omp target enter data <enter> x1
  omp target exit data <exit> x1
  omp target update <update> x1

lever says when it saw no device.

  $ OMP_TARGET_OFFLOAD=disabled record --openmp -- ./llvm
  81915
  lever: warning: an OpenMP target region ran on the host and moved nothing: there is no device, or no code for it
  $ OMP_TOOL=disabled record --openmp -- ./llvm 2>&1 | grep -o 'OMPT is off'
  OMPT is off
  $ NO_DEVICE=1 gnu 2>&1 | grep -o 'ran on the host'
  ran on the host
