  $ . "$TESTDIR/env.sh"; export ENGINE=kernel
  $ need_kernel_engine
  $ quick='--experiment-time 5ms'
  $ attached() { cat /proc/$1/fdinfo/* 2>/dev/null | grep -c ^link_id; }

It is the default where it loads. Without the capabilities, the user engine runs; or it says what is missing.

  $ compile cc -O2 -g "$TESTDIR/programs/busy.c" -o busy ${SANITIZED:+-fsanitize=$SANITIZED}
  $ ENGINE=auto causal $quick --fixed-zone step -- ./busy 0.8; grep -o '(.* engine)' causal.log
  (kernel engine)
  $ unprivileged() { setpriv --bounding-set=-all --inh-caps=-all lever causal run "$@"; }
  $ unprivileged $quick -- ./busy 0.8 2>&1 | grep -o 'user engine'
  user engine
  $ unprivileged --engine kernel -- true
  lever: the kernel engine cannot be used: it needs CAP_BPF and CAP_PERFMON; run lever with sudo
  [1]

A running process, with a line and a function as its progress points. It is left running.

  $ ./busy 60 & pid=$!
  $ causal $quick --pid $pid --progress clear --progress $(line_of call "$TESTDIR/programs/busy.c") --duration 1.2s
  $ targets '"\(.progress | sub(":.*"; "")) \(.process)"' | sort -u; kill -0 $pid
  busy.c busy
  clear busy
  $ causal --pid $pid --progress nothing
  lever: --progress: no program in scope has a function named 'nothing'; one that was inlined or stripped needs FILE:LINE instead
  [1]
  $ causal --pid $pid
  lever: a program that is already running needs --progress FUNCTION or --progress FILE:LINE
  [2]
  $ causal --fixed-kernel '^no_such_function$' -- true
  lever: --fixed-kernel: no function in /proc/kallsyms matches '^no_such_function$'
  [2]

After kill -9, its uprobe is gone from the program's code, as is all that it had attached.

  $ start=$(awk '/busy$/ { print $1; exit }' /proc/$pid/maps | cut -d- -f1)
  $ first_byte() { dd if=/proc/$pid/mem bs=1 count=1 iflag=skip_bytes status=none \
  >   skip=$((0x$start + 0x$(nm busy | awk '$3 == "clear" { print $1 }'))) | od -An -tx1; }
  $ before=$(first_byte); rm -f profile.coz
  $ env lever causal run --pid $pid --progress clear $quick & tool=$!
  $ until [ -s profile.coz ]; do sleep 0.01; done
  $ [ "$(first_byte)" != "$before" ] && [ $(attached $tool) -gt 10 ] && echo attached
  attached
  $ kill -9 $tool; wait $tool 2>/dev/null; for _ in $(seq 300); do [ "$(first_byte)" = "$before" ] && break; sleep 0.01; done
  $ [ "$(first_byte)" = "$before" ] && kill $pid && echo gone
  gone

A folder that is no cgroup is refused.

  $ causal --cgroup . --progress clear
  lever: --cgroup .: not a folder of cgroup version 2; 'findmnt -t cgroup2' shows where those are
  [1]
