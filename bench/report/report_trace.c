/*
 * A trace that is hard on `lever report`: 16 threads of random call trees, 12 deep, with 1,000
 * names and lengths that do not compress; and counters and flows.
 *
 * With "fixed", each zone has the same few callees, as in a real program; else nearly every zone
 * has a call path of its own.
 *
 * usage: bench_report_trace ZONES [fixed]
 */
#include <lever/lever.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 16, DEPTH = 12, NAMES = 1000, EVENTS_APART = 100 };

static char names[NAMES][32];
static int fixed;

struct walker {
	pthread_t thread;
	unsigned seed;
	long left;
	uint64_t flow;
};

static void walk(struct walker *walker, int depth, int name)
{
	LEVER_ZONE_DYNAMIC(names[fixed ? name : rand_r(&walker->seed) % NAMES]);
	if (--walker->left % EVENTS_APART == 0) {
		LEVER_COUNTER("queue", rand_r(&walker->seed) % 100);
		LEVER_FLOW_BEGIN(++walker->flow);
	} else if (walker->left % EVENTS_APART == EVENTS_APART / 2) {
		LEVER_FLOW_END(walker->flow);
	}
	for (volatile int spin = rand_r(&walker->seed) % 256; spin > 0;)
		spin--;
	for (int calls = rand_r(&walker->seed) % 4; calls && depth < DEPTH && walker->left; calls--)
		walk(walker, depth + 1, (name * 7 + calls) % NAMES);
}

static void *work(void *argument)
{
	struct walker *walker = argument;
	while (walker->left > 0)
		walk(walker, 1, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	struct walker walkers[THREADS];
	fixed = argc > 2;
	long zones = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (zones < THREADS) {
		fputs("usage: bench_report_trace ZONES [fixed]\n", stderr);
		return 2;
	}
	for (int i = 0; i < NAMES; i++)
		snprintf(names[i], sizeof(names[i]), "module_%d::function_%d", i / 40, i);
	for (unsigned i = 0; i < THREADS; i++) {
		walkers[i] = (struct walker){ .seed = i,
					      .left = zones / THREADS,
					      .flow = (uint64_t)i << 32 };
		if (pthread_create(&walkers[i].thread, NULL, work, &walkers[i]) != 0)
			return 1;
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(walkers[i].thread, NULL);
	return 0;
}
