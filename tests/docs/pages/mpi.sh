# shellcheck shell=bash
PATH=$PROGRAMS:$PATH has_open_mpi || skip 'lever was built without Open MPI'
compile_traces build/dev/compile_time/raw_traces traces
