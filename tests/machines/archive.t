`./dev try archive` makes the archive and clean systems, and runs this.

  $ . "$SOURCE/tests/package/env.sh"; . "$TESTDIR/tree.sh"; archive=$(echo "$SOURCE"/build/lever-*.tar.gz) conda=$SOURCE/build/conda
  $ need_file "$archive" "$SOURCE"/build/trees/{bookworm,trixie}
  $ mkdir here; tar -C here --strip-components=1 -xf "$archive"
  $ binaries=(here/bin/lever here/lib/liblever.so here/lib/lever/*.so here/lib/lever/bundled/*)

Nothing asks for a glibc after 2.28, or looks for libraries outside the archive.

  $ objdump -p "${binaries[@]}" | grep -o 'GLIBC_.*' | sort -V | tail -n 1
  GLIBC_2.28
  $ objdump -p "${binaries[@]}" | awk '/R(UN)?PATH/ { print $2 }' | LC_ALL=C sort -u
  $ORIGIN
  $ORIGIN/..
  $ORIGIN/../lib/lever/bundled

What goes into users' programs needs only liblever, glibc, and what those programs have anyway.

  $ objdump -p here/lib/liblever.so here/lib/lever/*.so | awk '/NEEDED/ { print $2 }' | LC_ALL=C sort -u | xargs
  ld-linux-x86-64.so.2 libanl.so.1 libc.so.6 libdl.so.2 libgcc_s.so.1 liblever.so.0 libm.so.6 libmpi.so.12 libmpi.so.40 libpthread.so.0 librt.so.1
  $ ls here/lib | xargs
  cmake lever liblever.a liblever.so liblever.so.0 liblever.so.0.1.0 pkgconfig

Each part of other projects comes with its licence.

  $ find here/share/doc/lever/licences -mindepth 2 -type f | cut -d/ -f6 | sed 's/-[0-9].*//' | sort -u | xargs
  bzip2 common elfutils jansson libbpf-dev libiberty-dev liblzma libzlib pcre2 protobuf-c xxhash yaml zstd

This machine's compiler and CMake build programs against it.

  $ TESTDIR=$SOURCE/tests/package try_prefix "$PWD/here"
  outside,1
  outside,1
  outside,1

An ordinary user of Debian 12 or 13 unpacks it in their home folder, and gets an answer for a program of Debian's.

  $ unpack() { cp "$archive" "$changes/tmp/lever.tar.gz" && as_user "$1" xf /tmp/lever.tar.gz; }
  $ lever=/home/user/$(basename "$archive" .tar.gz)/bin/lever
  $ for release in bookworm trixie; do
  >   open_tree "$SOURCE/build/trees/$release"; unpack tar; seq 1000000 >"$changes/tmp/numbers"
  >   answers $lever sort --parallel=2 -S 200M /tmp/numbers
  > done
  of wall time,What to fix first,a gain,function,wait
  of wall time,What to fix first,a gain,function,wait

So does one whose system is glibc 2.28 and nothing else, for a program of conda-forge's.

  $ open_tree "$conda/x86_64-conda-linux-gnu/sysroot"; CONDA=$conda; export CONDA; unpack /opt/conda/bin/bsdtar
  $ as_user getconf GNU_LIBC_VERSION
  glibc 2.28
  $ seq 1000000 >"$changes/tmp/numbers"; answers $lever /opt/conda/bin/zstd -c -T2 -B1M -12 /tmp/numbers
  of wall time,What to fix first,a gain,function,wait

That glibc has no pthread_cond_clockwait(), and programs that are paused still behave there.

  $ old_cc() { "$conda/bin/x86_64-conda-linux-gnu-gcc" -O1 -g -D_GNU_SOURCE -pthread "${@:2}" -o "$changes/tmp/$1"; }
  $ old_cc manners "$SOURCE/tests/causal/programs/manners.c" -Ihere/include here/lib/liblever.a \
  >   -Wl,--no-as-needed,-rpath,/opt/conda/lib -lgcc_s # To cancel a thread takes that.
  $ for case in signals interruptions everything; do
  >   as_user $lever causal run --fixed-function background --fixed-speedup 50 --experiment-time 10ms -- /tmp/manners $case 2>causal.log
  > done; grep -q '^experiment.*delay=[1-9]' "$changes/home/user/profile.coz"
  caught SIGPROF
  0 calls failed, errno changed 0 times, next descriptor 1
  0 failures

Its timers are in librt, which a plugin may be the first to load.

  $ echo '#include <time.h>
  > int start(void) { timer_t timer; return timer_create(CLOCK_MONOTONIC, 0, &timer); }' | old_cc plugin.so -shared -fPIC -xc - -lrt
  $ echo '#include <dlfcn.h>
  > int main(void) { return ((int (*)(void))dlsym(dlopen("/tmp/plugin.so", RTLD_NOW), "start"))(); }' | old_cc host -xc - -ldl
  $ as_user $lever profile -- /tmp/host 2>answer
