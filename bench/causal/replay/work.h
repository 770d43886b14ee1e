/*
 * Work whose length is known. The variables FIRST and SECOND say what percentage of first_target()
 * and second_target() to leave out, and so make a real speedup of either.
 *
 * A virtual machine's cores may each slow down by a third for seconds at a time. With STEP_PS,
 * every step takes that many picoseconds of CPU time whatever they do.
 */
#ifndef LEVER_BENCH_CAUSAL_REPLAY_WORK_H
#define LEVER_BENCH_CAUSAL_REPLAY_WORK_H

#ifdef __cplusplus
extern "C" {
#endif

// A step takes about a nanosecond.
void first_target(long steps);
void second_target(long steps);
void other_work(long steps);

/** What a step takes just now. */
long time_step_ps(void);

#define US 1000L

/** From half of `mean` to one and a half, and always the same for one `number`. */
static inline long uneven(long mean, long number)
{
	return mean / 2 + mean * (long)(((unsigned long)number * 0x9e3779b97f4a7c15u) >> 54) / 1024;
}

// Programs that are in other files.
void run_futures(void);
void run_atomic_waits(void);
void run_event_loop(void);
void run_pipe(void);
void run_children(void);

#ifdef __cplusplus
}
#endif

#endif
