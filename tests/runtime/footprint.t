Not for sanitized builds: they use stack and memory of their own.

  $ . "$SOURCE/tests/env.sh"

A session fits the smallest stack that a thread can have.

  $ for path in small.lever small.json; do scenario small-stack 0 $path && test -s $path || echo failed; done

Threads that come and go leave no memory behind. A leak of one page a thread would make this 100.

  $ LEVER_OUTPUT=brief.lever scenario brief-threads 3000 > growth
  $ test "$(cat growth)" -lt 20
