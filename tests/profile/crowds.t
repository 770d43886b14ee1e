Not for sanitized builds: it needs lever to keep up with its program.

  $ . "$TESTDIR/env.sh"; need_outside_sampler; need clang
  $ gcc -O1 -g -pthread -D_GNU_SOURCE "$SOURCE/bench/profile/loads.c" -o loads

256 busy threads lose no sample.

  $ sample ./loads compute 256 10 600000 >/dev/null; warnings 'uncounted\|unrecorded'
  0 0
  $ query 'select count(distinct track) >= 256 from samples'
  1

A large program allocates from thousands of stacks before their code has tables, and loses no call.

  $ echo '#include <vector>' >unit.cpp
  $ lever record --allocations -- clang -fsyntax-only unit.cpp 2>record.log; warnings 'uncounted\|unrecorded\|lost'
  0 0
  $ query 'select sum(count) > 5000 from allocations'
  1
