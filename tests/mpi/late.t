  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi

Rank 1 is 50 ms late to polling loops, to a send that ends before the receiver's wait, to collectives that
need only some ranks, and to calls on windows and files. Polling between slices of work is no waiting.

  $ job 3 -o job.lever -- late all
  $ late_from job.lever
  epoch fence file holding iprobe neighbours posting scan test window
  $ table waits '.name, .kind, .wait_ns > 20000' job.lever | grep -E '^MPI_(Test|Iprobe|Ssend|Neigh|Win_wait).*true' | sort -u
  MPI_Iprobe late sender true
  MPI_Neighbor_alltoallw collective true
  MPI_Ssend late receiver true
  MPI_Test late sender true
  MPI_Win_wait collective true
  $ table waits '.kind, .count, .wait_ns > 20000' job.lever | grep ^lock
  lock 1 true
  $ query job.lever "select name, value, count(*) from slices join args on slice = id and key = 'bytes'
  >   where name in ('MPI_Put', 'MPI_File_write_ordered') group by 1"
  MPI_File_write_ordered,8,3
  MPI_Put,4,4

Calls that never return are waits too, for the one rank that is in none.

  $ job 3 -o hung.lever -- late hang 2>/dev/null >&2
  [137]
  $ table waits '.name, .kind, .count' hung.lever --top 1 2>/dev/null
  MPI_Recv unfinished 2
  $ table causes '.rank, .name' hung.lever --top 1 2>/dev/null
  1 lost

With samples, the cause is a function, though another takes longer. That holds for steps that are shorter
than the time between samples.

  $ for steps in '10 12000' '600 200'; do
  >   job 2 -o job.lever --sample -- uneven $steps 2>/dev/null
  >   table causes '.rank, .name, (.file | sub(".*/"; ""))' job.lever --filter 'smooth|refine' 2>/dev/null | grep -m 1 ^1
  > done
  1 refine uneven.c
  1 refine uneven.c
