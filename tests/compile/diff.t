  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

side FOLDER SCALE [EVENT]...: two sources, whose times are multiplied by SCALE. The first gets the events.

  $ scaled() { awk -F'|' -v OFS='|' -v by=$1 '{ $2 = int($2 * by); $3 = int($3 * by); print }'; }
  $ side() {
  >   root=/${1%%/*}
  >   printf '%s\n' "${@:3}" "H|10000|20000|$root/edited.h" "H|0|50000|$root/top.h" 'C|60000|40000|v [v<int>]' \
  >     "OptFunction|100000|100|_ZN26_INTERNAL_$(md5sum <<< $1 | cut -c-8)_4_a_cu_1gEv" | scaled $2 | nvcc_trace $1/a.json $root/a.cu
  >   echo "H|0|100000|$root/top.h" | scaled $2 | nvcc_trace $1/b.json $root/b.cu
  > }
  $ side old 1; side slow 1.5; side new 1.3 'H|11000|9000|/usr/include/regex' 'C|21000|8000|v [v<char>]'

Time alone is no evidence, though a large change gets a warning. The roots are found by themselves.

  $ changes old slow; lever build diff old slow --fail-over 5 2>/dev/null | head -n 1
  lever: warning: a.cu (+50.0%) and 1 more changed in time with no other evidence, which may be noise; 'lever build run --repeat 5' would settle it
  No change beyond noise.

Events that came are. The header that gained them is blamed, and not the one that includes it.

  $ changes old new --repo-root /new --baseline-repo-root /old 2>/dev/null
  added header /usr/include/regex
  added template v<char>
  worse header edited.h
  worse phase instantiating templates
  worse phase parsing
  worse tu a.cu
  $ changes new old 2>/dev/null | grep -v phase
  better header edited.h
  better tu a.cu
  removed header /usr/include/regex
  removed template v<char>
  $ rows changes '.baseline_ns, .current_ns, .baseline_count, .current_count, .evidence, .events_change' diff old new --filter 'a\.cu'
  100100 130130 1 1 counts 2

A slower unit names its header. A verdict that goes against the time says why. One short event is shown only with --all.

  $ rows changes .header diff old new --filter 'a\.cu'
  edited.h
  $ side lucky 0.5 'H|11000|9000|/usr/include/regex' 'C|21000|8000|v [v<char>]'
  $ lever build diff old lucky --format md 2>/dev/null | grep '| tu |'
  | worse | tu | -50.0 ms | -50.0% | * | +2 events: +9.4% work; the time is noise | a.cu | edited.h | (glob)
  $ side one 1 'C|21000|3000|v [v<char>]'; for all in '' --all; do lever build diff old one $all --format md | grep -c 'worse | header'; done
  0
  1

The gate needs both the time and the evidence to pass it, and will not vouch for a broken trace.

  $ for percent in 10 25; do lever build diff old new --fail-over $percent --format md 2>&1 | grep -e 'char' -e 'worse by'; done
  | added | template | +10.4 ms |  | 0 ns | 10.4 ms |  | v&lt;char&gt; |  |
  lever: worse by more than 10%: a.cu (+30.0%)
  | added | template | +10.4 ms |  | 0 ns | 10.4 ms |  | v&lt;char&gt; |  |
  $ cp -r old cut; head -c 200 old/a.json > cut/a.json; lever build diff old cut --fail-over 10 > /dev/null
  lever: warning: */cut/a.json: cut short, as when a compile fails; salvaged 1 event (glob)
  lever: warning: left out 1 translation unit with an incomplete trace
  lever: --fail-over cannot vouch for a build with an incomplete trace
  [1]
  $ cp -r old fewer; rm fewer/b.json; changes old fewer --repo-root /old | grep ' tu '
  removed tu b.cu

A header that gained one short event is listed only with --all.

  $ side slight 1 'C|11000|5000|v [v<char>]'
  $ lever build diff old slight | grep -c '^worse *header'; lever build diff old slight --all | grep -c '^worse *header'
  0
  1

Repeats are evidence too, if they agree.

  $ for run in 1 2 3 4; do side steady/run$run 1.00$run; side slower/$run 1.50$run; side shaky/$run $((run % 2)).9; done
  $ changes steady slower | grep -v phase; changes steady shaky
  worse header edited.h
  worse header top.h
  worse template v<int>
  worse tu a.cu
  worse tu b.cu
  lever: warning: * changed in time with no other evidence, which may be noise; a larger --repeat would settle it (glob)

clang leaves out events under 500 us, so one that is near that, or that one stall could have made, proves nothing.
A lambda that moved is the same lambda.

  $ clang() { printf '%s\n' "${@:2}" "InstantiateFunction|90000|9000|f<(lambda at a.cpp:${#1}:1)>" 'ExecuteCompiler|0|100000' | clang_trace $1/a.json; }
  $ clang c; clang stalled 'InstantiateClass|0|600|near' 'InstantiateClass|1100|8000|inner' 'InstantiateClass|1000|9000|outer'
  $ clang heavy 'InstantiateClass|'{1000,3000,5000}'|700|part' 'Source|0|20000|big.h'
  $ changes c stalled; changes c heavy | grep -v phase
  added header big.h
  worse tu a

Its totals count what it left out.

  $ total() { jq -c ".traceEvents += [{name: \"Total InstantiateClass\", ph: \"X\", tid: 7, ts: 0, dur: ($2 * 100), args: {count: $2, \"avg ms\": 0}}]" c/a.json | install -D /dev/stdin $1/a.json; }
  $ total few 10; total lots 400; changes few lots
  worse tu a
