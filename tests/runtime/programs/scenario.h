/* One program, `scenario NAME [NUMBER [TEXT]]`, holds what the live tests record. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <lever/lever.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct scenario {
	const char *name;
	void (*run)(void);
};

/** Each ends with a blank one. */
extern const struct scenario basic_scenarios[], fault_scenarios[], process_scenarios[],
	signal_scenarios[];

extern long number;
extern const char *text;

#define CHECK(condition)                                                                \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			_exit(99);                                                      \
		}                                                                       \
	} while (0)

/** `count` zones named "step". */
void steps(long count);

void run_threads(int count, void *(*body)(void *));

/** Tell the test to go on, by creating this file; or wait until the test has created it. */
void announce(const char *path);
void await(const char *path);

#endif
