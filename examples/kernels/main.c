/*
 * Timing inside kernels:
 *
 *	lever record -- kernels_vulkan [two_loops] [branch] [chase]
 *	lever kernel trace.lever
 *
 * kernels_opencl, kernels_cpu and kernels_cuda do the same, and print the same checksums.
 */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LAUNCHES 3
#define LINE_WORDS 32 // 128 bytes: a GPU's cache line.
#define LARGEST_SET (32u << 20)

static uint32_t data[LARGEST_SET / sizeof(uint32_t)];

static void run_arithmetic(const char *kernel, const char *regions)
{
	struct job job = { .kernel = kernel, .regions = regions, .data = data, .n = 400 };
	job.workgroups = 32;
	job.words = (size_t)job.workgroups * WORKGROUP_SIZE;
	job.records = 3 * job.words;
	uint32_t sum = 0;
	for (uint32_t i = 0; i < job.words; i++)
		data[i] = i * 2654435761u;
	for (int launch = 0; launch < LAUNCHES; launch++)
		run_job(&job);
	for (size_t i = 0; i < job.words; i++)
		sum = sum * 31 + data[i];
	printf("%s %08x\n", kernel, sum);
}

/** One cycle through all the lines, in an order that no prefetcher can guess: Sattolo's shuffle. */
static void make_chain(uint32_t lines)
{
	uint64_t random = 1;
	for (uint32_t i = 0; i < lines; i++)
		data[i * LINE_WORDS] = i * LINE_WORDS;
	for (uint32_t i = lines - 1; i > 0; i--) {
		random = random * 6364136223846793005u + 1442695040888963407u;
		uint32_t other = (uint32_t)(random >> 33) % i, held = data[i * LINE_WORDS];
		data[i * LINE_WORDS] = data[other * LINE_WORDS];
		data[other * LINE_WORDS] = held;
	}
}

static void run_chase(void)
{
	// Few enough steps for lavapipe, which ends a shader's loops after 65,535 iterations.
	struct job job = { .kernel = "chase", .regions = "chase", .data = data, .n = 30000 };
	job.workgroups = 1;
	job.records = 1;
	job.parameter = "working set, bytes";
	uint32_t sum = 0;
	for (size_t bytes = 8 << 10; bytes <= LARGEST_SET; bytes *= 4) {
		job.words = bytes / sizeof(uint32_t);
		job.value = (double)bytes;
		make_chain((uint32_t)(job.words / LINE_WORDS));
		for (int launch = 0; launch < LAUNCHES; launch++)
			run_job(&job);
		sum = sum * 31 + data[1];
	}
	printf("chase %08x\n", sum);
}

int main(int argc, char **argv)
{
	char *all[] = { "two_loops", "branch", "chase", NULL };
	for (char **name = argc > 1 ? argv + 1 : all; *name; name++) {
		if (strcmp(*name, "two_loops") == 0) {
			run_arithmetic(*name, "multiply,divide");
		} else if (strcmp(*name, "branch") == 0) {
			run_arithmetic(*name, "whole,rare,common");
		} else if (strcmp(*name, "chase") == 0) {
			run_chase();
		} else {
			fprintf(stderr, "usage: %s [two_loops] [branch] [chase]\n", argv[0]);
			return 2;
		}
	}
	return 0;
}
