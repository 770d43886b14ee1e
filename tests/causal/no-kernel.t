Not for BPF builds: it is about a lever without libbpf, as `./dev check tsan` builds it.

  $ . "$TESTDIR/env.sh"
  $ need_file "$BUILD/build.ninja"

The build read none of its headers.

  $ ninja -C "$BUILD" -t deps | awk '/\/bpf\// { print } /stdio\.h/ { seen = 1 } END { exit !seen }'

It says how to get the engine, and uses the other.

  $ lever doctor --format csv | grep '^kernel engine'
  kernel engine,missing,"this lever was built without it; install libbpf-dev and clang, and build again"
  $ lever causal run --engine kernel -- true
  lever: the kernel engine cannot be used: this lever was built without it; install libbpf-dev and clang, and build again
  [1]
  $ lever causal run --pid $$ --progress main
  lever: --progress needs the kernel engine, which cannot be used: this lever was built without it; * (glob)
  [1]
  $ cc -O2 -g -DLEVER_DISABLE -I"$SOURCE/include" "$TESTDIR/programs/busy.c" -o busy
  $ ENGINE=auto causal --end-to-end --runs 4 --fixed-function outer -- ./busy 0.3 </dev/null
  $ grep -o 'user engine' causal.log
  user engine
