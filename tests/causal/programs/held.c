/*
 * Measures an engine's pauses from within. One thread runs earn() on a core of its own, and so puts
 * the other in debt.
 *
 *	held late SECONDS    print by how many microseconds a sleeper that is paused wakes late
 *	held share SECONDS   print how many thousandths of its core a paused thread keeps
 *	held watch           make the file "held" once paused; at "go", print its share and linger
 *	held loaded ID...    print how many of these BPF programs the kernel still has
 */
#include <fcntl.h>
#include <lever/lever.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define FIGURES_MAX 4096

static cpu_set_t allowed;

static long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void pin(int nth)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (CPU_ISSET(core, &allowed) && nth-- == 0)
			CPU_SET(core, &set);
	}
	sched_setaffinity(0, sizeof(set), &set);
}

__attribute__((noinline)) void *earn(void *unused)
{
	pin(1);
	for (;;) {
		for (volatile int i = 0; i < 100000; i++)
			;
		LEVER_PROGRESS("round");
	}
	return unused;
}

/** Of the next `ns` of CPU time. A pause shows as a jump in the clock, and is not counted. */
static long share_kept(long ns)
{
	long start = now(CLOCK_THREAD_CPUTIME_ID), used = 0, own = 0;
	for (; used < ns; used = now(CLOCK_THREAD_CPUTIME_ID) - start) {
		for (long last = now(CLOCK_MONOTONIC), until = own + MS / 25; own < until;) {
			long step = now(CLOCK_MONOTONIC) - last;
			own += step < MS / 100 ? step : 0;
			last += step;
		}
	}
	return own * 1000 / used;
}

static int by_value(const void *left, const void *right)
{
	long a = *(const long *)left, b = *(const long *)right;
	return (a > b) - (a < b);
}

/** Nearly half of the time is experiments, so this is the middle one of the shares in those. */
static long share_when_paused(long end)
{
	static long shares[FIGURES_MAX];
	size_t count = 0;
	while (count < FIGURES_MAX && now(CLOCK_MONOTONIC) < end)
		shares[count++] = share_kept(40 * MS);
	qsort(shares, count, sizeof(*shares), by_value);
	return shares[count / 5];
}

/** Each sleep owes ten times the longest pause. Some also meet a tick's pause, or a stall. */
static long lateness(long end)
{
	static long late[FIGURES_MAX];
	size_t count = 0;
	for (long due; count < FIGURES_MAX && (due = now(CLOCK_MONOTONIC) + 20 * MS) < end;) {
		struct timespec time = { due / (1000 * MS), due % (1000 * MS) };
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
		late[count] = now(CLOCK_MONOTONIC) - due;
		count += late[count] > MS;
	}
	qsort(late, count, sizeof(*late), by_value);
	return count < 5 ? 0 : late[count / 3] / 1000;
}

static long watch(void)
{
	for (long end = now(CLOCK_MONOTONIC) + 60000 * MS;
	     access("go", F_OK) != 0 && now(CLOCK_MONOTONIC) < end;) {
		if (share_kept(10 * MS) < 300)
			close(creat("held", 0600));
	}
	return share_kept(50 * MS);
}

static long count_loaded(char **ids)
{
	long count = 0;
	for (; *ids; ids++) {
		union bpf_attr query;
		memset(&query, 0, sizeof(query));
		query.prog_id = (unsigned)strtoul(*ids, NULL, 10);
		count += syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &query, sizeof(query)) >= 0;
	}
	return count;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	if (strcmp(argv[1], "loaded") == 0)
		return printf("%ld\n", count_loaded(argv + 2)) < 0;

	pthread_t thread;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (pthread_create(&thread, NULL, earn, NULL) != 0)
		return 1;
	pin(0);
	long end = now(CLOCK_MONOTONIC) + (argc > 2 ? (long)(strtod(argv[2], NULL) * 1e9) : 0);
	printf("%ld\n", strcmp(argv[1], "late") == 0  ? lateness(end) :
			strcmp(argv[1], "share") == 0 ? share_when_paused(end) :
							watch());
	fflush(stdout);
	if (strcmp(argv[1], "watch") == 0)
		sleep(20);
	return 0;
}
