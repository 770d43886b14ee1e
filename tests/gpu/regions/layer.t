  $ . "$TESTDIR/env.sh"
  $ need vulkan_app glslangValidator spirv-dis spirv-as; need_lavapipe
  $ need_file /usr/share/vulkan/explicit_layer.d/*validation*
  $ for name in planted shapes; do glslangValidator --quiet -g -V "$TESTDIR/shaders/$name.comp" -o $name.spv; done

The validation layer sees all that ours adds, and prints what it finds among the program's output.

  $ validated() {
  >   VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
  >     VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT "$@"
  > }
  $ ways='once five grid indirect base secondary secondary_twice overlapping frames timeline threads'
  $ vulkan_app 3 planted.spv 60 $ways > plain
  $ validated record --vulkan -- vulkan_app 3 planted.spv 60 $ways | diff plain -
  lever: warning: Vulkan: no time for 1 dispatch call in a secondary command buffer that its primary ran again; only the last run is timed
  $ counts trace.lever 2>/dev/null
  batch,32,0
  planted.comp,66,0
  vkDeviceWaitIdle,1,0
  vkQueueSubmit,30,0
  vkQueueSubmit2,1,0
  vkQueueWaitIdle,9,0
  vkWaitForFences,20,0
  vkWaitSemaphores,1,0
  $ lever gpu --format json trace.lever 2>/dev/null | jq '.tables.totals[] | select(.kind == "kernel").count'
  66
  $ lever kernel trace.lever 2>&1 | tail -n 1
  lever: warning: no regions: use <lever/device.h> in the kernel, or 'lever record --vulkan --shader-clock'

With the shader clock, the results are the same bit for bit, and what was planted is found.

  $ validated record --vulkan --shader-clock -- vulkan_app 3 planted.spv 60 $ways 2>/dev/null | diff plain -
  $ tail -n 1 record.log
  lever: next: lever kernel trace.lever
  $ ask '.kernels[] | "\(.kernel) \(.launches) \(.per) \(.lost)"'
  planted.comp 65 subgroup 0
  $ ask '.regions | sort_by(.region)[] | "\(.region) x\(.count)"'
  loop 1 at planted.comp:18 x8256
  loop 2 at planted.comp:20 x8256
  loop 3 at planted.comp:22 x8256
  loop 4 at planted.comp:24 x8256
  main x8256
  $ ask '.regions | named("loop 2 at planted.comp:20").p50_ticks > 4 * named("loop 1 at planted.comp:18").p50_ticks'
  true
  $ ask '.imbalance | named("loop 3 at planted.comp:22") | .slowest, .imbalance > 4'
  5
  true
  $ ask '.divergence | sort_by(.region) | map(.efficiency | percent) | @csv'
  100,100,100,23

A dispatch lies between its submission and the end of the wait, and has the number of its ticks.
An export has no ticks.

  $ record --shader-clock -- vulkan_app 1 planted.spv 60 once >/dev/null; lever export trace.lever -o trace.json
  $ jq -c 'def one($name): first(.[] | select(.ph == "X" and .name == $name)); .traceEvents |
  >   one("vkQueueSubmit").ts <= one("planted.comp").ts,
  >   (one("planted.comp") | .ts + .dur) <= (one("vkQueueWaitIdle") | .ts + .dur + 20),
  >   (one("planted.comp").args | [.launch, ."grid x", ."block x"])' trace.json
  true
  true
  [1,16,64]
  $ ask '.launches[].launch'; grep -c -e loop -e tick trace.json
  1
  0
  [1]

One secondary in two primaries of a batch is two dispatches, each with its own ticks.

  $ validated record --shader-clock -- vulkan_app 1 planted.spv 60 shared | wc -l
  1
  $ counts trace.lever | grep -e batch -e planted
  batch,2,0
  planted.comp,2,0

A Vulkan 1.0 program, with barriers, early returns, and a workgroup of 32 by 2 set by a constant.

  $ vulkan_app 0 shapes.spv 5 once > plain
  $ validated record --shader-clock -- vulkan_app 0 shapes.spv 5 once | diff plain -
  $ ask '.regions | sort_by(.region)[] | "\(.region) x\(.count)"'
  loop 1 at shapes.comp:29 x128
  loop 2 at shapes.comp:41 x128
  loop 3 at shapes.comp:53 x128
  loop 5 in search at shapes.comp:18 x128
  main x128
  $ ask '.divergence | named("loop 3 at shapes.comp:53").entered'
  0.25

A full buffer counts what it lost. A pipeline's own name is used.

  $ record --shader-clock --shader-buffer 4K -- vulkan_app 1 planted.spv 60 named >/dev/null
  $ lever kernel trace.lever 2>&1 | grep lost
  kernel * records lost (glob)
  lever: warning: blur, "wide" {}: 516 of 640 records did not fit the buffer, and are lost; raise --shader-buffer

A shader that cannot be instrumented is named, and runs as before.

  $ spirv-dis planted.spv | sed '0,/ *OpDecorate /s//%group = OpDecorationGroup\n&/' | spirv-as --target-env vulkan1.0 -o grouped.spv -
  $ vulkan_app 1 planted.spv 60 once > plain
  $ record --shader-clock -- vulkan_app 1 grouped.spv 60 once | diff plain -
  lever: warning: Vulkan: shader 'planted.comp' was left as it is, and has no ticks: it has decoration groups, which spirv-opt --flatten-decorations removes

So does a device that lacks something. Its dispatches are still timed.

  $ mkdir layers; cat > layers/lesser.json <<EOF
  > { "file_format_version": "1.1.2", "layer": { "name": "VK_LAYER_lesser", "type": "GLOBAL",
  >   "library_path": "$PROGRAMS/liblesser_device.so", "api_version": "1.3.0",
  >   "implementation_version": "1", "description": "" } }
  > EOF
  $ lesser() {
  >   VK_ADD_LAYER_PATH=layers VK_INSTANCE_LAYERS=VK_LAYER_lesser \
  >     record --shader-clock -- vulkan_app 1 planted.spv 60 once | diff plain -
  >   counts trace.lever 2>/dev/null | grep planted; ask '.kernels[].clock'
  > }
  $ HIDE=VK_KHR_shader_clock lesser
  lever: warning: Vulkan: Lesser has no shader clock (VK_KHR_shader_clock), so its shaders run as they are, with no ticks
  planted.comp,1,0
  $ HIDE=VK_KHR_buffer_device_address lesser
  lever: warning: Vulkan: Lesser has no buffer addresses (VK_KHR_buffer_device_address), so its shaders run as they are, with no ticks
  planted.comp,1,0
  $ HIDE=VK_EXT_calibrated_timestamps lesser
  lever: warning: Vulkan: Lesser cannot compare its clock with the host's, so its work may be drawn too early; durations are right
  planted.comp,1,0
  free
  $ REFUSE=VK_KHR_shader_clock lesser 2>&1 | grep -v 'cannot compare'
  lever: warning: Vulkan: Lesser refused the features that lever adds, so its shaders are not instrumented
  planted.comp,1,0

AMD's subgroup counter may have only 20 bits, so there the steady one is read.

  $ AMD=1 lesser
  planted.comp,1,0
  steady

A twin cannot tell two queues' dispatches apart, so those ticks are dropped, and not mixed.

  $ VK_ADD_LAYER_PATH=layers VK_INSTANCE_LAYERS=VK_LAYER_lesser record --shader-clock -- vulkan_app 1 planted.spv 60 two_queues >/dev/null
  lever: warning: Vulkan: no ticks for 2 dispatch calls of a pipeline that was pending on two queues at once
  $ counts trace.lever 2>/dev/null | grep planted; ask '.kernels[].launches'
  planted.comp,3,0
  1

A dispatch that is sent to the other queue's small buffer stays within it. The ticks next to that, of another
pipeline's 2 workgroups of 8 subgroups, are whole.

  $ on_lesser() { VK_ADD_LAYER_PATH=layers VK_INSTANCE_LAYERS=VK_LAYER_lesser "$@"; }
  $ CROSSED=1 on_lesser record --shader-clock -- vulkan_app 1 planted.spv 60 crossed >/dev/null
  lever: warning: Vulkan: no ticks for 2 dispatch calls of a pipeline that was pending on two queues at once
  $ ask '(.regions | named("main").count), (.imbalance | named("main").workgroups)'
  16
  2

Dispatches that a GPU would run at once are run in turn, so that neither has the other's time.

  $ OVERLAP=1 on_lesser vulkan_app 1 planted.spv 60 together | grep -c overlap
  1
  $ OVERLAP=1 on_lesser record --vulkan -- vulkan_app 1 planted.spv 60 together | grep -c overlap
  lever: warning: Vulkan: lever put a barrier before 1 dispatch call that had none, to time each alone; unrecorded, the work may overlap and end sooner
  0
  [1]

An exit with work pending is not held up.

  $ record --shader-clock -- vulkan_app 1 planted.spv 60 once abandon >/dev/null
  lever: warning: Vulkan: no time for 1 submission that had not finished when the program ended or its device was lost
  [3]
  $ ask '.kernels[].launches'
  1
