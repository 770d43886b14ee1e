// What the compute shaders share.
#define LEVER_SET 0
#define LEVER_BINDING 1
#include "lever/device.glsl"

layout(local_size_x = 64) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Arguments { uint n; };
