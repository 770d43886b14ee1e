Not for sanitized builds: it compiles its programs without a sanitizer.

  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/env.sh"
  $ need_open_mpi; need mpicc mpif90 gfortran
  $ cause() { table causes '.rank, .name, .line' job.lever --top 1; }

With no zones, the cause is the code before the call. With --functions, it is the function.

  $ mpicc -g -finstrument-functions "$TESTDIR/programs/plain.c" -o plain
  $ job 2 -o job.lever -- ./plain; cause
  sum 4
  1 (before MPI_Allreduce) 19
  $ job 2 -o job.lever --functions -- ./plain; cause
  sum 4
  1 relax [67] (re)

The device agents record beside it, each rank's work on lanes of its own.

  $ sed 's/^\tusleep.*/int n = rank;\n#pragma acc parallel copy(n)\nn++;/' "$TESTDIR/programs/plain.c" > acc.c
  $ mpicc -g -fopenacc -foffload=disable acc.c -o acc
  $ LD_LIBRARY_PATH=$PROGRAMS/device job 2 -o job.lever --openacc -- ./acc >/dev/null
  $ lever gpu --format csv --table totals job.lever 2>/dev/null | grep ^kernel | cut -d, -f2
  10
  $ counts job.lever --filter Allreduce
  MPI_Allreduce,10,0

Fortran's bindings go round the C names, and still have the program's own lines.

  $ for module in mpi mpi_f08; do
  > cat > ring.f90 <<EOF
  > program ring
  >   use $module
  >   integer :: rank, error, got(3), given(3) = 7
  >   call MPI_Init(error)
  >   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  >   call MPI_Sendrecv(given, 3, MPI_INTEGER, 1 - rank, 0, got, 3, MPI_INTEGER, 1 - rank, 0, &
  >     MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  >   call MPI_Allreduce(MPI_IN_PLACE, got, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  >   if (rank == 0) print '(i0)', got(3)
  >   call MPI_Finalize(error)
  > end program
  > EOF
  > mpif90 -g ring.f90 -o ring && job 2 -o job.lever -- ./ring
  > query job.lever "select name, value, file like '%ring.f90', count(*), (select count(*) from edges)
  >   from slices join args on slice = id and key = 'bytes' group by 1"
  > done
  14
  MPI_Allreduce,12,1,2,2
  MPI_Sendrecv,12,1,2,2
  14
  MPI_Allreduce,12,1,2,2
  MPI_Sendrecv,12,1,2,2

A program may load MPI late and keep it to itself, as Python does; or have a PMPI tool of its own.

  $ mpicc -shared -fPIC -Dmain=run "$TESTDIR/programs/plain.c" -o late.so
  $ echo '#include <dlfcn.h>
  > int main(int n, char **v) { return ((int (*)(int, char **))dlsym(dlopen("./late.so", RTLD_NOW), "run"))(n, v); }' |
  >   cc -x c - -o late -ldl
  $ echo '#include <mpi.h>
  > int MPI_Allreduce(const void *a, void *b, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c)
  > { int result = PMPI_Allreduce(a, b, n, t, o, c); ++*(int *)b; return result; }' | mpicc -shared -fPIC -x c - -o tool.so
  $ mpicc "$TESTDIR/programs/plain.c" ./tool.so -o tooled
  $ for program in late tooled; do job 2 -o job.lever -- ./$program; counts job.lever --filter Allreduce; done
  sum 4
  MPI_Allreduce,10,0
  sum 5
  MPI_Allreduce,10,0
