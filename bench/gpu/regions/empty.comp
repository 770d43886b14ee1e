// As in kernels.h.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

void main()
{
	LEVER_KERNEL();
	LEVER_REGION_BEGIN(0);
	LEVER_REGION_END(0);
	data[gl_GlobalInvocationID.x] = n;
}
