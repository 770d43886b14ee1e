  $ . "$TESTDIR/../env.sh"
  $ x() { printf '{"ph":"X","pid":1,"tid":%s,"name":"%s","ts":%s,"dur":%s},' "${4:-1}" "$1" "$2" "$3"; }
  $ echo "[$(x main 0 1000) $(x load 100 200) $(x walk 400 500) $(x walk 500 300) $(x load 600 100)" \
  >   "$(x load 0 600 2)" '{"ph":"M","pid":1,"tid":2,"name":"thread_name","args":{"name":"io"}}]' > t.json

A recursive zone's time counts once in its total. Shares are of all the time in zones.

  $ LC_ALL=C lever summary t.json
  6 zones on 2 threads over 1.00 ms
  
  zone  share             count    total    self      min      p50      p99      max
  load  56.2% ######          3   900 us  900 us   100 us   200 us   600 us   600 us
  walk  25.0% ###             2   500 us  400 us   300 us   300 us   500 us   500 us
  main  18.8% ##              1  1.00 ms  300 us  1.00 ms  1.00 ms  1.00 ms  1.00 ms
  $ lever summary --format json --top 1 --table zones t.json | jq -c .
  {"tables":{"zones":[{"name":"load","count":3,"total_ns":900000,"self_ns":900000,"min_ns":100000,"p50_ns":200000,"p99_ns":600000,"max_ns":600000,"unfinished":0,"share":0.5625,"file":null,"line":null}]},"warnings":[]}
  $ lever summary --format md --top 1 --sort total t.json | tail -n 3
  | main | 18.8% | 1 | 1.00 ms | 300 us | 1.00 ms | 1.00 ms | 1.00 ms | 1.00 ms |
  
  ... and 2 more; --top 0 shows all

The tree keeps call paths apart, and the top of it is still a tree. A name brings its callers and
callees; one that is excluded takes its callees.

  $ lever summary --tree --format csv t.json | cut -d, -f1,3,4,13,14 | xargs
  name,total_ns,self_ns,depth,parent main,1000000,300000,0, walk,500000,200000,1,0 walk,300000,200000,2,1 load,100000,100000,3,2 load,200000,200000,1,0 load,600000,600000,0,
  $ for options in '--top 3' '--filter walk' '--exclude walk' '--thread io' '--thread ^1$ --filter main --exclude load'; do
  >   tree $options t.json | xargs
  > done
  load x1 main x1 | walk x1
  main x1 | walk x1 | | walk x1 | | | load x1
  load x1 main x1 | load x1
  load x1
  main x1 | walk x1 | | walk x1
  $ columns 1,3,14,15 --by-thread --filter load t.json
  load,300000,1,
  load,600000,2,io

A time range clips the zones that cross it. One that only touches it is left out.

  $ columns 1-6 --from 300us --until 650us t.json
  load,2,350000,350000,50000,50000
  main,1,350000,100000,350000,350000
  walk,2,250000,200000,150000,150000
  $ lever summary --from 1s t.json > /dev/null
  lever: warning: no zones: none is left by the filters; try without them

On a terminal, the table fits its width, and has colour unless NO_COLOR is set.

  $ on_terminal() { TERM=xterm script -qec "stty cols $1; $2" /dev/null < /dev/null | tr -d '\r'; }
  $ sed 's/"walk"/"a_name_that_goes_on_and_on_and_on_until_the_end"/g' t.json > long.json
  $ on_terminal 70 'LC_ALL=C NO_COLOR=1 lever summary long.json' | tail -n +3
  zone                      share             count    total    self
  load                      56.2% ######          3   900 us  900 us
  a_name_that..til_the_end  25.0% ###             2   500 us  400 us
  main                      18.8% ##              1  1.00 ms  300 us
  ... a wider terminal, or a pipe, shows more columns
  $ on_terminal 100 'lever summary t.json' | grep -c "$(printf '\033')"
  4

Long work shows progress there, and nowhere else.

  $ slowly='{ seq 20000 | sed "s/.*/{\"ph\":\"i\",\"ts\":&}/"; sleep 2; } | lever summary - > /dev/null'
  $ on_terminal 80 "$slowly" | grep -c 'reading stdin'
  1
  $ sh -c "$slowly" 2>log && grep -c reading log
  0
  [1]
