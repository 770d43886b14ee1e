From outside, lever samples children that no agent could reach.

  $ . "$TESTDIR/env.sh"; need_outside_sampler; need setpriv; need_namespaces -Ur
  $ build stacks -static; mv stacks still; build stacks
  $ burns() { sample sh -c "$* 0 300; true"; within 150 100000 "$(cpu_ms ';main;caller;.*leaf')" "ms in $*"; }
  $ burns env -i ./stacks direct; burns unshare -Ur ./stacks direct; burns ./still direct
  $ burns setpriv --no-new-privs --inh-caps=-all ./stacks direct; burns ./stacks lio_listio

Each process is named after its program.

  $ burns ./still direct; lever export trace.lever -o trace.json 2>/dev/null
  $ jq -r '.traceEvents[] | select(.name == "process_name") | .args.name' trace.json | grep -c '^still$'
  1

Time in the kernel is counted, whether or not perf may sample there.

  $ sample ./stacks kernel 0 600; within 200 100000 "$(cpu_ms '\[kernel\]$')" 'ms in the kernel'
  $ unshare -Ur lever record --sample -- ./stacks kernel 0 600 2>record.log
  $ within 100 100000 "$(cpu_ms '\[kernel\]$')" 'ms in the kernel, without privileges'

Processes that are shorter than the usual time between samples are sampled too.

  $ sample sh -c 'for i in $(seq 400); do ./still direct 0 1; done'
  $ within 200 100000 "$(cpu_ms ';main;caller;direct;leaf')" 'ms of 400'

An agent keeps sampling when glibc starts a thread of its own.

  $ export LEVER_SAMPLER=timer
  $ for call in lio_listio aio_fsync; do
  >   sample ./stacks $call 0 400; within 100 100000 "$(cpu_ms ';main;caller;.*leaf')" "ms after $call"
  > done

What it cannot reach is counted against the kernel's own figure, and shown by `record` and with the trace.

  $ for child in ./still 'env -i ./stacks'; do
  >   sample sh -c "./stacks direct 0 100; $child direct 0 500"; warnings 'of CPU time (.*) is in no sample'
  >   within 400 900 "$(sed -n 's/.* \([0-9]*\) ms of the command.*/\1/p' record.log)" 'ms missed'
  > done
  1 1
  1 1
