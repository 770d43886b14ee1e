  $ . "$TESTDIR/env.sh"

These kernels run on a made-up counter of 20 bits, which wraps as they go. A read takes 10 ticks.
There are 4 workgroups of 2 invocations. `inner` takes 1,000 ticks, but 5,000 in workgroup 2.
`loop` has 10 or 30 steps of 20 ticks. `sum` has passes of 100, 200 and 300.

  $ record -- made_up_ticks nested nested nested; lever kernel trace.lever
  kernel  back end  launches  one record per  lanes  counter  ticks a read
  nested  cpu              3  invocation          1  20 bits            10
  
  kernel  region    share             count  min ticks  p50 ticks  p99 ticks  max ticks  per step
  nested  outer    100.0% ##########     24      1,860      2,260      6,260      6,260
  nested    inner   65.4% #######        24      1,000      1,000      5,000      5,000
  nested    sum     19.6% ##             72        100        200        200        300
  nested    loop    13.1% #              24        200        200        600        600        20
  
  kernel  region  from ticks  histogram, log scale     last bin
  nested  outer        1,860  #  #                 --     5,940
  nested  inner        1,000  #                     -     4,664
  nested  sum            200  #                             200
  nested  loop           200  #                     #       573
  
  nested, outer: imbalance
    1 of 4 workgroups takes far more than the mean: workgroup 2 at 2.0x
  
  nested, inner: imbalance
    1 of 4 workgroups takes far more than the mean: workgroup 2 at 2.5x
  
  nested, loop: divergence
    in lock-step, 67% of lanes would be at work: their trip counts differ
  
  More with --table imbalance, workgroups, divergence, lanes or histograms.
  $ rows regions trace.lever
  kernel,region,count,min_ticks,p50_ticks,p99_ticks,max_ticks,share,self_share,total_ticks,ticks_per_step,too_long,kind,outer,depth
  nested,outer,24,1860,2260,6260,6260,1,0.0196078431372549,73440,,0,region,,0
  nested,inner,24,1000,1000,5000,5000,0.6535947712418301,0.6535947712418301,48000,,0,region,outer,1
  nested,sum,72,100,200,200,300,0.19607843137254902,0.19607843137254902,14400,,0,sum,outer,1
  nested,loop,24,200,200,600,600,0.13071895424836602,0.13071895424836602,9600,20,0,loop,outer,1
  $ rows histograms trace.lever | awk -F, '$2 == "inner" && $5'
  nested,inner,1000,1072,18,0.75
  nested,inner,4664,5000,6,0.25
  $ rows imbalance trace.lever; rows workgroups --top 2 trace.lever | cut -d, -f-6
  kernel,region,workgroups,launches,mean_ticks,max_ticks,slowest,imbalance,launch_imbalance
  nested,outer,4,3,6120,12120,2,1.9803921568627452,1.98
  nested,inner,4,3,4000,10000,2,2.5,2.5
  nested,sum,4,3,1200,1200,0,1,1
  nested,loop,4,3,800,800,0,1,1
  kernel,region,workgroup,position,ticks,ratio
  nested,outer,2,2,12120,1.9803921568627452
  nested,outer,0,0,4120,0.673202614379085
  nested,inner,2,2,10000,2.5
  nested,inner,0,0,2000,0.5
  $ rows divergence trace.lever; rows lanes trace.lever | grep loop; rows heat trace.lever | grep inner | cut -d, -f3-
  kernel,region,lanes,entered,efficiency,basis,measured
  nested,outer,2,1,1,projected,entry
  nested,inner,2,1,1,projected,entry
  nested,sum,2,1,1,projected,entry
  nested,loop,2,1,0.6666666666666666,projected,steps
  nested,loop,0,800,0.3333333333333333
  nested,loop,1,2400,1
  0,0,0,1000,0,2000
  0,0,1,1000,0,2000
  1,1,0,1000,1,2000
  1,1,1,1000,1,2000
  2,2,0,5000,2,10000
  2,2,1,5000,2,10000
  3,3,0,1000,3,2000
  3,3,1,1000,3,2000

Each launch is on the timeline, with the number of its ticks, which stay out of an export.

  $ rows launches trace.lever | cut -d, -f1,3-
  kernel,launch,workgroups,records,lost,total_ticks
  nested,1,4,32,0,24480
  nested,2,4,32,0,24480
  nested,3,4,32,0,24480
  $ lever export trace.lever -o trace.json; jq -c '[.traceEvents[] | select(.name == "nested").args.launch]' trace.json
  [1,2,3]
  $ grep -c inner trace.json; lever kernel trace.json
  0
  lever: warning: no regions: only a .lever file holds ticks, and exports leave them out; of an MPI job, give one rank's file

A slow workgroup is still found if it was also interrupted in most launches.

  $ record -- made_up_ticks nested nested interrupted interrupted interrupted
  $ ask '.findings | named("inner").text' | grep -o 'workgroup 2'
  workgroup 2

