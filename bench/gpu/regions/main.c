/*
 * Usage: bench_kernel_BACK_END KERNEL N PAIRS LANES. Launches the kernel with and without its
 * regions, in turn, and prints the seconds of each pair.
 */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REGIONS (256 * WORKGROUP_SIZE)

int main(int argc, char **argv)
{
	static uint32_t data[REGIONS];
	if (argc != 5)
		return 2;
	struct job timed = { .kernel = argv[1], .regions = "work", .data = data };
	timed.n = (uint32_t)strtoul(argv[2], NULL, 10);
	timed.records = REGIONS / strtoul(argv[4], NULL, 10); // One for each subgroup.
	timed.words = strcmp(argv[1], "once") == 0 ? REGIONS : REGIONS / 16;
	timed.workgroups = (uint32_t)(timed.words / WORKGROUP_SIZE);
	struct job plain = timed;
	plain.define = "LEVER_DISABLE";
	plain.records = 0;

	// The first pair compiles them.
	for (long pair = -1; pair < strtol(argv[3], NULL, 10); pair++) {
		double first = run_job(pair % 2 ? &timed : &plain);
		double second = run_job(pair % 2 ? &plain : &timed);
		if (pair >= 0)
			printf("%.9f %.9f\n", pair % 2 ? first : second, pair % 2 ? second : first);
	}
	return 0;
}
