// A quarter of the lanes go one way and the rest another. Each group waits for the other.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

const uint WHOLE = 0, RARE = 1, COMMON = 2;

void main()
{
	LEVER_KERNEL();
	uint index = gl_GlobalInvocationID.x, x = data[index];
	LEVER_REGION_BEGIN(WHOLE);
	if (index % 4 == 0) {
		LEVER_REGION_BEGIN(RARE);
		for (uint i = 0; i < 3 * n; i++)
			x = x * (2 * x + 1) + i;
		LEVER_REGION_END(RARE);
	} else {
		LEVER_REGION_BEGIN(COMMON);
		for (uint i = 0; i < n; i++)
			x = x * (2 * x + 1) ^ i;
		LEVER_REGION_END(COMMON);
	}
	LEVER_REGION_END(WHOLE);
	data[index] = x;
}
