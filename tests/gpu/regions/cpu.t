  $ . "$TESTDIR/env.sh"

The clock moves (1), never goes back (2), and differences are right across a wrap (4).

  $ planted_cpu clocks 0
  7

Results are the same bit for bit: compiled away, compiled in but idle, and recording.

  $ { planted_disabled planted 0; planted_cpu planted 10000; record -- planted_cpu planted 10000; } | uniq -c
  \s*3 [0-9a-f]+ (re)

One lane of eight loops 8 times as long, so (8 + 7) / 64 of the lanes would be at work.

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
  $ ask '.regions | sort_by(.region)[] | "\(.region) x\(.count) in \(.outer)"'
  all x5120 in null
  hollow x5120 in all
  hot x15360 in all
  lanes x5120 in all
  long x5120 in all
  rare x1280 in all
  short x5120 in all
  uneven x5120 in all

The CPU tells its compute units.

  $ ask '[.units[].workgroups] | add'
  80

The example's second loop dominates, and a load from memory is slower than one from the cache.

  $ record -- "$BUILD/examples/kernels_cpu" >/dev/null
  $ ask '.regions | named("divide").p50_ticks > 1.5 * named("multiply").p50_ticks'
  true
  $ ask '.series | length, last.min_per_step > 2 * first.min_per_step'
  7
  true
