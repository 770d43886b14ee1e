/* Kernels with known answers. The shaders beside this have the same. */
#define KERNELS(X) X(planted) X(clocks)

enum { ALL, SHORT, LONG, UNEVEN, LANES, RARE, HOT, HOLLOW };

#define STIR(count, step)                         \
	for (lever_u32 i = 0; i < (count); i++) { \
		x = x * (2 * x + 1) + i;          \
		step;                             \
	}                                         \
	LEVER_KEEP(x)

DEVICE void planted(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, lever_u32 index,
		    lever_u32 n)
{
	lever_u32 x = data[index];
	LEVER_REGION_BEGIN(ALL);
	LEVER_REGION_BEGIN(SHORT);
	STIR(n, (void)0);
	LEVER_REGION_END(SHORT);

	LEVER_REGION_BEGIN(LONG);
	STIR(10 * n, (void)0);
	LEVER_REGION_END(LONG);

	LEVER_REGION_BEGIN(UNEVEN);
	STIR(index / 64 == 5 ? 40 * n : n, (void)0);
	LEVER_REGION_END(UNEVEN);

	LEVER_LOOP_BEGIN(LANES);
	STIR(index % 8 == 3 ? 8 * n : n, LEVER_LOOP_STEP(LANES));
	LEVER_LOOP_END(LANES);

	if (index % 4 == 1) {
		LEVER_REGION_BEGIN(RARE);
		STIR(8 * n, (void)0);
		LEVER_REGION_END(RARE);
	}

	/* Even lanes pass four times, and odd ones twice. */
	LEVER_SUM(HOT);
	for (lever_u32 pass = index % 2 * 2; pass < 4; pass++) {
		LEVER_SUM_BEGIN(HOT);
		STIR(2 * n, (void)0);
		LEVER_SUM_END(HOT);
	}
	LEVER_SUM_SAVE(HOT);

	/* Nothing uses this. */
	lever_u32 y = x;
	LEVER_REGION_BEGIN(HOLLOW);
	for (lever_u32 i = 0; i < n; i++)
		y = y * (2 * y + 1) + i;
	LEVER_REGION_END(HOLLOW);
	LEVER_REGION_END(ALL);

	float real = (float)(x % 1000) / 7;
	LEVER_KEEP(real);
	data[index] = x + (lever_u32)(real * real);
}

/* Bit 0: the clock moved. Bit 1: it never went back. Bit 2: the sums across a wrap are right. */
DEVICE void clocks(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, lever_u32 index,
		   lever_u32 n)
{
	(void)lever_kernel;
	lever_tick first = lever_clock(), last = first, total = 0;
	lever_u32 forwards = 2;
	for (lever_u32 i = 0; i < n; i++) {
		lever_tick now = lever_clock(), ticks = lever_ticks_between(last, now);
		forwards = ticks >> 40 ? 0 : forwards;
		total += ticks;
		last = now;
	}
	lever_tick top = ~(lever_tick)0;
	int wraps = lever_ticks_modulo(0xffffe, 3, 20) == 5 &&
		    lever_ticks_modulo(0xfffffffe, 3, 32) == 5 &&
		    lever_ticks_between(top - 1, 3) == 5 &&
		    lever_ticks_modulo(0xffffe, 3, 0) == 5 &&
		    lever_ticks_modulo(0xfffffffe, 3, 0) == 5 &&
		    lever_ticks_modulo(top - 1, 3, 0) == 5 &&
		    lever_ticks_modulo(1, 0x100000003, 0) == 0x100000002;
	data[index] = (total > 0 && total == lever_ticks_between(first, last)) | forwards |
		      (wraps ? 4 : 0);
}
