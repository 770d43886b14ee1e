/*
 * A program whose parts take as long as it is told, whatever the machine's speed and load.
 *
 * usage: two_versions PARSE_MS CACHE_MS NAP_MS
 */
#include <lever/lever.h>

#include <stdlib.h>
#include <time.h>

#define RENDER_MS 8

static double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// A macro, so that the samples fall in each function itself.
#define WORKER(name)                                                \
	static __attribute__((noinline)) void name(double ms)       \
	{                                                           \
		LEVER_ZONE(#name " zone");                          \
		for (double end = cpu_ms() + ms; cpu_ms() < end;) { \
			for (volatile int i = 0; i < 20000; i++)    \
				continue;                           \
		}                                                   \
	}
WORKER(parse)
WORKER(fill_cache)
WORKER(render)

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	parse(strtod(argv[1], NULL));
	fill_cache(strtod(argv[2], NULL));
	render(RENDER_MS);
	long nap_ms = strtol(argv[3], NULL, 10);
	if (nap_ms)
		nanosleep(&(struct timespec){ .tv_nsec = nap_ms * 1000000 }, NULL);
	return 0;
}
