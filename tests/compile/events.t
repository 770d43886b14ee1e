  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

One header in two targets, which is one root TU, and a plain source.

  $ nvcc_trace now/t/a.json /now/build/headers/t/lib/a.h.cu <<'EOF'
  > H|10|100|/now/x/../b.h
  > H|200|50|/usr/include/sys.h
  > H|410|30|/now/under.h
  > B|400|200|cuda::f()
  > H|700|40|/now/build/made.h
  > H|0|1000|/now/a.h
  > C|2010|50|cub::r [cub::r<1>]
  > C|2000|90|cub::r [cub::r<1>]
  > F|2100|20|std::get [std::get<cuda::x>(cuda::x)]
  > OptFunction|2200|7.9|_ZNK4cuda3std1fEv
  > gcc (compiling)|3000|1000||2
  > EOF
  $ echo 'H|0|500|/now/a.h' | nvcc_trace now/u/a.json /now/build/headers/u/lib/a.h.cu
  $ echo 'H|5|300|/now/a.h' | nvcc_trace now/p.json /now/p.cu
  $ root=(--repo-root /now)

Only the project's headers are listed. By default a header loses only the headers directly within it.
The columns are the key, the selected total, and the counts of events, traces and root TUs.

  $ report 3,4,16- now "${root[@]}" -e
  a.h,0.001610,3,3,2
  b.h,0.000100,1,1,1
  under.h,0.000030,1,1,1
  $ report 3,4 now "${root[@]}" -e --exclusive-scope all -n 1
  a.h,0.001410
  $ report 3-7 now "${root[@]}" --sort avg-root-tu -n 1
  a.h,0.001800,0.000600,0.000900,0.001000
  $ report 3,4 now "${root[@]}" -f ' Total-Compilation'
  lib/a.h,0.004500
  p.cu,0.000300

Recursion counts twice, as in CCCL. The scope filter goes by where a symbol is declared, mangled or not.

  $ report 3,4 now -f template-instantiation
  cub::r [cub::r<1>],0.000140
  $ report 3,4 now -f template-instantiation --scope-filter ^std::
  std::get [std::get<cuda::x>(cuda::x)],0.000020
  $ report 3,4 now -f optimizer
  _ZNK4cuda3std1fEv,0.000007
  $ report 3 now -f '(?P<it>COMPIL)ing\)\Z|x{,2}sys\.h'
  gcc (compiling)
  /usr/include/sys.h

Files have CCCL's names, and a second run does not take the first one's output, or any other JSON, for traces.

  $ echo '[{"file": "a.c"}]' > now/compile_commands.json; echo '{"a": [1, ' > now/half.json
  $ lever build prepare --input now --output now/copies
  $ for i in 1 2; do lever build events now "${root[@]}" -e --tag 'My run' | sed "s|$PWD/||"; done | sort | uniq -c
        2 now/event_reports/summary.json
        2 now/event_reports/top-15-file-processing-exclusive-same-filter-by-total-my-run.csv
  $ sed -n 2p now/event_reports/*.csv | cut -d, -f3,16- | cat -v
  a.h,3,3,2^M
  $ head -n 5 now/event_reports/summary.json; jq -c '.slices[0] | [.id, .title, .threshold_s + 0]' now/event_reports/summary.json
  {
    "baseline_dir": null,
    "baseline_repo_root": "/now",
    "mode": "single",
    "repo_root": "/now",
  ["my-run","My run",0]
  $ lever build events now -f "gcc|$(seq -s '|' 1000 1100)" -o long >/dev/null; ls long | awk '{ print length <= 255 }'
  1
  1

A comparison takes what both traces of a pair have, and subtracts only the children that both have.

  $ nvcc_trace old/t/a.json /old/build/headers/t/lib/a.h.cu <<'EOF'
  > H|10|300|/old/b.h
  > H|0|600|/old/a.h
  > EOF
  $ cat > slices.json <<'EOF'
  > {"slices": [{"id": "files", "title": "Files", "filter": "file-processing", "timing": "exclusive", "sort": "max",
  >   "top": 5, "threshold": 0.0001, "children": [{"id": "none", "title": "None", "filter": "frontnd",
  >   "timing": "inclusive", "sort": "total", "top": 5, "threshold": 0}]}]}
  > EOF
  $ lever build events now "${root[@]}" --baseline-dir old --baseline-repo-root /old --slices slices.json -o both | sed "s|$PWD/||" | head -n 5
  lever: warning: none: no event in the baseline traces matches 'frontnd', which was taken as a regex; did you mean 'frontend'?
  lever: warning: none: no event in the current traces matches 'frontnd', which was taken as a regex; did you mean 'frontend'?
  lever: warning: none: no pair of traces has a reported event in common, so nothing was compared
  both/files/baseline/top-5-file-processing-exclusive-same-filter-by-max.csv
  both/files/current/top-5-file-processing-exclusive-same-filter-by-max.csv
  both/files/comparison/top-5-file-processing-exclusive-same-filter-by-max-worse.csv
  both/files/comparison/top-5-file-processing-exclusive-same-filter-by-max-better.csv
  both/files/none/baseline/top-5-regex-frontnd-inclusive-by-total.csv
  $ tail -qn 1 both/files/comparison/*-{worse,better}.csv | cut -d, -f3-7
  a.h,0.000300,0.000900,0.000600,0.000600
  b.h,0.000300,0.000100,-0.000200,0.000200

clang's events count too: headers as pairs or whole, relative or not, and its totals are not events.

  $ mkdir clang; cat > clang/new.json <<'EOF'
  > {"traceEvents":[{"ph":"b","id":0,"ts":20,"name":"Source","args":{"detail":"/usr/include/x.h"}},{"ph":"e","id":0,"ts":50,"name":"Source"},
  > {"ph":"X","ts":15,"dur":20,"name":"ParseDeclarationOrFunctionDefinition"},
  > {"ph":"b","id":0,"ts":10,"name":"Source","args":{"detail":"./inc/a.h"}},{"ph":"e","id":0,"ts":110,"name":"Source"},
  > {"ph":"X","ts":200,"dur":9,"name":"InstantiateClass","args":{"detail":"std::vector<int>"}},
  > {"ph":"X","tid":9,"ts":0,"dur":9999,"name":"Total Source","args":{"count":1,"avg ms":9}}]}
  > EOF
  $ echo 'Source|0|5|/now/inc/a.h' | clang_trace clang/old.json
  $ report 3,4,8,16 clang "${root[@]}" -e; report 2 clang -f all -n 1
  inc/a.h,0.000075,0.000105,2
  Source

When nothing matches it says why, and writes nothing.

  $ for filter in template-instantiation template_instantiations zzz; do lever build events clang -f $filter -o none; done; ls none
  lever: no event in the traces matches 'template-instantiation': the scope filter hid all 1 that did; turn it off with --scope-filter '', or name your own namespaces in it
  lever: no event in the traces matches 'template_instantiations', which was taken as a regex; did you mean 'template-instantiation'?
  lever: no event in the traces matches 'zzz'; see --list-filters
  ls: * (glob)
  [2]
  $ lever build events both
  lever: */both: no compiler traces here, only 1 other JSON file; * (glob)
  [1]

