#version 450
#extension GL_GOOGLE_include_directive : require
#include "shader.glsl"

const uint ALL = 0, SHORT = 1, LONG = 2, UNEVEN = 3, LANES = 4, RARE = 5, HOT = 6, HOLLOW = 7;

uint stir(uint x, uint count)
{
	for (uint i = 0; i < count; i++)
		x = x * (2 * x + 1) + i;
	return x;
}

uint rare(uint x)
{
	LEVER_REGION_BEGIN(RARE);
	x = stir(x, 8 * n);
	LEVER_REGION_END(RARE);
	return x;
}

void main()
{
	LEVER_KERNEL();
	uint index = gl_GlobalInvocationID.x, x = data[index];
	LEVER_REGION_BEGIN(ALL);
	LEVER_REGION_BEGIN(SHORT);
	x = stir(x, n);
	LEVER_REGION_END(SHORT);

	LEVER_REGION_BEGIN(LONG);
	x = stir(x, 10 * n);
	LEVER_REGION_END(LONG);

	LEVER_REGION_BEGIN(UNEVEN);
	x = stir(x, index / 64 == 5 ? 40 * n : n);
	LEVER_REGION_END(UNEVEN);

	LEVER_LOOP_BEGIN(LANES);
	for (uint i = 0; i < (index % 8 == 3 ? 8 * n : n); i++) {
		x = x * (2 * x + 1) + i;
		LEVER_LOOP_STEP(LANES);
	}
	LEVER_LOOP_END(LANES);

	if (index % 4 == 1)
		x = rare(x);

	LEVER_SUM(HOT);
	for (uint pass = index % 2 * 2; pass < 4; pass++) {
		LEVER_SUM_BEGIN(HOT);
		x = stir(x, 2 * n);
		LEVER_SUM_END(HOT);
	}
	LEVER_SUM_SAVE(HOT);

	LEVER_REGION_BEGIN(HOLLOW);
	uint y = x * x * x;
	LEVER_REGION_END(HOLLOW);
	LEVER_REGION_END(ALL);

	float real = float(x % 1000) / 7;
	LEVER_KEEP(real);
	data[index] = x + uint(real * real);
}
