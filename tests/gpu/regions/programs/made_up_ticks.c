/* Kernels on a 20-bit counter that moves only when told, so that every figure can be checked. */
#include <stdint.h>

static uint64_t now = 0xfff00; // Just short of a wrap.

static uint64_t read_counter(void)
{
	return (now += 10) & 0xfffff;
}

#define LEVER_COUNTER_READ() read_counter()
#define LEVER_COUNTER_BITS 20
#define LEVER_STEADY_READ() (now / 8)
#define LEVER_STEADY_RATIO 8
#include <errno.h>
#include <lever/device.h>
#include <stdio.h>
#include <string.h>

#define WORKGROUPS 4
#define SIZE 2

enum { OUTER, INNER, LOOP, SUM };

static uint64_t interruption; // Of the slow workgroup.

static void nested(struct lever_kernel *lever_kernel, uint32_t workgroup, uint32_t invocation)
{
	LEVER_REGION_BEGIN(OUTER);
	LEVER_REGION_BEGIN(INNER);
	now += workgroup == 2 ? 4990 + interruption : 990;
	LEVER_REGION_END(INNER);
	LEVER_LOOP_BEGIN(LOOP);
	for (uint32_t i = 0; i < (invocation ? 30u : 10u); i++, now += 20)
		LEVER_LOOP_STEP(LOOP);
	now -= 10;
	LEVER_LOOP_END(LOOP);
	LEVER_SUM(SUM);
	for (uint32_t i = 1; i <= 3; i++) {
		LEVER_SUM_BEGIN(SUM);
		now += 100 * i - 10;
		LEVER_SUM_END(SUM);
	}
	LEVER_SUM_SAVE(SUM);
	LEVER_REGION_END(OUTER);
}

static void too_long(struct lever_kernel *lever_kernel, uint32_t workgroup, uint32_t invocation)
{
	LEVER_REGION_BEGIN(0);
	now += workgroup == 1 && invocation ? (1 << 20) + 90 : 499990;
	LEVER_REGION_END(0);
}

static void jumps(struct lever_kernel *lever_kernel, uint32_t workgroup, uint32_t invocation)
{
	for (uint32_t i = 0; i < 2; i++) {
		LEVER_REGION_BEGIN(0);
		now += 90 + 0 * (workgroup + invocation);
		if (i == 0)
			continue;
		LEVER_REGION_END(0);
	}
}

static void faults(struct lever_kernel *lever_kernel, uint32_t workgroup, uint32_t invocation)
{
	LEVER_REGION_BEGIN(0);
	LEVER_REGION_END(0);
	LEVER_REGION_BEGIN(1000);
	now += 90 + 0 * (workgroup + invocation);
	LEVER_REGION_END(1000);
}

/** In odd workgroups one lane enters the branch, for longer, and one lane loops for longer. */
static void lock_step(struct lever_kernel *lever_kernel, uint32_t workgroup, uint32_t invocation)
{
	uint32_t odd = workgroup % 2, interrupted = workgroup == 1 ? 100000 : 0;
	if (!odd || !invocation) {
		LEVER_REGION_BEGIN(0);
		now += (odd ? 290 : 90) + interrupted;
		LEVER_REGION_END(0);
	}
	LEVER_LOOP_BEGIN(1);
	for (uint32_t i = 0; i < (odd && invocation ? 30u : 10u); i++, now += 20)
		LEVER_LOOP_STEP(1);
	now += interrupted;
	LEVER_LOOP_END(1);
}

/** Make that kernel's records what they would be if each workgroup were a subgroup. */
static void join_lanes(lever_buffer ticks, size_t records)
{
	ticks[LEVER_AT_SUBGROUP_SIZE] = SIZE;
	for (size_t i = 0; i < 2 * records; i++) {
		lever_buffer record = ticks + LEVER_HEADER_WORDS + i * LEVER_RECORD_WORDS;
		uint32_t region = record[0] & 0xff, odd = record[1] % 2;
		if (!region)
			continue;
		record[0] = region | (region == 1 && odd ? 1 : SIZE) * LEVER_LANE_UNIT << 16;
		record[4] =
			(record[4] & 0xff00ffff) | SIZE << 16; // The lanes that it started with.
		record[6] = odd ? 30 : 10; // The most steps of any lane.
	}
}

typedef void body(struct lever_kernel *, uint32_t, uint32_t);

static void run(body *kernel, lever_buffer ticks, uint32_t workgroups)
{
	for (uint32_t i = 0; i < workgroups * SIZE; i++) {
		LEVER_KERNEL_AT(ticks, i / SIZE, workgroups, i % SIZE, SIZE);
		kernel(lever_kernel, i / SIZE, i % SIZE);
	}
}

static void launch(const char *name, const char *regions, body *kernel, size_t records, int runs,
		   uint32_t workgroups, double value)
{
	struct lever_launch about = lever_launch_of(name, regions);
	about.parameter = value ? "bytes" : NULL;
	about.value = value;
	lever_buffer ticks = malloc(lever_buffer_size(records));
	errno = EDOM;
	lever_launch_begin(&about, ticks, lever_buffer_size(records));
	for (int i = 0; i < runs; i++)
		run(kernel, ticks, workgroups);
	if (strcmp(name, "overwritten") == 0)
		memset(ticks, 0xff, lever_buffer_size(records));
	if (kernel == lock_step)
		join_lanes(ticks, records);
	if (strcmp(name, "scribbled") == 0)
		ticks[LEVER_HEADER_WORDS + 1] = 99;
	lever_launch_end(&about, strcmp(name, "unread") == 0 ? NULL : ticks);
	if (errno != EDOM)
		puts("errno changed");
	free(ticks);
}

int main(int argc, char **argv)
{
	const char *regions = "outer,inner,loop,sum";
	for (int i = 1; i < argc; i++) {
		const char *name = argv[i];
		interruption = strcmp(name, "interrupted") == 0 ? 100000 : 0;
		name = interruption ? "nested" : name;
		if (strcmp(name, "too_long") == 0)
			launch(name, "wait", too_long, 8, 1, WORKGROUPS, 0);
		else if (strcmp(name, "jumps") == 0)
			launch(name, "body", jumps, 8, 1, WORKGROUPS, 0);
		else if (strcmp(name, "faults") == 0)
			launch(name, "\033[31mempty", faults, 16, 1, WORKGROUPS, 0);
		else if (strcmp(name, "lock_step") == 0)
			launch(name, "branch,loop", lock_step, 32, 1, 2 * WORKGROUPS, 0);
		else if (strcmp(name, "full") == 0)
			launch(name, regions, nested, 5, 1, WORKGROUPS, 0);
		else if (strcmp(name, "large") == 0)
			launch(name, regions, nested, 80000, 1, 10000, 0);
		else if (strncmp(name, "series=", 7) == 0)
			launch("series", regions, nested, 32, 1, 1, strtod(name + 7, NULL));
		else
			launch(name, regions, nested, 32,
			       strcmp(name, "reused") == 0 ? 2 : strcmp(name, "silent") != 0,
			       WORKGROUPS, 0);
	}
	return 0;
}
