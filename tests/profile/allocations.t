Not for sanitized builds: a sanitizer has an allocator of its own.

  $ . "$SOURCE/tests/env.sh"
  $ libraries=/usr/lib/$(gcc -dumpmachine)
  $ need_file "$libraries/libjemalloc.so.2" "$libraries/libtcmalloc_minimal.so.4"
  $ allocate() { lever record --allocations -- "$@" 2>record.log; }
  $ sites() {
  >   lever summary --format json trace.lever | jq -r --arg names "^($1)$" '
  >     [.tables.allocations[] | select(.function | test($names))] | group_by(.function)[] |
  >     [.[0].function, (map([.count, .bytes, .peak_bytes, .leaked_bytes]) | transpose[] | add)] | join(" ")'
  > }

Count, bytes, bytes at the peak and leaked bytes are exact for calls that are not frequent. That includes
blocks that another thread frees, part of a mapping, and a `new` that throws.

  $ all='leaks|makes_the_peak|comes_later|grows|aligns|news|maps|hands_over'
  $ allocate heap exact; sites "$all" | tee glibc
  refused
  aligns 2 768 0 0
  comes_later 1 4194304 0 0
  grows 3 600 0 0
  hands_over 1 5000 0 0
  leaks 3 3145728 3145728 3145728
  makes_the_peak 1 8388608 8388608 0
  maps 1 3145728 1048576 1048576
  news 3 1520 0 0

They are the same under other allocators, whose own mappings do not count, and where perf is denied.

  $ for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
  >   LD_PRELOAD=$libraries/$library allocate heap exact >/dev/null; sites "$all" | diff - glibc
  >   lever summary --format json trace.lever | jq '[.tables.allocations[].peak_bytes] | add / 1048576 | round'
  > done
  12
  12
  $ LEVER_SAMPLER=timer lever profile --engine user --allocations -- heap exact 2>answer >/dev/null
  $ sites "$all" | diff - glibc; grep -c '^makes_the_peak ' answer
  1

Frequent calls are sampled, and say so. Rare ones beside them stay exact.

  $ allocate heap busy; sites 'churns|drips|seldom' | awk '
  >   function near(value, truth) { return value > 0.9 * truth && value < 1.1 * truth }
  >   $1 == "churns" { print $1, near($2, 2e6), near($3, 96e6), $5 }
  >   $1 == "drips" { print $1, near($2, 5e5), near($3, 24e6), near($5, 24e6) }
  >   $1 == "seldom" { print $1, $2, $3, $5 }'
  churns 1 1 0
  drips 1 1 1
  seldom 20 2000000 2000000
  $ lever summary --format json trace.lever |
  >   jq -r '.tables.allocations[] | select(.samples) | .function' | sort | xargs
  churns drips

Processes that run one after another do not add up to a peak, and what an exec discards is no leak.

  $ allocate heap children; sites 'leaks|makes_the_peak'
  leaks 6 6291456 0 6291456
  makes_the_peak 1 8388608 8388608 0

A C program that loads C++ later gets the real `new`, which throws.

  $ allocate loads_plugin "$PROGRAMS/libheap_plugin.so" exact; sites news
  refused
  news 3 1520 0 0

A program whose allocations cannot be seen gets a warning.

  $ echo 'void *__libc_malloc(unsigned long); void *malloc(unsigned long n) { return __libc_malloc(n); }
  > int main(void) { return 0; }' > own.c
  $ gcc own.c -o own && allocate ./own; grep -o 'has a malloc of its own' record.log
  has a malloc of its own
