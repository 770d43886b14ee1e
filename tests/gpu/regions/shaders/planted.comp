// No lever in here. Loop 2 has ten times loop 1's work; loop 3 is long in workgroup 5 alone; and
// loop 4 is long in one lane of eight.
#version 450
layout(local_size_x = 64) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Arguments { uint n; };

uint stir(uint x, uint i)
{
	return x * (2 * x + 1) + i;
}

void main()
{
	uint workgroup = (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
	uint index = workgroup * 64 + gl_LocalInvocationIndex, x = data[index];
	float y = float(x % 1000) * 0.37;
	for (uint i = 0; i < n; i++)
		x = stir(x, i);
	for (uint i = 0; i < 10 * n; i++)
		x = stir(x, i);
	for (uint i = 0; i < (workgroup == 5 ? 40 * n : n); i++)
		y = y * 0.999 + sqrt(y + float(i));
	for (uint i = 0; i < (index % 8 == 3 ? 8 * n : n); i++)
		x = stir(x, i);
	data[index] = x ^ floatBitsToUint(y);
}
