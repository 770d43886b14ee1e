/* What simulated programs are written with. Times are in microseconds. */
#ifndef SIMULATOR_PROGRAM_H
#define SIMULATOR_PROGRAM_H

#include "machine.h"

#define SEMAPHORES 8

/** Zeroed before each profile or measurement. */
extern struct program {
	double real_speedup; // How much shorter the target really is made.
	bool profiled;
	int64_t until;

	int semaphores[SEMAPHORES];
	int at_barrier;
	int64_t visits, first_visit, last_visit;
	int64_t request_began, latency_ns;
} program;

/** The cost of a visit: the time between two, or a request's latency. */
double program_cost(void);

/** Whether the first thread should do another round. */
bool more_rounds(void);

// Work varies by a tenth, so that it keeps in step with no clock.
void target(int us);
void other(int us);
void bystander(int us);

// Each use of these is a call site of its own.
#define SITE (__COUNTER__ + 1)
#define GIVE(semaphore) program_give(SITE, semaphore, CALL_SIGNALS)
#define TAKE(semaphore) program_take(SITE, semaphore, CALL_BLOCKS)
#define TAKE_SPINNING(semaphore) program_take(SITE, semaphore, CALL_SPINS)
#define GIVE_RAW(semaphore) program_give(SITE, semaphore, CALL_RAW)
#define TAKE_RAW(semaphore) program_take(SITE, semaphore, CALL_RAW)
#define BARRIER(threads) program_barrier(SITE, threads)
#define SLEEP(us) program_sleep(SITE, CODE_OTHER, us, CALL_SLEEPS)
#define SLEEP_IN_TARGET(us) program_sleep(SITE, CODE_TARGET, us, CALL_SLEEPS)
#define TIME_OUT(us) program_sleep(SITE, CODE_OTHER, us, CALL_TIMES_OUT)
#define PROGRESS() program_visit(SITE, VISIT_PROGRESS, false)
#define BEGIN() program_visit(SITE, VISIT_BEGIN, false)
#define END() program_visit(SITE, VISIT_END, false)
// As coz.h does them, which only adds to a counter.
#define COZ_BEGIN() program_visit(SITE, VISIT_BEGIN, true)
#define COZ_END() program_visit(SITE, VISIT_END, true)

void program_give(uint32_t site, int semaphore, int kind);
void program_take(uint32_t site, int semaphore, int kind);
void program_barrier(uint32_t site, int threads);
void program_sleep(uint32_t site, enum code code, int us, int kind);
void program_visit(uint32_t site, enum visit kind, bool by_coz);

#endif
