// As in kernels.h.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

void main()
{
	LEVER_KERNEL();
	uint x = data[gl_GlobalInvocationID.x];
	LEVER_SUM(0);
	for (int pass = 0; pass < 16; pass++) {
		LEVER_SUM_BEGIN(0);
		for (uint i = 0; i < n; i++)
			x = x * (2 * x + 1) + i;
		LEVER_SUM_END(0);
	}
	LEVER_SUM_SAVE(0);
	data[gl_GlobalInvocationID.x] = x;
}
