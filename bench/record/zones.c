/*
 * Times empty zones, back to back. Prints the nanoseconds that one took, from when the threads
 * start to when the last is done, and the process's peak memory in MiB.
 *
 * usage: bench_zones LOAD THREADS COUNT [SESSION_PATH]
 */
#include "format/ticks.h"

#include <lever/lever.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define THREADS_MAX 64

static long count;
static pthread_barrier_t ready;
static FILE *log_file;

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/** What no tracer can beat. */
static void load_floor(void)
{
	for (long left = count; left > 0; left--) {
		uint64_t begin = counter_read();
		uint64_t end = counter_read();
		__asm__ volatile("" : : "r"(begin), "r"(end));
	}
}

static void load_zone(void)
{
	for (long left = count; left > 0; left--) {
		LEVER_ZONE("zone");
		__asm__ volatile("" : : : "memory");
	}
}

static void load_dynamic(void)
{
	const char *volatile name = "a name made at run time";
	for (long left = count; left > 0; left--) {
		LEVER_ZONE_DYNAMIC(name);
	}
}

// Ten zones, three deep, under eight names.
static void load_nested(void)
{
	for (long left = count / 10; left > 0; left--) {
		LEVER_ZONE("request");
		{
			LEVER_ZONE("parse");
			for (int i = 0; i < 3; i++) {
				LEVER_ZONE("token");
			}
		}
		{
			LEVER_ZONE("plan");
			LEVER_ZONE("index");
		}
		LEVER_ZONE("run");
		LEVER_BEGIN("scan");
		LEVER_END();
		LEVER_ZONE("reply");
	}
}

/** The timer that people write for themselves: each event formatted, and flushed to be safe. */
static void load_flush(void)
{
	for (long left = count; left > 0; left--) {
		double begin = now_ns(), end = now_ns();
		fprintf(log_file,
			"{\"ph\":\"X\",\"name\":\"zone\",\"pid\":0,\"tid\":%lu,\"ts\":%.3f,\"dur\":%.3f},\n",
			(unsigned long)pthread_self(), begin / 1000, (end - begin) / 1000);
		fflush(log_file);
	}
}

#ifdef CALLS
void traced_call(void);

static void load_calls(void)
{
	for (long left = count; left > 0; left--)
		traced_call();
}
#endif

static const struct load {
	const char *name;
	void (*run)(void);
} loads[] = {
	{ "floor", load_floor },   { "zone", load_zone },   { "dynamic", load_dynamic },
	{ "nested", load_nested }, { "flush", load_flush },
#ifdef CALLS
	{ "calls", load_calls },
#endif
};

static const struct load *load;

static void *work(void *ret_span)
{
	double *span = ret_span;
	pthread_barrier_wait(&ready);
	span[0] = now_ns();
	load->run();
	span[1] = now_ns();
	return NULL;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc >= 4 && i < ARRAY_SIZE(loads); i++)
		load = strcmp(argv[1], loads[i].name) == 0 ? &loads[i] : load;
	long threads = load ? strtol(argv[2], NULL, 10) : 0;
	if (threads < 1 || threads > THREADS_MAX) {
		fputs("usage: bench_zones LOAD THREADS COUNT [SESSION_PATH]\n", stderr);
		return 2;
	}
	count = strtol(argv[3], NULL, 10);
	if (load->run == load_flush && !(log_file = fopen("flush.json", "w")))
		return 1;
	if (argc > 4 && lever_session_begin("bench", argv[4]) != 0)
		return 1;

	pthread_t ids[THREADS_MAX];
	double spans[THREADS_MAX][2], first = 1e300, last = 0;
	pthread_barrier_init(&ready, NULL, (unsigned)threads);
	for (long i = 0; i < threads; i++) {
		if (pthread_create(&ids[i], NULL, work, spans[i]) != 0)
			return 1;
	}
	for (long i = 0; i < threads; i++) {
		pthread_join(ids[i], NULL);
		first = LESSER(first, spans[i][0]);
		last = GREATER(last, spans[i][1]);
	}
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("%.3f %.2f ", (last - first) / (double)count, (double)usage.ru_maxrss / 1024);
	return lever_session_end() != 0;
}