An interruption does not sway the lanes at work. In the branch, two lanes take 100 ticks as often as one takes 300:
(200 + 300) / 800. In the loop, both take 10 steps as often as one takes 30: (20 + 40) / 80.

  $ record -- made_up_ticks lock_step; ask '.divergence | named("branch", "loop") | "\(.efficiency * 1000 | round) \(.basis)"'
  625 lock-step
  750 lock-step

A series has one point for each value, in order.

  $ record -- made_up_ticks series=4096 series=64 series=4096; rows series trace.lever | grep -e loop -e sum
  series,sum,bytes,64,6,200,,,
  series,sum,bytes,4096,12,200,,,
  series,loop,bytes,64,2,200,20,20,20
  series,loop,bytes,4096,4,200,20,20,20
  $ lever kernel trace.lever | grep -A 2 'loop: p50'
  series, loop: p50 ticks a step against bytes
          64 B         20.0 ########################################
      4.00 KiB         20.0 ########################################

A launch that takes several blocks of the file; and the same with one of them damaged.

  $ record -- made_up_ticks large; rows kernels trace.lever | cut -d, -f1,9-
  kernel,records,lost
  large,80000,0
  $ printf xxxx | dd of=trace.lever bs=1 seek=1500000 conv=notrunc status=none
  $ ask '.kernels[] | .lost > 0, .records + .lost'
  true
  80000

What goes wrong is counted, and said.

  $ fault() { record -- made_up_ticks "$1" 2>/dev/null; rows regions trace.lever 2>&1 | tail -n +2 | sed 's/^lever: warning: //'; }
  $ fault too_long
  too_long,wait,7,500000,500000,500000,500000,,,3500000,,1,region,,0
  too_long: the figures for workgroups and lanes leave out 1 of 1 launches, as records are missing; counts are of those that remain
  too_long, 'wait': 1 pass may have outlasted the 20-bit counter, and so is left out; compile with -DLEVER_STEADY_CLOCK
  $ fault full
  full,outer,1,1860,1860,1860,1860,,,1860,,0,region,,0
  full,inner,5,1000,1000,5000,5000,,,9000,,0,region,outer,1
  full,sum,6,100,200,200,300,,,1200,,0,sum,outer,1
  full,loop,2,200,200,600,600,,,800,20,0,loop,outer,1
  full: 22 of 32 records did not fit the buffer, and are lost; ask for more, or use LEVER_SUM() in hot loops
  full: the figures for workgroups and lanes leave out 1 of 1 launches, as records are missing; counts are of those that remain
  $ fault jumps
  jumps,body,8,100,100,100,100,1,1,800,,0,region,,0
  jumps, 'body': it was left without passing its end, as by a break or a return, or is recursive; what follows it may seem to be within it
  $ fault faults | cat -v
  faults,region 254,8,100,100,100,100,0.9090909090909091,0.9090909090909091,800,,0,region,,0
  faults,\x1b[31mempty,8,10,10,10,10,0.09090909090909091,0.09090909090909091,80,,0,region,,0
  faults, 'region 254': the launch's list of regions has no name for it
  faults, '\x1b[31mempty': it takes little more than a clock read (10 ticks), so it may have been optimised away; give its result to LEVER_KEEP()
  $ for name in reused silent scribbled overwritten unread; do fault $name | grep -v "^$name,"; done
  reused: 1 of its buffers served several launches, which overwrote each other's records; begin and end each launch by itself
  reused: the figures for workgroups and lanes leave out 1 of 1 launches, as records are missing; counts are of those that remain
  silent: in 1 of its launches it did not write to its buffer; check that it gets the buffer, calls LEVER_KERNEL(), was compiled without LEVER_DISABLE, and has ended before lever_launch_end()
  no regions: no kernel ended a region
  scribbled: 1 record is missing from the trace, or overwritten on the device
  scribbled: the figures for workgroups and lanes leave out 1 of 1 launches, as records are missing; counts are of those that remain
  trace.lever: the ticks of 1 kernel run are missing: lever_launch_end() did not get the buffer that lever_launch_begin() made, or it was overwritten
  no regions: use <lever/device.h> in the kernel, or 'lever record --vulkan --shader-clock'
  trace.lever: the ticks of 1 kernel run are missing: the buffer was too small for its header, or could not be made or read back
  no regions: use <lever/device.h> in the kernel, or 'lever record --vulkan --shader-clock'

With nothing recording, the kernels run and nothing is written.

  $ mkdir idle; (cd idle; made_up_ticks nested full; ls)

  $ record -- made_up_ticks nested jumps; rows kernels --filter ^j trace.lever 2>/dev/null | cut -d, -f1
  kernel
  jumps
  $ lever record --shader-buffer 1M -- true
  lever: --shader-buffer needs --shader-clock
  [2]
  $ lever record --shader-clock --shader-buffer 1 -- true
  lever: --shader-buffer: '1' is not a size from 4K to 1G
  [2]
