/*
 * causal_truth SECONDS PERCENT: print what that speedup really gains the program that is running
 * with knob.c in this folder. Each changed stretch lies between two unchanged ones, and the median
 * of those ratios is taken.
 */
#include "knob.h"

#include <stdlib.h>
#include <time.h>

#define SETTLE_US 30000
#define STRETCH_US 100000
#define POLL_US 200
#define PATIENCE_S 10
#define RATIOS_MAX 4096

static volatile struct knob *knob;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/** Return just after a visit, so that a stretch holds a whole number of them. */
static long await_visit(void)
{
	long before = knob->visits;
	for (double deadline = now() + PATIENCE_S; knob->visits == before; usleep(POLL_US)) {
		if (now() > deadline) {
			fputs("causal_truth: the program makes no progress\n", stderr);
			exit(1);
		}
	}
	return knob->visits;
}

static double time_per_visit(long speedup)
{
	knob->speedup = speedup;
	usleep(SETTLE_US);
	long first = await_visit();
	double began = now();
	usleep(STRETCH_US);
	long last = await_visit();
	return (now() - began) / (double)(last - first);
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	static double ratios[RATIOS_MAX];
	if (argc != 3) {
		fputs("usage: causal_truth SECONDS PERCENT\n", stderr);
		return 2;
	}
	knob = knob_open();
	size_t count = 0;
	double before = time_per_visit(0), end = now() + strtod(argv[1], NULL);
	do {
		double changed = time_per_visit(strtol(argv[2], NULL, 10));
		double after = time_per_visit(0);
		ratios[count++] = changed / ((before + after) / 2);
		before = after;
	} while (count < RATIOS_MAX && now() < end);
	qsort(ratios, count, sizeof(*ratios), by_value);
	printf("%.2f\n", 100 * (1 - (ratios[(count - 1) / 2] + ratios[count / 2]) / 2));
	return 0;
}
