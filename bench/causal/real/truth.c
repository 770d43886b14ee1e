/*
 * causal_truth SECONDS PERCENT: print what that speedup really gains the program that is running
 * with knob.c in this folder. Each line is the gain of one changed stretch against the unchanged
 * ones on either side of it. Stretches are short, as a shared host changes its pace within seconds.
 */
#include "knob.h"

#include <stdlib.h>
#include <time.h>

#define SETTLE_US 10000
#define STRETCH_US 40000
#define POLL_US 200
#define PATIENCE_S 10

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

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: causal_truth SECONDS PERCENT\n", stderr);
		return 2;
	}
	knob = knob_open();
	double before = time_per_visit(0), end = now() + strtod(argv[1], NULL);
	do {
		double changed = time_per_visit(strtol(argv[2], NULL, 10));
		double after = time_per_visit(0);
		printf("%.2f\n", 100 * (1 - changed / ((before + after) / 2)));
		before = after;
	} while (now() < end);
	return 0;
}
