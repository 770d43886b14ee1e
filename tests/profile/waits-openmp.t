OpenMP's teams, barriers, critical sections, locks and chunks are recorded, under GCC's runtime and LLVM's.

  $ . "$TESTDIR/env.sh"; need clang
  $ usual_path=$LD_LIBRARY_PATH; need_offload; LD_LIBRARY_PATH=$usual_path
  $ export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
  $ meetings() {
  >   record_waits ./teams
  >   query "select op, count(*), count(distinct object), max(\"limit\"), sum(amount) from syncs
  >     where op not in ('sleep', 'join') and op not like 'futex%' and (name is null or name like '%critical%' or name like 'lock at teams%')
  >     and (op not like '%lock' or stack in (select stack from frames where function like '%omp%' and own and line = 27)) group by 1"
  >   query "select count(*) > 0, min(waker = 2) from waits where kind = 'openmp' and track = 1 and dur_ns - in_line_ns > 2e7"
  >   query "select sum(count) from lock_sums where name like 'ledger%' or
  >     stack in (select stack from frames where own and line = 30)"
  > }
  $ build teams -fopenmp; meetings
  14850 6
  barrier,6,3,2,0
  chunk,66,3,0,300
  lock,300,1,0,0
  team_end,3,3,2,0
  team_enter,6,3,2,0
  team_leave,6,3,2,0
  team_start,3,3,0,0
  unlock,300,1,0,0
  1,1
  6
  $ clang -O1 -g -fopenmp "$TESTDIR/programs/teams.c" -o teams; meetings | grep -v -x chunk,66,3,0,300
  14850 6
  barrier,6,3,2,0
  lock,300,1,0,0
  team_end,3,3,2,0
  team_enter,6,3,2,0
  team_leave,6,3,2,0
  team_start,3,3,0,0
  unlock,300,1,0,0
  1,1
  6

From version 19, LLVM's runtime tells of its chunks too.

  $ offload "$TESTDIR/programs/teams.c" -o teams; LD_LIBRARY_PATH=$LIBOMP meetings | grep chunk
  chunk,66,3,0,300
