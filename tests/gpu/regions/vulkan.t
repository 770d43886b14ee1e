  $ . "$TESTDIR/env.sh"
  $ need planted_vulkan; need_lavapipe

On lavapipe, the clock moves (1), never goes back (2), and is right across a wrap (4).

  $ planted_vulkan clocks 0
  7

Results are the same bit for bit, however the regions are compiled.

  $ planted_vulkan planted 0 LEVER_DISABLE > sums; planted_vulkan planted 10000 >> sums
  $ record -- planted_vulkan planted 10000 >> sums; judge | tee verdict
  ten times the work, over 4 times the ticks: true
  slowest workgroup: 5, over 4 times the mean: true
  found: true
  long: 100% enter, 100% work, lock-step
  lanes: 100% enter, 23% work, lock-step
  rare: 25% enter, 25% work, lock-step
  hot: between half and all work: true
  23% of lanes are at work: their trip counts differ
  25% of lanes are at work: the rest do not enter it
  $ ask '.kernels[] | "\(.back_end) \(.per) \(.subgroup_size) \(.clock) \(.records) \(.lost)"'
  vulkan subgroup 8 free 5120 0
  $ ask '[.lanes | named("rare") | .share | round] | @csv'
  0,1,0,0,0,1,0,0
  $ lever kernel trace.lever 2>&1 | grep -o "'[a-z]*'.*optimised away" | cut -d: -f1
  'hollow'

Each lane's end minus start is its slowest neighbour's. Its steps show who was working.

  $ record -- planted_vulkan planted 10000 LEVER_PER_INVOCATION >> sums; judge | diff verdict -
  $ ask '[.lanes | named("lanes") | .share * 8 | round] | @csv'
  1,1,1,8,1,1,1,1
  $ ask '.regions | named("all", "rare", "hot").count'
  5120
  1280
  15360

  $ record -- planted_vulkan planted 10000 LEVER_STEADY_CLOCK >> sums; judge | diff verdict -
  $ ask '.kernels[].clock'
  steady

A full buffer counts what it lost: 1,024 records a launch, and 200 places.

  $ record -- planted_vulkan planted 100 >> sums; ask '.kernels[] | .records, .lost'
  1000
  4120
  $ uniq -c sums
  \s*6 [0-9a-f]+ (re)

The example computes what the CPU's does.

  $ record -- "$BUILD/examples/kernels_vulkan" two_loops branch > example
  $ "$BUILD/examples/kernels_cpu" two_loops branch | diff example -
  $ ask '.divergence | named("rare", "common").efficiency'
  0.25
  0.75
