  $ . "$TESTDIR/../env.sh"

Folded stacks repeat their callers on every line. Those that would take more than 1 GiB are refused before any is written.

  $ nest() {
  >   seq "$1" | awk -v n="$1" '{ printf "%s{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"level\",\"ts\":%d,\"dur\":%d}\n",
  >     NR == 1 ? "[" : ",", $1, 2 * (n - $1) + 1 } END { print "]" }' > nest.json
  > }
  $ nest 1000; lever export nest.json --to folded -o - | wc -l
  1000
  $ nest 20000; lever export nest.json --to folded -o - | wc -c
  lever: folded stacks would take more than 1 GiB, as each line repeats all of its callers; export a part of the trace, or to .pftrace
  0
