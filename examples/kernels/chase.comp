// Each load needs the one before, so a step takes one load's latency. The first lap warms up.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

const uint CHASE = 0;

void main()
{
	LEVER_KERNEL();
	if (gl_GlobalInvocationID.x != 0)
		return;
	uint at = 0;
	for (uint i = 0; i < n; i++)
		at = data[at];
	LEVER_KEEP(at);

	LEVER_LOOP_BEGIN(CHASE);
	for (uint i = 0; i < n; i++) {
		at = data[at];
		LEVER_LOOP_STEP(CHASE);
	}
	LEVER_KEEP(at);
	LEVER_LOOP_END(CHASE);
	data[1] = at;
}
