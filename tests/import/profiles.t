  $ . "$TESTDIR/env.sh"

One run, in each format that has times, gives one answer. profiles.py says what the run did.

  $ gzip < cpu.pb > cpu.pb.gz; jq -s . app.cpuprofile > array.json; jq -S . frames.json > sorted.json
  $ for file in perf.txt cpu.pb cpu.pb.gz app.cpuprofile array.json chunks.json frames.json sorted.json; do cpu_times $file; done | uniq -c
        8 main,0,90000000 parse,30000000,30000000 solve,40000000,60000000 step,20000000,20000000

Other line ends, a byte order mark and UTF-16 change nothing.

  $ for file in perf.txt stacks.folded gperftools.heap app.cpuprofile; do
  >   for save in cat 'sed s/$/\r/' 'tr \n \r' 'sed 1s/^/\xef\xbb\xbf/' 'iconv -t utf-16'; do
  >     $save < $file | lever summary --format json - 2>/dev/null | jq -c .tables | md5sum
  >   done | uniq -c | cut -c 1-7
  > done | xargs
  5 5 5 5

Samples are no zones. They keep their lines, modules and threads, where the file has those.

  $ rows zones name chunks.json
  
  $ rows lines 'function file line self_ns' cpu.pb
  solve,app.c,22,40000000 parse,app.c,12,30000000 step,app.c,31,20000000
  $ rows lines 'function file line samples' app.cpuprofile
  parse,/app.js,33,2 parse,/app.js,35,1
  $ rows states 'pid tid thread sampled_ns' perf.txt; rows states 'pid tid' chunks.json
  7,8,my app,60000000 7,7,my app,30000000
  7,8
  $ rows callers 'name total_ns' --callers step cpu.pb; rows source 'line total_ns' --source solve cpu.pb
  step,20000000 solve,20000000 main,20000000
  22,40000000 23,20000000

Folded stacks have counts, and no time is made up for them.

  $ lever summary stacks.folded | head -n 4
  9 samples. The profile has no CPU times, so the tables show counts.
  
  function  share             self  total
  solve     44.4% #####          4      6
  $ rows functions 'name self_ns total_ns self_samples total_samples total_weight' --sort name stacks.folded
  main,-,-,0,9,9 parse,-,-,3,3,3 solve,-,-,4,6,6 step,-,-,2,2,2
  $ rows program 'wall_ns cpu_ns samples threads' stacks.folded; rows tree 'name total_ns total_weight' --tree stacks.folded
  -,-,9,-
  main,-,9 solve,-,6 step,-,2 parse,-,3
  $ lever sql --format csv stacks.folded 'select count(time_ns) + count(dur_ns) as times, sum(count) as samples from samples'
  times,samples
  0,9
  $ for command in whatif 'summary --until 1s' 'summary --thread 1' 'export -o x.pftrace' 'summary cpu.pb'; do lever $command stacks.folded; done
  lever: stacks.folded: a replay needs to know how long things took, and this profile only counts samples; record with 'lever profile'
  lever: stacks.folded: this profile does not say when anything happened, so --from and --until cannot apply
  lever: stacks.folded: this profile does not tell its threads apart, so --thread cannot apply
  lever: a profile that does not say when anything happened has no timeline; export it to .pprof, .folded, .json or .sqlite
  lever: stacks.folded: it measures samples, and an earlier input CPU time; those cannot be added up or compared, so give them one at a time
  [1]

Two such profiles are compared by their counts and shares, with no verdict. So are heap profiles.

  $ sed 's/parse 3/parse 6/' stacks.folded > after.folded
  $ lever diff --format csv --top 1 stacks.folded after.folded
  name,baseline_weight,current_weight,change,baseline_share,current_share
  parse,3,6,1,0.3333333333333333,0.5
  $ lever diff --fail-over 5 stacks.folded after.folded >out 2>&1
  [1]
  $ lever diff heap.pb heap.pb | head -n 1
  From 4.10 KiB in use to 4.10 KiB in use, per run. These profiles have no CPU times, so there is no verdict.

They may have fractions, remarks, annotations and places, and begin with any character.

  $ printf '<module> (a.py:3);read_[k] 1.5\n# note\n[unknown];_Z1fv 0.5\nnonsense\n' > odd.folded
  $ rows functions 'name file self_samples share' --sort name odd.folded
  lever: warning: odd.folded: skipped 1 line that could not be understood, from line 4 on
  <module>,a.py,-,0 [unknown],-,-,0 f(),-,-,0.25 read,-,-,0.75
  $ printf 'a;b 1 2\na;c 3 4\n' | lever summary -
  lever: stdin: each stack has two counts, as in a differential flame graph; give the two profiles to 'lever diff'
  [1]

Any list of numbers looks like stacks of one frame, so in a folder it is passed over.

  $ mkdir runs; cp cpu.pb runs; echo 'seconds 12' > runs/notes; rows program samples runs; rows program samples runs/notes
  lever: warning: runs: skipped 1 file (no trace, .old, or a copy): runs/notes
  9
  12

pprof's other sample types are shown as what they are.

  $ for file in goroutines.pb mutex.pb java.contention heap.pb; do lever summary $file | head -n 1; done
  9 counts of goroutine. The profile has no CPU times, so the tables show goroutine.
  5.00 ms of delay; 2 samples. The profile has no CPU times, so the tables show delay.
  700 us of delay; 200 samples. The profile has no CPU times, so the tables show delay.
  Allocated 4.98 KiB in 12 allocations; 4.10 KiB of it in use. The profile is of one moment, so it has no peak and no leaks.
  $ rows functions 'name self_ns self_samples self_weight' --top 1 mutex.pb
  parse,-,2,5000000
  $ rows allocations 'function count bytes peak_bytes leaked_bytes in_use_bytes' heap.pb
  solve,2,4096,-,-,4096 parse,10,1000,-,-,100
  $ lever summary difference.pb
  lever: difference.pb: it has negative values, as the difference of two profiles does; give those two to 'lever diff'
  [1]

gperftools writes only addresses. Without the program, they go by its file.

  $ cpu_times gperftools.cpu
  lever: warning: gperftools.cpu: found no names for the code in 2 files (/gone/app, /gone/lib.so): this machine lacks the build that was profiled; read it where it was recorded, or convert it there with 'lever export'
  [app],30000000,90000000 [lib.so],60000000,60000000
  $ rows allocations 'function count bytes in_use_bytes' gperftools.heap 2>/dev/null
  [app],10,1000,100 [lib.so],2,4096,0

What is cut off says so. Of a pprof profile nothing is left, as its names come last.

  $ head -c -5 cpu.pb > cut.pb; head -c 400 app.cpuprofile > cut.cpuprofile; head -c 70 gperftools.cpu > cut.cpu
  $ for file in cut.pb cut.cpuprofile cut.cpu; do lever summary $file 2>&1 | head -n 1; done
  lever: cut.pb: a pprof profile that is cut off or damaged, so nothing can be read; get a whole copy
  lever: cut.cpuprofile: JSON that is cut off before any whole trace event; see 'lever help formats'
  30.0 ms of CPU time; 3 samples

A sample whose stack is missing is counted, and callers that lead in a circle end.

  $ jq '.samples[0].sf = 99 | .stackFrames."2".parent = 5' frames.json | rows program samples -
  lever: warning: stdin: left out 1 sample whose stack is not in the file
  9

A line with no end is refused at the limit.

  $ { cat stacks.folded; yes 'frame;' | tr -d '\n'; } | lever summary -
  lever: stdin: line 4 is longer than 64.0 MiB; see 'lever help limits'
  [1]
