Not for sanitized builds: it loads the agent into programs that have no sanitizer.

Which processes a run lasts for, and what it does to its file.

  $ . "$TESTDIR/env.sh"
  $ quick='--experiment-time 5ms --fixed-function serve'
  $ follows_daemons

An idle helper does not hold a finished command up, and is left alone.

  $ causal $quick -- sh -c 'sleep 200 >/dev/null 2>&1 & echo $! >helper; server - 1.5'; is_running $(cat helper) && kill $(cat helper)

A child that lever was started with is none of the command's, so it is neither waited for nor ended.

  $ sh -c 'sleep 200 >/dev/null 2>&1 & echo $! >helper; exec lever causal run --engine user --duration 2s '"$quick"' -- server d 30' 2>/dev/null
  $ is_running $(cat helper) && kill $(cat helper) && ! is_running $(cat pid)

An orphan that ends is gone at once, as it is without lever, so a script that waits for that goes on.

  $ rm pid; causal $quick -- sh -c 'server d 1.5; until [ -s pid ]; do sleep 0.05; done; while kill -0 $(cat pid) 2>/dev/null; do sleep 0.05; done'

A run that ends with nothing takes nothing from another that began after it.

  $ rm profile.coz; lever causal run --engine user -- sh -c 'echo >first; until [ -e second ]; do sleep 0.01; done' 2>first.log &
  $ await first; causal_more $quick -- sh -c "echo >second; while [ -e /proc/$!/exe ]; do sleep 0.01; done; server - 1.5"; tried
  serve

Other files stay as they are, though they start much as a profile does, or turn up during the run.

  $ printf 'experiment\tresult\n1\t0.5\n' > lab.tsv; printf 'startup\tslow\n' > notes; echo '{"type":"startup","time":5,"user":"a"}' > log.jsonl
  $ cksum lab.tsv notes log.jsonl > before; for file in lab.tsv notes log.jsonl; do lever causal run -o $file -- true; done; cksum lab.tsv notes log.jsonl | cmp before
  lever: lab.tsv: there is a file there that is no plain causal profile, so it cannot be added to; choose another with -o
  lever: notes: there is a file there that is no plain causal profile, so it cannot be added to; choose another with -o
  lever: log.jsonl: there is a file there that is no plain causal profile, so it cannot be added to; choose another with -o
  $ causal $quick -o late -- sh -c 'echo mine >late; server - 1.5'; cat late
  lever: late: there is a file there that is no plain causal profile, so it cannot be added to; choose another with -o
  mine

Another build is told apart even with no build id and no debug information, and even within one command's runs.
A copy of the same build is not.

  $ for level in 1 2; do compile cc -O$level -Wl,--build-id=none "$TESTDIR/programs/server.c" -o built$level; done; cp built1 copy
  $ rm -f profile.coz; for program in built1 built2 copy; do causal_more $quick -- ./$program - 1.2; done; targets .build | xargs
  1 2
  $ replaced() { causal $quick --runs 2 -- sh -c './copy - 1.2; cp built2 new; mv new copy' </dev/null 2>causal.err; targets .build | xargs; }
  $ replaced
  2 1
  $ compile cc -O1 "$TESTDIR/programs/server.c" -o copy; compile cc -O2 "$TESTDIR/programs/server.c" -o built2; replaced
  2 1
