The example has one finding. After its fix it is gone, and the bytes saved are as predicted.

  $ . "$TESTDIR/env.sh"
  $ need gcc
  $ c=$SOURCE/examples/gpu/jacobi.c
  $ build_acc gcc slow "$c" && build_acc gcc fixed "$c" -DFIXED
  $ export LD_LIBRARY_PATH=$PROGRAMS/device
  $ compare() {
  >   record --openacc -o slow.lever -- ./slow "$1" 10 && record --openacc -o fixed.lever -- ./fixed "$1" 10
  >   rows findings '\(.bytes)' slow.lever | awk '{ n += $1 } END { print "predicted", n }'
  >   rows changes '\(.kind) \(.baseline_bytes - .current_bytes)' --baseline slow.lever fixed.lever |
  >     awk '/^(h2d|d2h)/ { n += $2 } END { print "saved", n }'
  > }
  $ compare 256
  the last step changed it by 2.402687; near the edge it is 66.362381
  the last step changed it by 2.402687; near the edge it is 66.362381
  predicted 29884416
  saved 29884416
  $ rows findings '\(.kind) \(.at) x\(.count) \(.bytes)' slow.lever | sort
  missing_data_region jacobi.c:17 x57 29884416
  $ lever gpu slow.lever 2>/dev/null | grep -A 2 '^1[.] ' | sed 's/; one of them.*/./; $s/ and [0-9].*//'
  1. jacobi.c:17, acc compute: 57 needless copies of data that is mapped anew each time, on 2 lines (grid, next).
     Map these arrays once, in a data region around the loop, with 'update self' where the host reads them and 'update device' where it writes them.
     Saves 28.5 MiB
  $ lever gpu fixed.lever 2>/dev/null | tail -n 1
  No findings.
  $ rows changes '\(.kind) \(.baseline_count) \(.current_count)' --baseline slow.lever fixed.lever
  alloc 20 21
  h2d [78]0 22 (re)
  kernel 20 20
  d2h 30 11
  d2d 0 0
  memset 0 0
  free 20 21
  api 20 22
  $ rows kernel_changes '\(.name) \(.baseline_count) \(.current_count)' --baseline slow.lever fixed.lever | sort
  accept._omp_fn.0 10 10
  relax._omp_fn.0 10 10

libgomp merges arrays this small into one upload, in which each is still told apart.

  $ compare 32
  the last step changed it by 2.402687; near the edge it is 66.362381
  the last step changed it by 2.402687; near the edge it is 66.362381
  predicted 466944
  saved 466944
