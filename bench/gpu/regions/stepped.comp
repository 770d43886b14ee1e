// As in kernels.h.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

void main()
{
	LEVER_KERNEL();
	uint x = data[gl_GlobalInvocationID.x];
	for (int pass = 0; pass < 16; pass++) {
		LEVER_LOOP_BEGIN(0);
		for (uint i = 0; i < n; i++) {
			x = x * (2 * x + 1) + i;
			LEVER_LOOP_STEP(0);
		}
		LEVER_LOOP_END(0);
	}
	data[gl_GlobalInvocationID.x] = x;
}
