#include "harness.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_COZ
#include <coz.h>
#define LEVER_PROGRESS COZ_PROGRESS_NAMED
#define LEVER_LATENCY_BEGIN COZ_BEGIN
#define LEVER_LATENCY_END COZ_END
#else
#include <lever/lever.h>
#endif

#define STEPS_PER_US 1000
#define SETTLE_S 0.004
#define BLOCK_S 0.02
#define BLOCKS_MAX 65536
#define PHASES_MAX 4
#define LAP_ROUNDS 32

static volatile long *percent_left; // Shared with the other processes.
static long speedup = -1, rounds;
static double seconds, began;
static cpu_set_t allowed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct block {
	double cost; // Of a round or a request.
	int phase;
} blocks[BLOCKS_MAX];
static size_t block_count;
static double laps[BLOCKS_MAX];
static long phase_rounds[PHASES_MAX] = { 1 };
static int phase;
static double request_began, request_time;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

long sped_up(long amount)
{
	return amount * *percent_left / 100;
}

__attribute__((noinline)) void target(long us)
{
	SPIN(sped_up(us * STEPS_PER_US)); // target: spin
}

__attribute__((noinline)) void other(long us)
{
	SPIN(us * STEPS_PER_US);
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

/** Of the baselines' costs, or of each faster block's against the two around it. */
static double median(int of_phase, bool ratios)
{
	static double values[BLOCKS_MAX];
	size_t count = 0;
	for (size_t i = 1; i + 1 < block_count; i += 2) {
		double around = (blocks[i - 1].cost + blocks[i + 1].cost) / 2;
		if (blocks[i - 1].phase == of_phase && blocks[i + 1].phase == of_phase)
			values[count++] = ratios ? blocks[i].cost / around : around;
	}
	qsort(values, count, sizeof(*values), by_value);
	return count ? values[count / 2] : 0;
}

static double typical_round(void)
{
	size_t count = (size_t)rounds / LAP_ROUNDS;
	count = count < BLOCKS_MAX ? count : BLOCKS_MAX;
	for (size_t i = 0; i + 1 < count; i++)
		laps[i] = laps[i + 1] - laps[i];
	qsort(laps, count ? count - 1 : 0, sizeof(*laps), by_value);
	return count > 1 ? laps[(count - 1) / 2] / LAP_ROUNDS : 0;
}

_Noreturn void finish(void)
{
	double before = 0, after = 0;
	for (int i = 0; i <= phase; i++) {
		double time = median(i, false) * (double)phase_rounds[i];
		before += time;
		after += time * median(i, true);
	}
	if (speedup >= 0)
		printf("%.2f\n", 100 * (1 - after / before));
	else
		printf("%.3f\n", typical_round() * 1e6);
	fflush(stdout);
#ifdef WITH_COZ
	exit(0);
#else
	_exit(0);
#endif
}

static void switch_blocks(double time)
{
	static double since;
	static long count;
	static bool settled;
	if (++count < (settled ? 4 : 2) || time - since < (settled ? BLOCK_S : SETTLE_S))
		return;
	if (settled && block_count < BLOCKS_MAX) {
		blocks[block_count++] = (struct block){
			(request_time ? request_time : time - since) / (double)count, phase
		};
		*percent_left = block_count % 2 ? 100 - speedup : 100;
	}
	settled = !settled;
	since = time;
	count = 0;
	request_time = 0;
}

static void count_round(void)
{
	if (speedup >= 0) {
		pthread_mutex_lock(&lock);
		switch_blocks(now());
		pthread_mutex_unlock(&lock);
	}
	long round = __atomic_fetch_add(&rounds, 1, __ATOMIC_RELAXED);
	if (round % LAP_ROUNDS == 0 && round / LAP_ROUNDS < BLOCKS_MAX)
		laps[round / LAP_ROUNDS] = now();
	static bool finishing;
	if (!phase && now() - began > seconds &&
	    !__atomic_exchange_n(&finishing, 1, __ATOMIC_SEQ_CST))
		finish();
}

void round_done(void)
{
	LEVER_PROGRESS("round");
	count_round();
}

void request_begin(void)
{
	LEVER_LATENCY_BEGIN("request");
	request_began = now();
}

void request_end(void)
{
	request_time += now() - request_began;
	LEVER_LATENCY_END("request");
	count_round();
}

void begin_phase(long count)
{
	phase_rounds[0] = 0;
	phase_rounds[++phase] = count;
}

double run_seconds(void)
{
	return seconds;
}

void check(bool succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		_exit(1);
	}
}

static cpu_set_t cores(int core)
{
	cpu_set_t set = allowed;
	for (int i = 0, seen = 0; i < CPU_SETSIZE; i++) {
		if (CPU_ISSET(i, &allowed) && (core < 0 ? seen++ >= 2 : seen++ != core))
			CPU_CLR(i, &set);
	}
	return CPU_COUNT(&set) ? set : allowed;
}

void pin(int core)
{
	cpu_set_t set = cores(core);
	sched_setaffinity(0, sizeof(set), &set);
}

static void *run_body(void *body)
{
	((void (*)(void))body)();
	return NULL;
}

pthread_t start_thread(int core, void (*body)(void))
{
	cpu_set_t set = cores(core);
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(set), &set);
	check(pthread_create(&thread, &attributes, run_body, (void *)body) == 0, "pthread_create");
	pthread_attr_destroy(&attributes);
	return thread;
}

void start_process(int core, void (*body)(void))
{
	pid_t child = fork();
	check(child >= 0, "fork");
	if (child)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(core);
	body();
	_exit(0);
}

int main(int argc, char **argv)
{
	const struct workload *lists[] = {
		thread_workloads,
		file_workloads,
		kernel_workloads,
#ifdef _OPENMP
		openmp_workloads,
#endif
		NULL,
	};
	bool apart = argc > 1 && strncmp(argv[1], "apart", 5) == 0;
	int knob = apart ? open("knob", O_RDWR | O_CREAT, 0600) : memfd_create("knob", 0);
	check(ftruncate(knob, sizeof(long)) == 0, "knob");
	percent_left = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, knob, 0);
	*percent_left = 100;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (size_t i = 0; argc > 2 && lists[i]; i++) {
		for (const struct workload *workload = lists[i]; workload->name; workload++) {
			if (strcmp(workload->name, argv[1]) != 0)
				continue;
			seconds = strtod(argv[2], NULL);
			speedup = argc > 3 ? strtol(argv[3], NULL, 10) : -1;
			began = now();
			pin(0);
			workload->run();
		}
	}
	fputs("usage: causal_workload NAME SECONDS [PERCENT]\n", stderr);
	return 2;
}
