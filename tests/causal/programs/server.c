/*
 * server HOW SECONDS: serves requests for that long, and writes the server's pid to the file "pid".
 * HOW is a list of letters.
 *   d  A launcher forks twice and exits, as a daemon's does.
 *   f  A forked child works beside the parent.
 *   r  Requests are rare: there are three in all.
 *   u  Requests begin, but never end.
 */
#include <lever/lever.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noinline)) void serve(void)
{
	for (int i = 0; i < 100000; i++)
		sink = sink * 3 + 1;
}

__attribute__((noinline)) void never(void)
{
	sink++;
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	const char *how = argv[1];
	if (argc != 3)
		return 2;
	if (strchr(how, 'd') && (fork() || setsid() < 0 || fork()))
		return 0;
	FILE *file = fopen("pid", "w");
	if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file) != 0)
		return 1;
	if (strchr(how, 'f') && fork() < 0)
		return 1;
	int served = 0;
	for (double end = now() + strtod(argv[2], NULL); now() < end;) {
		serve();
		if (strchr(how, 'u'))
			LEVER_LATENCY_BEGIN("request");
		else if (!strchr(how, 'r') || ++served <= 3)
			LEVER_PROGRESS("request");
	}
	wait(NULL);
	return 0;
}
