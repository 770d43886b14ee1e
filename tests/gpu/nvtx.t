NVTX ranges become zones, nested with the program's own, on the line that made them.

  $ . "$TESTDIR/env.sh"
  $ need_cuda; need gpu_nvtx
  $ gpu_nvtx
  -2
  $ record --nvtx -- gpu_nvtx
  -2
  lever: warning: left out 2 NVTX ranges: never ended, popped with no push, or too many at once
  $ tree trace.lever 2>/dev/null
  handed over x1
  main x1
  | outer x1
  | | registered x3
  wide \xc3\xa9\xe2\x82\xac\xf0\x9f\x9a\x80 x1 (esc)
  $ lever sql --format csv trace.lever 2>/dev/null \
  >   'SELECT DISTINCT s.name, category, t.name AS track FROM slices s JOIN tracks t ON t.id = s.track ORDER BY 1'
  name,category,track
  handed over,nvtx,NVTX ranges
  main,,gpu_nvtx
  outer,nvtx,gpu_nvtx
  registered,solver,gpu_nvtx
  wide \xc3\xa9\xe2\x82\xac\xf0\x9f\x9a\x80,nvtx,finisher (esc)
  $ lever summary --format json trace.lever 2>/dev/null |
  >   jq -r '.tables | (.zones[] | select(.name == "outer") | "nvtx.c:\(.line)"), (.marks[] | "\(.name) x\(.count)")' |
  >   named "$TESTDIR/programs/nvtx.c"
  <outer>
  tick x3

Without the option there are none.

  $ record -- gpu_nvtx >/dev/null && counts trace.lever
  main,1,0
