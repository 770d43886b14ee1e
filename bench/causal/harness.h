/*
 * Workloads whose true gain is known, because the target can really be made faster.
 *
 *	causal_workload NAME SECONDS            run it, and print the microseconds of a typical
 *round causal_workload NAME SECONDS PERCENT    print the gain from that speedup
 *
 * For the truth, the speedup is switched on and off every few rounds within one process, and the
 * median of the paired ratios is taken. That repeats to about a point on a noisy machine.
 */
#ifndef LEVER_BENCH_HARNESS_H
#define LEVER_BENCH_HARNESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/** A chain of dependent multiplications, which no neighbour on the machine slows down. */
#ifdef __x86_64__
#define SPIN(steps)                                                    \
	__asm__ volatile(".p2align 6\n1: imul %1, %1\n dec %0\n jg 1b" \
			 : "+r"((long){ steps }), "+r"((long){ 3 })    \
			 :                                             \
			 : "cc")
#else
#define SPIN(steps)                                                                 \
	__asm__ volatile(".p2align 6\n1: mul %1, %1, %1\n subs %0, %0, 1\n b.gt 1b" \
			 : "+r"((long){ steps }), "+r"((long){ 3 })                 \
			 :                                                          \
			 : "cc")
#endif

struct workload {
	const char *name;
	void (*run)(void);
};

/** Each ends with a blank one. */
extern const struct workload thread_workloads[], file_workloads[], openmp_workloads[],
	kernel_workloads[];

/** Work for about this many microseconds, less the speedup in target(). */
void target(long us);
void other(long us);

/** What is left of `amount` after the speedup. */
long sped_up(long amount);

/** A unit of progress. It exits when the time is up. */
void round_done(void);
void request_begin(void);
void request_end(void);

/** Rounds from here on are of another kind, and this many of them make up the program. */
void begin_phase(long rounds);
double run_seconds(void);
_Noreturn void finish(void);

/** To the first or the second of the cores that the process may use. */
void pin(int core);

/** Both run `body` pinned to `core`, or with -1 anywhere; it ends with the program. */
pthread_t start_thread(int core, void (*body)(void));
void start_process(int core, void (*body)(void));

void check(bool succeeded, const char *what);

#endif
