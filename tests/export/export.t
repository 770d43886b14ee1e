  $ . "$TESTDIR/../env.sh"
  $ cat > t.json <<'EOF'
  > [{"ph":"X","pid":"gpu","tid":-1,"name":"main","cat":"app","ts":100,"dur":1000,"args":{"n":1,"deep":{"a":[1.5,"x"],"b":null},"bad":NaN,}},
  >  {"ph":"B","pid":"gpu","tid":-1,"name":"a;b","ts":200,"args":{"from":"B"}},
  >  {"ph":"i","pid":"gpu","tid":-1,"name":"tick","ts":250,"args":{"ok":true}},
  >  {"ph":"E","pid":"gpu","tid":-1,"ts":500,"args":{"then":"E"}},
  >  {"ph":"X","pid":"gpu","tid":-1,"name":"tiny","ts":600,"dur":1},
  >  {"ph":"C","pid":"gpu","tid":-1,"name":"load","ts":600.5,"args":{"value":0.25}}]
  > EOF
  $ events() { jq -c '.traceEvents[] | select(.ph != "M") | [.ph, .name, (.ts, .dur | numbers + 0), .args] - [null]' "$@"; }

JSON keeps args, as standard JSON, with parents first and time from the start. Ids that viewers would
confuse become names.

  $ lever export t.json -o out.json; events out.json
  ["X","main",0,1000,{"n":1,"deep":{"a":[1.5,"x"],"b":null},"bad":"NaN"}]
  ["X","a;b",100,300,{"from":"B","then":"E"}]
  ["i","tick",150,{"ok":true}]
  ["X","tiny",500,1]
  ["C","load",500.5,{"value":0.25}]
  $ jq -c '.traceEvents[] | select(.name | endswith("_name")) | [.pid, .tid, .args.name]' out.json
  [8388608,8388609,"gpu"]
  [8388608,8388609,"-1"]
  $ lever export t.json -o out.json.gz; zcat out.json.gz | cmp - out.json

A range and a least duration cut a trace down. Times do not shift.

  $ lever export t.json --from 300us --until 600us --min-duration 2us --to json -o - | events | cut -d, -f1-4
  ["X","main",300,300
  ["X","a;b",300,100
  ["C","load",500.5,{"value":0.25}]

Folded stacks have self time in nanoseconds.

  $ lever export t.json -o out.folded; cat out.folded
  main 699000
  main;a:b 300000
  main;tiny 1000

Merged traces keep their own processes, and their clocks unless they are aligned.

  $ echo '[{"ph":"X","pid":7,"tid":7,"name":"one","ts":1000,"dur":5}]' > 1.json; sed 's/one/two/; s/1000/3000/' 1.json > 2.json
  $ for option in '' --align; do
  >   lever export $option 1.json 2.json --to json -o - | jq -c '[.traceEvents[] | select(.ph == "X") | [.pid, .ts + 0]]'
  > done
  [[7,0],[8388608,2000]]
  [[7,0],[8388608,0]]

SQL sees the same tables as a database that was exported.

  $ ask() { lever sql --format csv t.json "$1"; }
  $ ask 'select * from slices'
  id,track,parent,depth,name,category,start_ns,dur_ns,self_ns,unfinished,file,line
  1,1,,0,main,app,0,1000000,699000,0,,
  2,1,1,1,"a;b",,100000,300000,300000,0,,
  3,1,1,1,tiny,,500000,1000,1000,0,,
  $ ask 'select slice, mark, key, value, typeof(value) as type from args'
  slice,mark,key,value,type
  1,,n,1,integer
  1,,deep.a[0],1.5,real
  1,,deep.a[1],x,text
  1,,deep.b,,null
  1,,bad,NaN,text
  2,,from,B,text
  2,,then,E,text
  ,1,ok,1,integer
  $ ask 'create view v as select * from marks, counters; select * from v'
  id,track,slice,name,category,time_ns,track:1,name:1,time_ns:1,value
  1,1,2,tick,,150000,1,load,500500,0.25
  $ lever sql --format json t.json 'select 1 as a, 2 as a' | jq -c .tables
  {"rows":[{"a":1,"a:2":2}]}
  $ lever export t.json -o out.sqlite
  $ diff <(sqlite3 -csv -header out.sqlite 'select id, self_ns from slices' | tr -d '\r') <(ask 'select id, self_ns from slices')

A slip in the query is found before any trace is read.

  $ lever sql absent.json 'select dur from slices'
  lever: SQL: no such column: dur; 'lever help sql' lists the tables
  [2]

A failed export leaves the old file as it was, and nothing else.

  $ mkdir out; echo '{"traceEvents": []}' > out/x.json; lever export t.json absent.json -o out/x.json; ls -A out; cat out/x.json
  lever: absent.json: No such file or directory
  x.json
  {"traceEvents": []}

An export that is read again gives the same summary, with source lines and unfinished zones.

  $ record -- sh -c 'scenario everything; scenario misuse; scenario exec; scenario crash 3000 _exit' 2>/dev/null
  [3]
  $ lever export trace.lever -o again.json 2>/dev/null
  $ for trace in trace.lever again.json; do lever summary --format json $trace 2>/dev/null | jq .tables > $trace.tables; done
  $ diff trace.lever.tables again.json.tables && jq '.zones | any(.line > 0), any(.unfinished > 0)' again.json.tables
  true
  true
  $ counts --filter hung again.json
  lever: warning: again.json: when it was exported: trace.lever: ignored 4 zone ends * (glob)
  hung,1,1

Where traces say what their clocks count from, as clang's and PyTorch's do, a merge follows that.

  $ echo "{\"traceEvents\":$(cat 1.json),\"beginningOfTime\":1700000008000000}" > clang.json
  $ echo "{\"baseTimeNanoseconds\": 1700000000000000000, \"traceEvents\":$(cat 1.json)}" > torch.json
  $ lever sql --format csv clang.json torch.json '-- in order
  >   select start_ns from slices' | xargs
  start_ns 8000000000 0

A flow stays with its slice, though a child begins at the same time.

  $ echo '[{"ph":"X","name":"p","ts":0,"dur":9,"bind_id":1,"flow_out":true},{"ph":"X","name":"c","ts":0,"dur":1},
  >   {"ph":"X","name":"q","ts":20,"dur":9,"bind_id":1,"flow_in":true},{"ph":"X","name":"d","ts":20,"dur":1}]' |
  > lever export - --to json -o - | lever sql --format csv - 'select name from slices, edges where slices.id in (from_slice, to_slice)' | xargs
  name p q
