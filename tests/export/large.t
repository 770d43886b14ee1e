  $ . "$TESTDIR/../env.sh"; need python3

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

Slices that all overlap need a track each in a .pftrace. So each takes three packets: its track, its beginning and its end.

  $ packets() {
  >   seq "$1" | awk '{ printf "%s{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"late\",\"ts\":%d,\"dur\":200000}\n",
  >     NR == 1 ? "[" : ",", $1 } END { print "]" }' > overlap.json
  >   lever export overlap.json --to pftrace -o - 2>/dev/null | python3 -c 'if True:
  >     import sys
  >     data, at, count = sys.stdin.buffer.read(), 0, 0
  >     while at < len(data):
  >       assert data[at] == 10 and data[at + 1] < 128
  >       at, count = at + 2 + data[at + 1], count + 1
  >     print(count)'
  > }
  $ echo $(($(packets 50001) - $(packets 1)))
  150000
