# shellcheck shell=bash
PATH=$PROGRAMS:$PATH need_open_mpi
compile_traces build/dev/compile_time/raw_traces traces
