/*
 * Writes a Chrome trace of nested X events, children first, as a compiler does.
 *
 * usage: bench_nested_json MEGABYTES > FILE
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 9, NAMES = 1000, THREADS = 4 };

static uint64_t seed = 1;
static long long written;

static unsigned random_below(unsigned bound)
{
	seed = seed * 6364136223846793005u + 1442695040888963407u;
	return (unsigned)(seed >> 33) % bound;
}

/** Returns when the zone ends, in nanoseconds. */
static long long write_zone(long long start, int depth, unsigned thread)
{
	long long end = start + 1 + random_below(2000);
	for (unsigned children = depth < DEPTH ? random_below(5) : 0; children > 0; children--)
		end = write_zone(end, depth + 1, thread) + 1 + random_below(500);
	written += printf(
		"{\"ph\":\"X\",\"pid\":4242,\"tid\":%u,\"ts\":%lld.%03lld,\"dur\":%lld.%03lld,"
		"\"name\":\"zone_%u\"},\n",
		4242 + thread, start / 1000, start % 1000, (end - start) / 1000,
		(end - start) % 1000, random_below(NAMES));
	return end;
}

int main(int argc, char **argv)
{
	long long bytes = argc > 1 ? strtoll(argv[1], NULL, 10) * 1000000 : 0, now[THREADS] = { 0 };
	fputs("{\"traceEvents\":[\n", stdout);
	while (written < bytes) {
		unsigned thread = random_below(THREADS);
		now[thread] = write_zone(now[thread] + 1, 0, thread);
	}
	puts("{\"ph\":\"X\",\"pid\":4242,\"tid\":1,\"ts\":0,\"dur\":1,\"name\":\"last\"}]}");
	return fflush(stdout) != 0;
}
