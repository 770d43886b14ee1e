  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ has_open_mpi || exit 80

Every way to send and receive. Each message has its own size, so an edge that joined the wrong two calls
would show: receives complete out of order, one is cancelled, and communicators are alike.

  $ job 3 -o job.lever -- ranks calls
  3 ranks done
  $ query job.lever "select group_concat(row, '; ') from (select s.name || ' ' || a.value || ' ' || r.name as row
  >   from edges join slices s on s.id = from_slice join slices r on r.id = to_slice
  >   join args a on a.slice = s.id and a.key = 'bytes'
  >   join args b on b.slice = r.id and b.key = 'bytes' and b.value = a.value order by a.value, s.id)" |
  >   sed 's/MPI_//g' | fold -s -w 100 | sed 's/ $//'
  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges'
  27,0

Peers are ranks in MPI_COMM_WORLD, whatever the communicator. A call has its source line.

  $ query job.lever "select t.pid % 10, s.name, b.value, p.value, s.line > 0 from slices s join tracks t on t.id = track
  >   join args b on b.slice = s.id and b.key = 'bytes' and b.value in (32, 33, 34)
  >   join args p on p.slice = s.id and p.key = 'peer' order by 3, 1"

A collective has the bytes that this rank gives, or failing that takes, and all ranks agree on its name.

  $ query job.lever "select name, group_concat(distinct b.value), count(*) from slices s
  >   join args c on c.slice = s.id and c.key = 'collective' join args b on b.slice = s.id and b.key = 'bytes'
  >   group by c.value order by min(s.id)"

A planted slow rank is named with its zone, however the others come to wait for it.

  $ for pattern in reduce ring halo funnel; do
  >   job 4 -o job.lever -- ranks $pattern 2 5 >/dev/null
  >   echo "$pattern: $(table causes '.rank, .name, .share > 0.5' job.lever --top 1);" \
  >     "$(table waits '.name, .kind' job.lever --top 1); $(table imbalance '.name, .max_rank' job.lever --top 1)"
  > done
  reduce: 2 solve true; MPI_Allreduce collective; solve 2
  ring: 2 solve true; MPI_Sendrecv_replace late sender; solve 2
  halo: 2 solve true; MPI_Waitall late sender; solve 2
  funnel: 2 solve true; MPI_Send late receiver; solve 2

Threads that share channels lose no edge. The job before is kept whole, though this one is smaller.

  $ job 2 -o job.lever -- ranks threads
  2 ranks done
  $ query job.lever 'select count(*), sum(to_ns < from_ns) from edges'
  2400,0
  $ echo job.lever/*; table causes '.rank, .name' job.lever.old --top 1
  job.lever/rank-0.lever job.lever/rank-1.lever
  2 solve

A rank that dies loses nothing, and is named. Nor do those that mpirun then ends.

  $ job 3 -o died.lever -- ranks die 1 2>&1 | grep 'rank 1'
  lever: rank 1 was killed by signal 9 (Killed); what it had recorded is in died.lever
  $ counts died.lever --filter 'words|solve|Allreduce' 2>warnings
  MPI_Allreduce,11,2
  last words,1,1
  solve,12,0
  $ grep 'rank 1' warnings
  lever: warning: died.lever: rank 1: killed by signal 9 (Killed) before MPI_Finalize

If some rank is not under lever, the others give up on it, and the job runs.

  $ LEVER_MPI_SYNC=1 bounded mpirun -n 1 lever record --mpi -o part.lever -- ranks reduce -1 1 : -n 1 ranks reduce -1 1 2>/dev/null
  2 ranks done
  $ counts part.lever --filter Allreduce

A rank whose disk is full still runs its program, and the others' clocks are still measured.

  $ LEVER_MPI_SYNC=600 bounded mpirun -n 2 sh -c 'test $OMPI_COMM_WORLD_RANK = 0 || ulimit -S -f 0
  >   lever record --mpi -o full.lever -- sh -c "ulimit -S -f unlimited; exec ranks reduce -1 1"; true' 2>&1 |
  >   grep -v -e recorded -e next | sort
  2 ranks done
  lever: cannot record to full.lever/rank-1.lever: File too large; choose another place with -o
