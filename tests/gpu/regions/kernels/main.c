/* Usage: planted_BACK_END KERNEL RECORDS [MACRO]. Prints a checksum, or the bits that all gave. */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORKGROUPS 16
#define LAUNCHES 5

int main(int argc, char **argv)
{
	static uint32_t data[WORKGROUPS * WORKGROUP_SIZE];
	if (argc < 3)
		return 2;
	struct job job = { .kernel = argv[1],
			   .regions = "all, short, long, uneven, lanes, rare, hot, hollow",
			   .define = argv[3],
			   .data = data,
			   .words = sizeof(data) / sizeof(*data),
			   .workgroups = WORKGROUPS,
			   .n = 150,
			   .records = strtoul(argv[2], NULL, 10) };
	for (uint32_t i = 0; i < job.words; i++)
		data[i] = i * 2654435761u;
	for (int launch = 0; launch < LAUNCHES; launch++)
		run_job(&job);
	uint64_t sum = 0, all = ~0u;
	for (size_t i = 0; i < job.words; i++) {
		sum = (sum ^ data[i]) * 0x100000001b3;
		all &= data[i];
	}
	printf("%llx\n", (unsigned long long)(strcmp(job.kernel, "clocks") == 0 ? all : sum));
	return 0;
}
