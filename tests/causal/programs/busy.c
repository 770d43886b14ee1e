/* Spends its time on known lines, for SECONDS. With a library's path, in that library too. */
#include <dlfcn.h>
#include <lever/lever.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile unsigned long sink;
char block[1 << 20];

static inline __attribute__((always_inline)) void inlined(void)
{
	// clang-format off
	for (int i = 0; i < 100000; i++) sink = sink * 3 + 1; // target: inlined
	// clang-format on
}

__attribute__((noinline)) void outer(void)
{
	inlined(); // target: call
	sink++;
}

__attribute__((noinline)) void clear(void)
{
	for (int i = 0; i < 8; i++) {
		memset(block, i, sizeof(block)); // target: libc
		__asm__ volatile("" : : : "memory");
	}
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	void *library = argc > 2 ? dlopen(argv[2], RTLD_NOW) : NULL;
	void (*work)(void) = library ? (void (*)(void))dlsym(library, "outer") : outer;
	for (double end = now() + strtod(argv[1], NULL); now() < end;) {
		{
			LEVER_ZONE("step");
			work();
		}
		clear();
		LEVER_PROGRESS("round");
	}
	return 0;
}
