Not for sanitized builds: a child can inherit one of their locks, held for good.

  $ . "$SOURCE/tests/env.sh"

A child gets on with it, whatever another thread was doing at the fork.

  $ record -- scenario fork-while-busy 200
  $ counts --filter step trace.lever
  step,200,0
