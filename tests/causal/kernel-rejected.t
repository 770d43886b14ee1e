  $ . "$TESTDIR/env.sh"
  $ need_kernel_engine

A BPF program that the verifier rejects is lever's fault, and is not taken for a machine that lacks something.
This copy of lever has one: it declares a licence that may not call the helpers that it does call.

  $ mkdir bin; ln -s "$BUILD/lib" lib; PATH=$PWD/bin:$PATH
  $ sed 's|Dual MIT/GPL|Not free use|' "$BUILD/bin/lever" > bin/lever; chmod +x bin/lever
  $ lever doctor --format csv | grep '^kernel engine'
  kernel engine,broken,"the kernel rejected lever's BPF program (Invalid argument), though it loads others; that is a bug in lever, and LEVER_BPF_LOG=1 shows the reason"
  $ LEVER_BPF_LOG=1 lever causal run --engine kernel -- true 2>&1 | grep -o -e 'GPL-restricted function' -e '^lever: .* program ' | uniq
  GPL-restricted function
  lever: the kernel engine cannot be used: the kernel rejected lever's BPF program 

With no engine asked for, the other one runs, but not in silence.

  $ compile cc -O2 -g "$TESTDIR/programs/busy.c" -o busy ${SANITIZED:+-fsanitize=$SANITIZED}
  $ ENGINE=auto causal --experiment-time 5ms --fixed-zone step -- ./busy 0.8; grep -o '(user engine' causal.log
  lever: warning: using the user engine, as the kernel rejected lever's BPF program * (glob)
  (user engine

Without the capabilities the program is never offered to the kernel, so they are what is missing.

  $ setpriv --bounding-set=-all --inh-caps=-all lever doctor --format csv | grep '^kernel engine'
  kernel engine,missing,"it needs CAP_BPF and CAP_PERFMON; run lever with sudo"
