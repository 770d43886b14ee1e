  $ . "$TESTDIR/../env.sh"; . "$TESTDIR/builds.sh"
  $ need_cuda; need git
  $ [[ $(nvcc --help) == *device-time-trace* ]] || skip 'this nvcc is too old to write a time trace'

nvcc, against a baseline: the edited header and what it instantiates are named, and nothing else is new.

  $ export GIT_CONFIG_GLOBAL=/dev/null; mkdir p; cd p; git init -q -b main
  $ echo 'template <int N> struct count : count<N - 1> {}; template <> struct count<0> {};' > a.cuh
  $ printf '#include "a.cuh"\nstatic __device__ int one() { return 1; }\n__global__ void k(int *p) { *p = one(); }\n' > k.cu
  $ git add .; git -c user.name=test -c user.email=test@example.com commit -qm start; echo 'count<150> many;' >> a.cuh
  $ lever build run --baseline-ref main -- nvcc -c k.cu > ../log 2>&1; git worktree list | wc -l
  1
  $ changes build/lever/compile_time/{baseline_raw_traces,raw_traces} 2>/dev/null | grep -v -e '^worse [tp]' -e 'added template count<1[0-4]*[0-9]>' -e 'count<[0-9][0-9]\?>'
  added template count<150>
  worse header a.cuh
  $ rows savings '.target, .cpu_saving_ns > 0' whatif build/lever --remove-include k.cu:a.cuh
  k.cu:a.cuh true
