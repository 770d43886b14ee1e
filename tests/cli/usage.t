  $ . "$TESTDIR/../env.sh"

Wrong usage exits 2, and names the likely slip.

  $ for words in sumary 'summary' 'summary --tre x' 'summary --formta csv x' 'summary --tree=1 x' \
  >     'summary x --format' 'summary --format xml x' 'summary --top -1 x' 'summary --from 5 x' \
  >     'summary --from 2s --until 1s x' 'summary -z x' 'export x' 'export x -o x.png' 'help nothing'; do
  >   lever $words; [ $? = 2 ] || echo wrong status
  > done
  lever: unknown command 'sumary'; did you mean 'summary'?
  lever: usage: lever summary [OPTION]... TRACE...; see 'lever help summary'
  lever: unknown option --tre; did you mean --tree?
  lever: unknown option --formta; did you mean --format?
  lever: --tree takes no value
  lever: --format needs a value: table|csv|json|md
  lever: --format: 'xml' is not one of table|csv|json|md
  lever: --top: '-1' is not a whole number from 0 to 4294967295
  lever: --from: '5' is not a time with a unit, such as 1.5s, 20ms or 100us
  lever: --until must be later than --from
  lever: unknown option -z; see 'lever help summary'
  lever: export needs -o FILE, such as -o trace.json
  lever: cannot tell a format from the name 'x.png'; * (glob)
  lever: no help on 'nothing'; 'lever help' lists what there is

Everything that the overview lists has help, which fits a terminal.

  $ { lever --help | awk '/^  /{ print $1 }'; lever build --help | awk '/^  /{ print "build", $1 }'; } > names
  $ grep -x -e record -e 'build run' names
  record
  build run
  $ while read -r name; do
  >   lever help $name | awk -v name="$name" 'length > 80 { print name ": " $0 } END { if (!NR) print name }'
  > done < names
  $ diff <(lever record --help) <(lever help record)
  $ lever --version
  lever \d+\.\d+\.\d+ (re)

Completion offers commands, options and their choices.

  $ . "$TESTDIR/../../src/cli/completion.bash"
  $ offers() { COMP_WORDS=(lever "$@") COMP_CWORD=$#; _lever lever "${!#}"; echo "${COMPREPLY[@]}"; }
  $ offers su; offers summary --tr; offers summary --format j; offers record -- ls --o
  summary
  --tree
  json
  

doctor really tries things, leaves nothing behind, and says why when something is second best.

  $ mkdir empty && cd empty
  $ lever doctor --format csv | grep -E '^(recording|functions)' | cut -d, -f1,2; ls -A
  recording,ok
  functions,ok
  $ LEVER_CLOCK=monotonic lever doctor | grep ^clock
  clock +limited +clock_gettime at \d+ ns a read, as LEVER_CLOCK asks for it; .* (re)
  $ (ulimit -f 1; env lever doctor --format csv | grep ^recording)
  recording,missing,"not in this folder: File too large; choose another with -o"
