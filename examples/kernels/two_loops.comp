// Which of two loops dominates? They are as long as each other, but the second divides.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

const uint MULTIPLY = 0, DIVIDE = 1;

void main()
{
	LEVER_KERNEL();
	uint x = data[gl_GlobalInvocationID.x];
	LEVER_LOOP_BEGIN(MULTIPLY);
	for (uint i = 0; i < n; i++) {
		x = x * (2 * x + 1) + i;
		LEVER_LOOP_STEP(MULTIPLY);
	}
	LEVER_LOOP_END(MULTIPLY);

	LEVER_LOOP_BEGIN(DIVIDE);
	for (uint i = 0; i < n; i++) {
		x += 0xfffffffbu / (x % 1000 + 1) % (i + 7);
		LEVER_LOOP_STEP(DIVIDE);
	}
	LEVER_LOOP_END(DIVIDE);
	data[gl_GlobalInvocationID.x] = x;
}
