Not for sanitized builds: it compiles its programs without a sanitizer.

The kernel engine's view of processes, of their libraries and of uprobes.

  $ . "$TESTDIR/env.sh"; export ENGINE=kernel
  $ need_kernel_engine
  $ follows_daemons

A process is the same target in every run. With no code in scope, a parent and its child are what there is to try.

  $ causal --experiment-time 5ms -b nothing --runs 2 -- server f 1.5 </dev/null; tried | grep '^server'
  server
  server (child 1)

Code is found in each of 1,200 libraries. The first to be opened has the highest address, and the last the lowest.

  $ echo 'void work(void) { for (volatile int i = 0; i < 100000; i++); }' | cc -O2 -shared -fPIC -xc - -o 0.so
  $ tee $(seq -f %g.so 600) < 0.so | tee $(seq -f %g.so 601 1199) > /dev/null
  $ cat > host.c <<'END'
  > #include <dlfcn.h>
  > #include <lever/lever.h>
  > #include <stdio.h>
  > #include <time.h>
  > int main(void) {
  >   static void (*work[1200])(void);
  >   for (int i = 0; i < 1200; i++) {
  >     char path[32];
  >     snprintf(path, sizeof(path), "./%d.so", i);
  >     work[i] = dlsym(dlopen(path, RTLD_NOW), "work");
  >   }
  >   for (time_t end = time(NULL) + 4; time(NULL) < end;) { work[0](); work[600](); work[1199](); LEVER_PROGRESS("round"); }
  > }
  > END
  $ compile cc -O2 host.c -o host
  $ causal --experiment-time 5ms --fixed-function work -- ./host; targets '.share > 0.5'
  true

The samples that came before their code had been read are counted.

  $ grep -c '; dropped [0-9,]* of [0-9,]* samples while reading their code' causal.log
  1

A uprobe's cost is measured, shown and stored.

  $ cat > calls.c <<'END'
  > __attribute__((noipa)) void step(void) { __asm__ volatile(""); }
  > int main(void) { for (;;) step(); }
  > END
  $ gcc -O2 -g calls.c -o calls; causal --experiment-time 5ms --progress step --fixed-process calls --duration 2s -- ./calls
  $ grep -c '; a uprobe costs [0-9.]* [nu]s a visit' causal.log
  1
  $ targets '.probe_share > 0.1'; grep -c -m 1 '^runtime.*in-probes=[1-9]' profile.coz
  true
  1
  $ causal --progress never -- server u 0.6
  lever: no experiments: --progress never has a uprobe, but the program never passed it; * (glob)
  [1]
