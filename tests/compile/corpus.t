Not for sanitized builds: it reads a large corpus, with code that the other tests cover there.

  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

These read real traces, and the figures that CCCL's scripts gave for them, which are not part of this project.

  $ need_shared; need python3
  $ tar -I 'zstd -d --long=27' -xf "$SHARED/data/compile-traces.tar.zst"; "$SHARED/tools/cccl-parity" lever .
  ([1-9]\d*) of \1 cases match (re)

The same sources compiled twice differ only by noise. Two edited headers make four sources heavier.

  $ cd corpus; changes nvcc_base nvcc_repeat
  $ changes nvcc_base nvcc_current 2>/dev/null > ../changes; grep ' tu ' ../changes | sed 's| build/.*/| |'
  worse tu device_reduce.cuh.cu
  worse tu optional.cu
  worse tu complex.h.cu
  worse tu device_vector.h.cu
  $ rows changes '.verdict, .kind, .name' diff nvcc_base nvcc_current 2>/dev/null | grep -m 2 '^worse header'
  worse header libcudacxx/include/cuda/std/optional
  worse header thrust/thrust/complex.h
  $ grep -c '^added template cuda::std::__4::optional<cuda::seeded::tag<[0-9]*>>$' ../changes
  120
  $ rows build '.steps, .wall_ns' summary clang --ninja-log ninja/clang_two_builds.ninja_log
  3 3305000
