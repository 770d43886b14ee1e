  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"

A Perfetto copy names events after their detail, renames both ends of a pair, and closes a cut trace.

  $ cat > t.json <<'EOF'
  > { "x": [1.50, "é😀"], "traceEvents": [ {},
  >  {"name": "Source", "ph": "b", "args": {"detail": "/r/x/../cub/cub/é.cuh"}}, {"name": "Source", "ph": "e"},
  >  {"args": {"detail": "0123456789abc"}, "name": "RunPass"}, {"name": "Other", "args": {"detail": "d"}}, {"name": "cu
  > EOF
  $ lever build prepare --input t.json --output copies --repo-root /r --max-detail-len 10; sed 's/},{"/},\n{"/g' copies/t.perfetto.json; echo
  lever: warning: */t.json: cut short, as when a compile fails; salvaged 0 events (glob)
  {"x":[1.5,"\u00e9\ud83d\ude00"],"traceEvents":[{},
  {"name":"Source: cub/\u00e9.cuh","ph":"b","args":{"detail":"/r/x/../cub/cub/\u00e9.cuh","original_name":"Source"}},
  {"name":"Source: cub/\u00e9.cuh","ph":"e"},
  {"args":{"detail":"0123456789abc","original_name":"RunPass"},"name":"RunPass: 012345678..."},
  {"name":"Other","args":{"detail":"d"}}]}
  $ lever build prepare --input t.json --output t.json 2>&1 | tail -n 1
  lever: t.json: the copy would replace the trace; choose another --output

Line counts leave out blanks and comments, and nvcc's second copy of a source.

  $ mkdir -p b/headers/t/sub b/other; echo 'int x;' | tee b/headers/t/sub/a.h.cpp1.ii b/other/o.ii > b/headers/t/z.cpp.ii
  $ printf '# 1 "a.h"\n\n// c\n/* x\n y */ \nchar *s = "/*"; // d\r\nint b;' > b/headers/t/sub/a.h.cpp4.ii
  $ lever build tus --build-dir b --output-csv tus.csv --cloc-processes 1; tr -d '\r' < tus.csv | sed "s|$PWD/||g"
  tu_input,transitive_loc,tu_source,preprocessed_tu
  sub/a.h,3,b/headers/t/sub/a.h,b/headers/t/sub/a.h.cpp4.ii
  z,1,b/headers/t/z.cpp,b/headers/t/z.cpp.ii
  $ lever build tus --build-dir b/other --output-csv tus.csv
  lever: */b/other: no *.ii file below a folder named headers; * (glob)
  [1]

The matrix follows YAML's aliases, fills in defaults, and checks each field.

  $ cat > m.yaml <<'EOF'
  > shared: &slice {title: T, filter: all, timing: inclusive, sort: max, top: 1_0, threshold: 1.0e-05, other: 1}
  > compile_time:
  >   pull_request:
  >   - {id: a, name: Ä, gpu: none, launch_args: '1', baseline_ref: main, preset: p, targets: [t], comment: no,
  >      slices: [{<<: *slice, id: s, children: []}]}
  > EOF
  $ lever build matrix m.yaml; lever build matrix m.yaml --workflow nightly
  {"include": [{"id": "a", "name": "\u00c4", "gpu": "none", "launch_args": "1", "baseline_ref": "main", "preset": "p", "targets_json": "[\"t\"]", "args": "", "slices_json": "{\"slices\":[{\"id\":\"s\",\"title\":\"T\",\"filter\":\"all\",\"timing\":\"inclusive\",\"sort\":\"max\",\"top\":10,\"threshold\":1e-05}]}", "comment": "false", "artifact_retention_days": 14, "comment_header": "compile-time-bench-a"}]}
  {"include": []}
  $ for edit in "s/'1'/1/" 's/\[t\]/[]/' 's/sort: max/sort: big/' 's/preset: p,/preset: [,/' 's/targets: .t./targets: \&x [*x]/'; do
  >   sed "$edit" m.yaml > bad.yaml; lever build matrix bad.yaml; [ $? = 2 ] || echo wrong; done
  lever: bad.yaml: compile_time.pull_request[0].launch_args: must be text that is not empty, not 1
  lever: bad.yaml: compile_time.pull_request[0].targets: must be a list of at least one name, not []
  lever: bad.yaml: compile_time.pull_request[0].slices[0].sort: must be total, avg, avg-root-tu or max, not "big"
  lever: bad.yaml:4:*: not YAML: * (glob)
  lever: bad.yaml: compile_time: is more than 100 levels deep or has more than a million values, counting its aliases

In the comment, a symbol stays text whatever it holds.

  $ printf 'T|0|100|plain_name\nT|200|500|x\n' | nvcc_trace old/a.json a.cu; printf 'T|0|300|plain_name\nT|400|100|x\n' | nvcc_trace now/a.json a.cu
  $ sed -i 's/"x"/"a|b <img> `c` @me\\n"/' old/a.json now/a.json
  $ lever build events now --baseline-dir old -f '^T' --tag 'A *tag*' -o out > /dev/null
  $ lever build matrix m.yaml | jq '.include[0]' > config.json
  $ lever build comment --summary out/summary.json --config config.json --artifacts-url 'https://example.com/a b)' | grep .
  <!-- compile-time-bench-a -->
  ## Compile times: \xc3\x84 (esc)
  **1 regression, 1 improvement, 0 warnings**
  | Setting | Value |
  | --- | --- |
  | Config | `a` |
  | Baseline | `main` |
  | Preset | `p` |
  | Targets | `t` |
  | GPU | `none` |
  | Launch arguments | `1` |
  [Reports and traces](https://example.com/a%20b%29)
  ### A \*tag\*
  Filter `^T`, timing `inclusive`, sorted by `total`.
  <details>
  <summary>Regressions (1)</summary>
  | Rank | Impact (s) | Change (s) | Baseline (s) | Current (s) | Event | Matched traces |
  | ---: | ---: | ---: | ---: | ---: | --- | ---: |
  | 1 | 0.000200 | 0.000200 | 0.000100 | 0.000300 | T: `plain_name` | 1 |
  </details>
  <details>
  <summary>Improvements (1)</summary>
  | Rank | Impact (s) | Change (s) | Baseline (s) | Current (s) | Event | Matched traces |
  | ---: | ---: | ---: | ---: | ---: | --- | ---: |
  | 1 | -0.000400 | -0.000400 | 0.000500 | 0.000100 | T: <code>a\|b &lt;img&gt; \`c\` @&#8203;me\\n</code> | 1 |
  </details>

It fits GitHub's limit with its blocks closed, and tells no change from no baseline.

  $ comment() { lever build comment --summary "$1" --config '{"id": "x"}'; }
  $ jq '.slices[0].comparison.worse.rows |= [range(900) as $i | .[0] | .event_key = "<|" * 2000] | .slices |= [.[0], .[0]]' out/summary.json > big.json
  $ comment big.json > big.md; [ $(wc -c < big.md) -le 65536 ] && grep -c -e '<details' big.md && grep -c '</details' big.md && grep -e '^\*\*' -e Shortened big.md
  4
  4
  **1800 regressions, 2 improvements, 0 warnings**
  Shortened to fit GitHub's limit; the reports have it all.
  $ lever build events now --baseline-dir now -f all -o same > /dev/null; comment same/summary.json | tail -n 1
  No change passed the thresholds.
  $ lever build events now -f all -o one > /dev/null; comment one/summary.json | grep '^\*\*'
  **No baseline, so nothing was compared, 0 warnings**
  $ comment config.json
  lever: config.json: has no slices, so it is not the summary.json of 'lever build events'
  [1]

The example's configs make a matrix.

  $ lever build matrix "$TESTDIR/../../examples/compile-time/matrix.yaml" | jq -r '.include[].id'
  headers

No command replaces a file of another kind than it writes.

  $ mkdir theirs; echo '{"mine": 1}' | tee theirs/notes.json > theirs/summary.json
  $ refusals() { "$@" 2>&1 | grep -c 'another kind of file'; }
  $ refusals lever build comment --summary out/summary.json --config '{"id": "x"}' -o theirs/notes.json
  1
  $ mkdir lone; echo '{"traceEvents": [{"ph": "X", "pid": 1, "tid": 1, "name": "Source", "ts": 0, "dur": 5, "args": {"detail": "'$PWD'/a.h"}}]}' > lone/a.json
  $ refusals lever build prepare --input lone/a.json --output theirs/notes.json
  1
  $ refusals lever build events lone -o theirs
  1
  $ mkdir -p lone/headers/t; echo 'int a;' > lone/headers/t/a.h.ii
  $ refusals lever build tus --build-dir lone --output-csv theirs/notes.json
  1
  $ cat theirs/*
  {"mine": 1}
  {"mine": 1}
  $ for _ in 1 2; do lever build comment --summary out/summary.json --config '{"id": "x"}' -o again.md; done
