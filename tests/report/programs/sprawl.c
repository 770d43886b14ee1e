/*
 * sprawl SCALE: a recording that is awkward for a report. It has more call paths than a report
 * keeps, a zone that is only in the smallest of them, a deep recursion, a dozen named threads, and
 * a zone that never ends. The counts of the zones "few", "some" and "many" grow with SCALE.
 */
#include <lever/lever.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEVELS = 9, BRANCHES = 3, RECURSION = 40, THREADS = 12, CHORES = 50 };

static void branch_out(int level)
{
	if (level == LEVELS) {
		LEVER_ZONE("speck");
		return;
	}
	for (int i = 0; i < BRANCHES; i++) {
		char name[32];
		snprintf(name, sizeof(name), "branch %d.%d", level, i);
		LEVER_ZONE_DYNAMIC(name);
		branch_out(level + 1);
	}
}

static void descend(int depth)
{
	if (depth == RECURSION) {
		LEVER_ZONE("the_bottom_of_it");
		usleep(20000);
		return;
	}
	LEVER_ZONE("descend");
	descend(depth + 1);
}

static void repeat(const char *name, long count)
{
	for (long i = 0; i < count; i++) {
		LEVER_ZONE_DYNAMIC(name);
	}
}

static void *do_chores(void *name)
{
	LEVER_THREAD_NAME(name);
	repeat("chore", CHORES);
	return NULL;
}

int main(int argc, char **argv)
{
	long scale = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	branch_out(0);
	descend(0);
	repeat("few", 9 * scale);
	repeat("some", 900 * scale);
	repeat("many", 1200 * scale);
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, do_chores,
				   i + 1 < THREADS ? "worker" : "janitor"))
			return 1;
		pthread_join(thread, NULL);
	}
	LEVER_ZONE("left open");
	usleep(100000);
	exit(0);
}