Damaged traces are named and salvaged, and those that were saved in another form read the same.

  $ mkdir bad; head -c 330 now/t/a.json > bad/cut.json; : > bad/empty.json
  $ sed 's/,"dur":100,/,"dur":@,/' now/t/a.json > bad/middle.json; sed 's|/now/p.cu|back\\slash.cu|' now/p.json > bad/slash.json
  $ report 3,16 bad "${root[@]}"
  lever: warning: */bad/cut.json: cut short, as when a compile fails; salvaged 2 events (glob)
  lever: warning: */bad/empty.json: is empty, as when a compile is killed (glob)
  lever: warning: */bad/middle.json: malformed in 1 place; salvaged 10 events (glob)
  lever: warning: */bad/slash.json: has backslashes that are not escaped; read them as they stand (glob)
  a.h,2
  b.h,1
  under.h,1
  $ mkdir nan; sed 's/"ts":10,/"ts":NaN,/' now/t/a.json > nan/a.json; report 3 nan "${root[@]}" -n 1
  lever: warning: */nan/a.json: skipped 1 event with no number for ts or dur (glob)
  a.h
  $ mkdir forms; gzip < now/p.json > forms/a.json.gz; iconv -t utf-16 now/p.json > forms/b.json
  $ (printf '\xef\xbb\xbf'; jq '{traceEvents, otherData}' now/p.json | sed 's/$/\r/') > forms/c.json
  $ report 3,4,16- forms "${root[@]}"
  a.h,0.000900,3,3,1

Wrong usage exits 2 and names the field.

  $ slice() { jq "$1" slices.json > s.json; lever build events now --slices s.json; }
  $ for words in '-f (' '--scope-filter [' '-i -e' '-n 0' '--threshold 1' '--threshold -1' '--slices slices.json -n 3' \
  >   '--baseline-dir old --output-csv x' '--slices now/half.json'; do lever build events now $words; [ $? = 2 ] || echo wrong; done
  lever: --filter: '(' is not a regular expression: missing closing parenthesis at offset 1
  lever: --scope-filter: '[' is not a regular expression: * (glob)
  lever: --inclusive and --exclusive do not go together
  lever: --top: '0' is not a whole number above 0
  lever: --threshold needs a baseline to compare with
  lever: --threshold: '-1' is not a number of seconds, 0 or more
  lever: --top does not go with --slices; set it in each slice
  lever: --output-csv names one file, but a comparison makes several; use --output-dir
  lever: now/half.json:2:0: not JSON: * (glob)
  $ for edit in '[]' '.slices[0].top = true' '.slices[0].children[0].id = "files"' '.slices[0].id = "../x"' 'del(.slices[0].sort)' \
  >   '.slices[0].children[0].scope_filter = "*"'; do slice "$edit"; [ $? = 2 ] || echo wrong; done
  lever: s.json: slices: must be a list of at least one slice
  lever: s.json: slices[0].top: must be a whole number above 0, not true
  lever: s.json: slices[0].children[0].id: must be unique among all the slices, not "files"
  lever: s.json: slices[0].id: must be text that matches [a-z0-9][a-z0-9_.-]*, not "../x"
  lever: s.json: slices[0].sort: is missing; it must be total, avg, avg-root-tu or max
  lever: s.json: slices[0].children[0].scope_filter: '*' is not a regular expression: * (glob)

Names wait on disk once there are many, and come back in order; with no room there, they stay in memory.

  $ seq 3000 | awk '{ printf "C|%d|%d|cub::%0600d\n", $1 * 9, $1 % 3, $1 }' | nvcc_trace many/a.json a.cu; cp many/a.json many/b.json
  $ report 3,16- many -f all -n 2 | sed 's/00*/0/'; (ulimit -f 100; report 3 many -f all -n 1 | sed 's/00*/0/')
  cub::02,2,2,1
  cub::05,2,2,1
  cub::02
