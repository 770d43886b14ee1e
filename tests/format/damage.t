  $ . "$TESTDIR/../env.sh"
  $ record -o whole.lever -- scenario steps 500000
  $ size=$(stat -c %s whole.lever)
  $ kept() { columns 2 "$1" 2>log | awk '{ print ($1 > 100000 && $1 < 500000) ? "much, not all" : $1 }'; sed 's/[0-9]\+/N/' log; }
  $ poke() { printf "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

A file that is cut off or damaged gives what is whole, and a warning.

  $ head -c $((size * 3 / 4)) whole.lever > cut.lever; kept cut.lever | head -n 2
  much, not all
  lever: warning: cut.lever: cut off: the file lacks its last N bytes; showing the events that are whole
  $ cp whole.lever bad.lever; poke bad.lever $((size * 3 / 4)) 'XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX'
  $ kept bad.lever | head -n 3
  much, not all
  lever: warning: bad.lever: damaged: skipped N bytes; showing the events that are whole
  lever: warning: bad.lever: missing N block of events or names
  $ cp whole.lever bad.lever; poke bad.lever 70 XXXX; kept bad.lever
  500000
  lever: warning: bad.lever: damaged header: what the recording itself lost is unknown

The warning goes with an export.

  $ lever export cut.lever -o cut.json 2>/dev/null; grep -c 'lever_warning.*cut off' cut.json
  1

A newer version is refused by name, and so is what is no trace.

  $ cp whole.lever new.lever; poke new.lever 8 '\002'; lever summary new.lever
  lever: new.lever: this is .lever format version 2, and this lever reads up to version 1; use a newer lever
  [1]
  $ head -c 100 whole.lever > stub.lever; lever summary stub.lever
  lever: stub.lever: a .lever trace that is cut off within its header, so nothing can be read; get a whole copy, or record again
  [1]
  $ echo hello > notes.txt; : > empty; for file in notes.txt empty absent; do lever summary $file; done
  lever: notes.txt: not a known trace format*; see 'lever help formats' (glob)
  lever: empty: the file is empty; see 'lever help formats'
  lever: absent: No such file or directory
  [1]

A trace may come through a pipe or from a folder, and an export never replaces its input.

  $ cat whole.lever | counts -
  step,500000,0
  $ mkdir -p runs/more; cp whole.lever runs/a; cp whole.lever runs/more/b.lever
  $ cp whole.lever runs/a.old; cp notes.txt runs; counts runs
  lever: warning: runs: skipped 2 files * (glob)
  step,1000000,0
  $ lever export whole.lever --to json -o ./whole.lever
  lever: ./whole.lever is the input; choose another name for the output
  [2]
  $ lever summary whole.lever > /dev/full
  lever: cannot write to stdout: No space left on device
  [1]

Even without its first bytes, it is known by its blocks.

  $ cp whole.lever bad.lever; dd if=/dev/zero of=bad.lever bs=256 count=1 conv=notrunc status=none
  $ kept bad.lever
  500000
  lever: warning: bad.lever: damaged header: what the recording itself lost is unknown
