  $ . "$TESTDIR/env.sh"
  $ need rewrite glslangValidator spirv-val spirv-opt spirv-as spirv-link
  $ shapes=$TESTDIR/shaders/shapes.comp

try FILE VULKAN [ENTRY] prints the workgroup's size and the regions, if spirv-val accepts the result.

  $ try() { rewrite "$1" out.spv "${@:3}" && spirv-val --target-env "vulkan$2" out.spv; }

The loops are the outermost, wherever they are. `do ... while (false)` is none.

  $ glslangValidator --quiet -g --target-env vulkan1.0 "$shapes" -o old.spv; try old.spv 1.1 | tr , '\n'
  4x2x1 main
  loop 1 at shapes.comp:29
  loop 2 at shapes.comp:41
  loop 3 at shapes.comp:53
  loop 4 at shapes.comp:60
  loop 5 in search at shapes.comp:18

Each later version of SPIR-V, as compiled and optimised; and with Vulkan's memory model.

  $ for version in 1.1 1.2 1.3; do
  >   glslangValidator --quiet --target-env vulkan$version "$shapes" -o plain.spv; try plain.spv $version
  >   spirv-opt -O plain.spv -o fast.spv; try fast.spv $version
  > done | sort | uniq -c
  \s*3 4x2x1 main,loop 1,loop 2,loop 3,loop 4,loop 5 (re)
  \s*3 4x2x1 main,loop 1,loop 2,loop 3,loop 4,loop 5 in search (re)
  $ spirv-opt --upgrade-memory-model plain.spv -o model.spv; try model.spv 1.3 >/dev/null

HLSL, with signed built-ins; and one entry point of two.

  $ cat > two.hlsl <<'EOF'
  > RWStructuredBuffer<int> data;
  > [numthreads(8, 4, 1)] void first(int3 group : SV_GroupID) { for (int i = 0; i < group.x; i++) data[i]++; }
  > [numthreads(2, 1, 1)] void second(int3 group : SV_GroupID) { data[group.y] = 1; }
  > EOF
  $ for entry in first second; do glslangValidator --quiet -V -D -S comp -e $entry two.hlsl -o $entry.spv; done
  $ spirv-link --target-env vulkan1.0 first.spv second.spv -o two.spv; try two.spv 1.1 first; try two.spv 1.1 second
  8x4x1 first,loop 1* (glob)
  2x1x1 second

A loop of one block. Then two with nothing between them, which are left out and counted.

  $ assemble() {
  >   spirv-as --target-env vulkan1.1 -o made.spv - <<EOF
  > OpCapability Shader
  > OpMemoryModel Logical GLSL450
  > OpEntryPoint GLCompute %main "main"
  > OpExecutionMode %main LocalSize 1 1 1
  > $2
  > %void = OpTypeVoid  %type = OpTypeFunction %void  %bool = OpTypeBool  %more = OpSpecConstantFalse %bool
  > %main = OpFunction %void None %type  %entry = OpLabel  OpBranch %a
  > %a = OpLabel  OpLoopMerge %b %a None  OpBranchConditional %more %a %b
  > %b = OpLabel  $1  OpReturn  OpFunctionEnd
  > EOF
  >   spirv-val made.spv && try made.spv 1.1
  > }
  $ assemble
  1x1x1 main,loop 1
  $ assemble 'OpLoopMerge %c %b None  OpBranchConditional %more %b %c  %c = OpLabel'
  1x1x1 main (2 untimed)

So is a loop whose function is called from two places, even by way of another.

  $ cat > twice.comp <<'EOF'
  > #version 450
  > layout(binding = 0) buffer B { uint n; };
  > void f() { while (n > 9) n--; }
  > void g() { f(); }
  > void main() { if (n > 20) g(); else g(); }
  > EOF
  $ glslangValidator --quiet -V twice.comp -o twice.spv; try twice.spv 1.1
  1x1x1 main (1 untimed)

Of many loops, the first 32 are timed.

  $ { echo '#version 450'; echo 'layout(binding = 0) buffer B { uint n; }; void main() {'
  >   for i in $(seq 40); do echo 'while (n > 9) n--;'; done; echo '}'; } > many.comp
  $ glslangValidator --quiet -V many.comp -o many.spv; try many.spv 1.1 | grep -o 'loop 32.*'
  loop 32 (8 untimed)

What cannot be done says why.

  $ assemble '' '%group = OpDecorationGroup'
  it has decoration groups, which spirv-opt --flatten-decorations removes
  [1]
  $ try old.spv 1.1 absent; try "$shapes" 1.1
  it has no compute entry point of that name
  it is not SPIR-V
  [1]
  $ head -c 300 old.spv > cut.spv; try cut.spv 1.1; head -c -4 old.spv > cut.spv; try cut.spv 1.1
  it is not well-formed SPIR-V
  its functions are not well-formed
  [1]
