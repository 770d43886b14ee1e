Not for sanitized builds: it compiles its program without a sanitizer.

  $ . "$TESTDIR/env.sh"
  $ need perf
  $ export HOME=$PWD
  $ perf record -q -e cpu-clock -o probe.data --call-graph dwarf -- true >/dev/null 2>&1 || skip 'perf may not copy stacks here'
  $ cat > app.c <<'EOF'
  > volatile long sum;
  > __attribute__((noinline)) void light(void) { for (long i = 0; i < 10000000; i++) sum += i; }
  > __attribute__((noinline)) void heavy(void) { for (long i = 0; i < 40000000; i++) sum += i; }
  > int main(void) { light(); heavy(); return 0; }
  > EOF
  $ cc -O1 -g app.c -o app

Each function has just the time that perf gives it, and so it has from perf's text. With copies of the
stack, lever finds the callers; -z compresses them.

  $ perf record -q -e cpu-clock -o perf.data -z --call-graph dwarf,2048 -- ./app
  $ perf report -i perf.data --stdio --no-children -g none -F period,sym 2>/dev/null | awk '$3 ~ /^(heavy|light)$/ { print $3 "," $1 }' | sort | xargs > theirs
  $ grep -c 'heavy,[1-9].* light,[1-9]' theirs
  1
  $ rows functions 'name self_ns' --sort name --filter '^(heavy|light)$' perf.data | diff - theirs
  $ perf script -i perf.data --no-inline 2>/dev/null | rows functions 'name self_ns' --sort name --filter '^(heavy|light)$' - | diff - theirs
  $ rows callers 'name line' --callers heavy --top 2 perf.data
  heavy,3 main,4

After a rebuild, names come from perf's copy of the old build, and never from the new one. With -z there are
no build ids, and so no copies.

  $ perf record -q -e cpu-clock -o ids.data -- ./app
  $ sed -i s/heavy/other/g app.c && cc -O2 -g app.c -o app
  $ rows functions name --top 1 ids.data
  heavy
  $ rows functions name --top 1 perf.data 2>log; grep -c 'lacks the build that was profiled' log
  [app]
  1

It can read from perf through a pipe.

  $ perf record -q -e cpu-clock -o - -- ./app | rows functions name --top 1 -
  other
