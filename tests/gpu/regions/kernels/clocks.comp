#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

bool gives(uvec2 start, uvec2 end, uvec2 ticks)
{
	return lever_ticks_between(start, end) == ticks;
}

void main()
{
	lever_tick first = lever_clock(), last = first;
	uint total = 0, forwards = 2;
	for (uint i = 0; i < n; i++) {
		lever_tick now = lever_clock(), ticks = lever_ticks_between(last, now);
		forwards = ticks.y != 0 || ticks.x >> 31 != 0 ? 0 : forwards;
		total += ticks.x;
		last = now;
	}
	bool wraps = gives(uvec2(0xffffe, 0), uvec2(3, 0), uvec2(5, 0)) &&
		     gives(uvec2(0xfffffffe, 0), uvec2(3, 0), uvec2(5, 0)) &&
		     gives(uvec2(0xfffffffe, 0xffffffff), uvec2(3, 0), uvec2(5, 0)) &&
		     gives(uvec2(0xfffffffe, 0), uvec2(3, 1), uvec2(5, 0)) &&
		     gives(uvec2(1, 0), uvec2(3, 1), uvec2(2, 1));
	data[gl_GlobalInvocationID.x] =
		uint(total > 0 && gives(first, last, uvec2(total, 0))) | forwards | (wraps ? 4 : 0);
}
