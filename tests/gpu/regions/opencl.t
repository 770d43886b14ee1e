Not for sanitized builds: it spends its time in PoCL's compiler.

  $ . "$TESTDIR/env.sh"
  $ need planted_opencl; need_pocl

On PoCL, the clock moves (1), never goes back (2), and is right across a wrap (4).

  $ planted_opencl clocks 0
  7

Results are the same bit for bit: compiled away, given no buffer, and recording.

  $ { planted_opencl planted 0 LEVER_DISABLE; planted_opencl planted 10000
  >   record --opencl -- planted_opencl planted 10000; } | uniq -c
  \s*3 [0-9a-f]+ (re)
  $ judge
  ten times the work, over 4 times the ticks: true
  slowest workgroup: 5, over 4 times the mean: true
  found: true
  long: 100% enter, 100% work, projected
  lanes: 100% enter, 23% work, projected
  rare: 25% enter, 25% work, projected
  hot: between half and all work: true
  in lock-step, 23% of lanes would be at work: their trip counts differ
  in lock-step, 25% of lanes would be at work: the rest do not enter it
  $ ask '.kernels[] | "\(.back_end) \(.launches) \(.per) \(.clock_bits) \(.records) \(.lost)"'
  opencl 5 invocation 64 37120 0

Only the loop whose result is dropped gets the hint.

  $ lever kernel trace.lever 2>&1 | grep -o "'[a-z]*'.*optimised away" | cut -d: -f1
  'hollow'

A full buffer counts what it lost: 7,424 records a launch, and 200 places.

  $ record -- planted_opencl planted 100 >/dev/null; ask '.kernels[] | .records, .lost'
  1000
  36120
