Not for sanitized builds: LeakSanitizer does not run under ptrace.
Not for emulated builds: qemu-user has no ptrace.

  $ . "$TESTDIR/../env.sh"
  $ need strace
  $ strace -o /dev/null true || skip 'ptrace is not permitted'

Three programs of one command record to one file, in all the orders that programs/interleave.c describes: with no
file there, and with an earlier command's. Only a JSON that is written early is remarked on.

  $ for kind in lever json; do LEVER_OUTPUT=earlier.$kind scenario steps 1000; done
  $ mkdir work && cd work
  $ orders() {
  >   LEVER_OUTPUT=t.$1 interleave "${@:2}" 2>&1 | grep -v 't.json: still being recorded'
  > }
  $ for how in stop kill pairs; do orders lever $how; orders lever $how ../earlier.lever; done
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  $ for how in stop kill pairs; do orders json $how ../earlier.json; done
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)
  nothing lost in \d{2,} orders (re)

On NFS, a new file gets its name by a hard link.

  $ LD_PRELOAD=$PROGRAMS/liblike_nfs.so orders lever stop ../earlier.lever
  nothing lost in \d{2,} orders (re)
