  $ . "$TESTDIR/env.sh"

perf script prints whichever fields it is asked for. Without a period, there are only counts.

  $ line() { printf '%s\n' "$@" | rows functions 'name module self_ns self_weight' --sort name -; }
  $ line '              dd    12  5.000100:     250000 cpu-clock:  ffffffff81000010 read_zero+0x10 ([kernel.kallsyms])'
  read_zero,[kernel.kallsyms],250000,-
  $ line ' Web Content 2    12/13 [003]  5.1:       1200 cycles:P:      55d0c0de0010 add(int (*)(), int) (/opt/my app (deleted))'
  add(int (*)(), int),/opt/my app (deleted),-,1200
  $ line 'app    12  5.000100: cpu-clock: ' $'\t            1010 _Z4stepv (inlined)' $'\t            1010 [unknown] (/bin/app)'
  [app],/bin/app,-,0 step(),/bin/app,-,1
  $ line 'app    12 ' $'\t            1010 step' $'\t            1020 main' '' 'app    12 ' $'\t            1020 main'
  main,-,-,1 step,-,-,1
  $ line '' $'\t            1010 step' '' '' $'\t            1010 step'
  step,-,-,2
  $ line '             app    12 [000]  5.1: sched:sched_switch: prev_comm=app prev_pid=12 ==> next_pid=0'
  [unknown],-,-,1
  $ printf 'app 12 5.1: 9 task-clock: \n\t1010 step (/bin/app)\n  app.c:7\n' | rows lines 'function file line self_ns' -
  step,app.c,7,9

Spaces in place of its tabs change nothing.

  $ expand perf.txt | cpu_times -
  main,0,90000000 parse,30000000,30000000 solve,40000000,60000000 step,20000000,20000000

In perf.data, records are put in order of time. A child has its parent's code until it runs a program
of its own. Shares are of the periods, and cycles are chosen over instructions.

  $ rows functions 'name self_ns self_samples self_weight share' --sort name cycles.data
  lever: warning: cycles.data: found no names for the code in 2 files (/gone/shell, /gone/app): this machine lacks the build that was profiled; read it where it was recorded, or convert it there with 'lever export'
  lever: warning: cycles.data: shows the event cycles, and leaves out events of type 0, number 1; 'perf script --per-event-dump' writes a file for each
  [app],-,1,500,0.5 [shell],-,2,500,0.5
  $ head -c -4 cycles.data | lever summary - 2>&1 | grep 'cut off'
  lever: warning: stdin: cut off or damaged; showing the samples that are whole
  $ head -c 20 cycles.data | lever summary -
  lever: stdin: a perf.data file that is cut off or damaged within its header, so nothing can be read
  [1]
