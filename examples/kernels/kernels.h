/*
 * Three kernels, for CUDA, OpenCL C and the CPU alike. Each back end's file gives them an entry
 * point, which calls LEVER_KERNEL(). The .comp files have the same three for Vulkan.
 */
#define KERNELS(X) X(two_loops) X(branch) X(chase)

/* Which of two loops dominates? They are as long as each other, but the second divides. */
enum { MULTIPLY, DIVIDE };

DEVICE void two_loops(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, lever_u32 index,
		      lever_u32 n)
{
	lever_u32 x = data[index];
	LEVER_LOOP_BEGIN(MULTIPLY);
	for (lever_u32 i = 0; i < n; i++) {
		x = x * (2 * x + 1) + i;
		LEVER_LOOP_STEP(MULTIPLY);
	}
	LEVER_KEEP(x);
	LEVER_LOOP_END(MULTIPLY);

	LEVER_LOOP_BEGIN(DIVIDE);
	for (lever_u32 i = 0; i < n; i++) {
		x += 0xfffffffbu / (x % 1000 + 1) % (i + 7);
		LEVER_LOOP_STEP(DIVIDE);
	}
	LEVER_KEEP(x);
	LEVER_LOOP_END(DIVIDE);
	data[index] = x;
}

/* A quarter of the lanes go one way and the rest another. On a GPU, each waits for the other. */
enum { WHOLE, RARE, COMMON };

DEVICE void branch(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, lever_u32 index,
		   lever_u32 n)
{
	lever_u32 x = data[index];
	LEVER_REGION_BEGIN(WHOLE);
	if (index % 4 == 0) {
		LEVER_REGION_BEGIN(RARE);
		for (lever_u32 i = 0; i < 3 * n; i++)
			x = x * (2 * x + 1) + i;
		LEVER_KEEP(x);
		LEVER_REGION_END(RARE);
	} else {
		LEVER_REGION_BEGIN(COMMON);
		for (lever_u32 i = 0; i < n; i++)
			x = x * (2 * x + 1) ^ i;
		LEVER_KEEP(x);
		LEVER_REGION_END(COMMON);
	}
	LEVER_REGION_END(WHOLE);
	data[index] = x;
}

/* Each load needs the one before, so a step takes one load's latency. The first lap warms up. */
enum { CHASE };

DEVICE void chase(struct lever_kernel *lever_kernel, GLOBAL lever_u32 *data, lever_u32 index,
		  lever_u32 n)
{
	if (index != 0)
		return;
	lever_u32 at = 0;
	for (lever_u32 i = 0; i < n; i++)
		at = data[at];
	LEVER_KEEP(at);

	LEVER_LOOP_BEGIN(CHASE);
	for (lever_u32 i = 0; i < n; i++) {
		at = data[at];
		LEVER_LOOP_STEP(CHASE);
	}
	LEVER_KEEP(at);
	LEVER_LOOP_END(CHASE);
	data[1] = at;
}
