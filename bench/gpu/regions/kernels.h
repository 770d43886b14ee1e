/* The same work, timed in each way. `n` sets how long a region lasts. */
#define KERNELS(X) X(empty) X(once) X(many) X(stepped) X(summed)
#define PASSES 16

#define WORK(step)                          \
	for (lever_u32 i = 0; i < n; i++) { \
		x = x * (2 * x + 1) + i;    \
		step;                       \
	}
#define KERNEL(name)                                                                \
	DEVICE void name(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, \
			 lever_u32 index, lever_u32 n)

/* Its ticks are those of one read. */
KERNEL(empty)
{
	LEVER_REGION_BEGIN(0);
	LEVER_REGION_END(0);
	data[index] = n;
}

/* The worst case: one region bears the whole cost of LEVER_KERNEL(). */
KERNEL(once)
{
	lever_u32 x = data[index];
	LEVER_REGION_BEGIN(0);
	WORK((void)0);
	LEVER_KEEP(x);
	LEVER_REGION_END(0);
	data[index] = x;
}

KERNEL(many)
{
	lever_u32 x = data[index];
	for (int pass = 0; pass < PASSES; pass++) {
		LEVER_REGION_BEGIN(0);
		WORK((void)0);
		LEVER_KEEP(x);
		LEVER_REGION_END(0);
	}
	data[index] = x;
}

KERNEL(stepped)
{
	lever_u32 x = data[index];
	for (int pass = 0; pass < PASSES; pass++) {
		LEVER_LOOP_BEGIN(0);
		WORK(LEVER_LOOP_STEP(0));
		LEVER_KEEP(x);
		LEVER_LOOP_END(0);
	}
	data[index] = x;
}

KERNEL(summed)
{
	lever_u32 x = data[index];
	LEVER_SUM(0);
	for (int pass = 0; pass < PASSES; pass++) {
		LEVER_SUM_BEGIN(0);
		WORK((void)0);
		LEVER_KEEP(x);
		LEVER_SUM_END(0);
	}
	LEVER_SUM_SAVE(0);
	data[index] = x;
}
