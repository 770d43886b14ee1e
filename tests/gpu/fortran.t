The scenarios of openacc.t, from gfortran.

  $ . "$TESTDIR/env.sh"
  $ need gfortran
  $ f=$TESTDIR/programs/openacc.f90
  $ build_acc gfortran acc "$f" -fopenmp
  $ export LD_LIBRARY_PATH=$PROGRAMS/device DEVICE_LOG=device.log
  $ trace() {
  >   ./acc "$1" >plain && record --openacc -- ./acc "$1" | diff plain - &&
  >     totals | head -n 4 | diff device.log - && findings "$f"
  > }

  $ trace add && timeline "$f"
  acc data <add: data>
  | alloc 192 KiB
  | h2d 65536
  | h2d 65536
  acc compute <add: first>
  | kernel
  acc update <add: self>
  | d2h 32768
  acc update <add: device>
  | h2d 65536
  acc compute <add: second>
  | kernel
  acc end data <add: data>
  | d2h 65536
  | free
  $ trace nested && timeline "$f"
  acc enter data <nested: enter>
  | alloc 64 KiB
  | h2d 65536
  acc data <nested: outer>
  | alloc 64 KiB
  | h2d 65536
  acc data <nested: inner>
  acc compute <nested: serial>
  | kernel
  acc end data <nested: inner>
  acc end data <nested: outer>
  | d2h 65536
  | free
  acc exit data <nested: exit>
  | free
  $ trace queues && timeline "$f"
  acc enter data <queues: x>
  | alloc 64 KiB
  | h2d 65536
  acc enter data <queues: y>
  | alloc 64 KiB
  | h2d 65536
  acc compute <queues: loop>
  | alloc 64 KiB
  | kernel
  | d2h 65536
  | free
  acc wait <queues: wait>
  acc exit data <queues: exit>
  | free
  | free

Each thread uploads its row, and the 8 bytes of the pointer to it. GCC 13 and later add the kernel's arguments.

  $ trace threads && totals | grep -e h2d -e kernel -e d2h
  h2d,(6,196632|9,196680) (re)
  kernel,3,0
  d2h,3,196608

A routine goes through a shim in libgomp, yet appears once, on the program's line.

  $ trace routines && timeline "$f"
  unchanged_download <routines: copyout> x1 65536
  unused_upload <routines: update> x1 65536
  acc_copyin <routines: copyin>
  | alloc 64 KiB
  | h2d 65536
  acc_create <routines: create>
  | alloc 64 KiB
  acc_update_device_async <routines: update>
  | h2d 65536
  acc_wait <routines: wait>
  acc_is_present <routines: delete>
  acc_delete <routines: delete>
  | free
  acc_copyout <routines: copyout>
  | d2h 65536
  | free
