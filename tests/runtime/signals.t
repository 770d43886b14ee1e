  $ . "$TESTDIR/../env.sh"

Handlers may record while the code that they interrupt is doing so: a little, or more than a buffer.

  $ steps=$(record -- scenario storm 3000)
  $ counts trace.lever | sed "s/,$steps,/,ALL,/"
  handler,3000,0
  step,ALL,0
  $ steps=$(LEVER_OUTPUT=out.lever scenario storm 60 25000)
  $ counts out.lever | sed "s/,$steps,/,ALL,/"
  burst,1500000,0
  handler,60,0
  step,ALL,0

Their zones nest within whatever was open, and nothing nests within them.

  $ tree out.lever | sed 's/ x.*//' | grep -v -x -e handler -e '| burst' -e step -e '| handler' -e '| | burst'
  [1]
