The CUDA examples, on a real GPU.

  $ . "$TESTDIR/env.sh"
  $ need_gpu
  $ examples=$SOURCE/examples/kernels
  $ build() {
  >   nvcc -O2 -arch=native -I"$SOURCE/include" -I"$2" -I"$examples" "$2/main.c" "$examples/cuda.cu" \
  >     -L"$BUILD/lib" -llever -Xlinker -rpath="$BUILD/lib" -o "$1" "${@:3}"
  > }
  $ build example "$examples"; record -- ./example > sums; "$BUILD/examples/kernels_cpu" | diff sums -
  $ ask '.regions | named("divide").p50_ticks > 1.5 * named("multiply").p50_ticks'
  true
  $ ask '.divergence | named("rare", "common").efficiency'
  0.25
  0.75
  $ ask '.series | length, last.ticks_per_step > 2 * first.ticks_per_step'
  7
  true
  $ ask '.kernels[0] | "\(.back_end) \(.subgroup_size) \(.clock_bits) \(.lost)"'; ask '.units | length > 0'
  cuda 32 64 0
  true

The kernels with known answers.

  $ build planted "$TESTDIR/kernels"; build plain "$TESTDIR/kernels" -DLEVER_DISABLE
  $ ./planted clocks 0
  7
  $ { ./plain planted 0; ./planted planted 10000; record -- ./planted planted 10000; } | uniq -c
  \s*3 [0-9a-f]+ (re)
  $ judge
  ten times the work, over 4 times the ticks: true
  slowest workgroup: 5, over 4 times the mean: true
  found: true
  long: 100% enter, 100% work, lock-step
  lanes: 100% enter, 23% work, lock-step
  rare: 25% enter, 25% work, lock-step
  hot: between half and all work: true
  23% of lanes are at work: their trip counts differ
  25% of lanes are at work: the rest do not enter it
