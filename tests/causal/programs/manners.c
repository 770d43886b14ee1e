/* Does things that a profiler could disturb, while a second thread keeps experiments going. */
#include <errno.h>
#include <fcntl.h>
#include <lever/lever.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define THREADS 2000

static volatile sig_atomic_t caught[NSIG];
static pthread_barrier_t barrier;
static double until;

static bool going(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
	until = until ? until : now + 0.8;
	return now < until;
}

static __attribute__((noinline)) void spin(int steps)
{
	for (volatile int i = 0; i < steps; i++)
		continue;
}

static __attribute__((noinline)) void background(void)
{
	spin(100000);
	LEVER_PROGRESS("round");
}

static void *keep_busy(void *unused)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (;;)
		background();
	return unused;
}

static void count(int number)
{
	caught[number]++;
}

/** It gets its own SIGPROFs and no other signal, even though it takes every handler. */
static void signals(void)
{
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &(struct sigaction){ .sa_handler = count }, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 10000 }, { 0, 10000 } }, NULL);
	while (going())
		spin(10000);
	for (int number = 1; number < NSIG; number++) {
		if (caught[number])
			printf("caught %s\n", number == SIGPROF ? "SIGPROF" : strsignal(number));
	}
}

/** lever makes such a wait longer, by a second one that has to go by the same clock. */
static bool times_out(clockid_t clock)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_condattr_t attributes;
	pthread_cond_t condition;
	struct timespec deadline;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, clock);
	pthread_cond_init(&condition, &attributes);
	clock_gettime(clock, &deadline);
	deadline.tv_nsec += deadline.tv_nsec < 999000000 ? 500000 : 0;
	pthread_mutex_lock(&mutex);
	int result = pthread_cond_timedwait(&condition, &mutex, &deadline);
	pthread_mutex_unlock(&mutex);
	return result == ETIMEDOUT;
}

static void interruptions(void)
{
	int epoll = epoll_create1(0), failures = 0, changed = 0, rounds = 0;
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	while (going()) {
		errno = EDOM;
		spin(20000);
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		failures += nanosleep(&(struct timespec){ 0, 1000 }, NULL) != 0;
		failures += ppoll(NULL, 0, &(struct timespec){ 0, 1000 }, NULL) != 0;
		failures +=
			epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, ++rounds % 32 == 0) != 0;
		failures += !times_out(rounds % 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME);
		changed += errno != EDOM;
	}
	printf("%d calls failed, errno changed %d times, next descriptor %d\n", failures, changed,
	       dup(0) - epoll);
}

static void *wait_for_all(void *unused)
{
	free(malloc(100));
	spin(200000);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void crowd(void)
{
	static pthread_t threads[THREADS];
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	pthread_barrier_init(&barrier, NULL, THREADS);
	int made = 0;
	while (made < THREADS && pthread_create(&threads[made], &small, wait_for_all, NULL) == 0)
		made++;
	for (int i = 0; made == THREADS && i < made; i++)
		pthread_join(threads[i], NULL);
	while (going())
		spin(10000);
	printf("%d threads\n", made);
}

static void *churn(void *unused)
{
	for (size_t i = 0; i < 2000; i++) {
		void *volatile block = malloc(i * 97 + 1);
		free(block);
	}
	return unused;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/** Allocates, forks, cancels, and has glibc use the very signal that lever does. */
static void everything(void)
{
	int failures = 0;
	while (going()) {
		pthread_t worker, sleeper;
		pthread_create(&worker, NULL, churn, NULL);
		pthread_create(&sleeper, NULL, sleep_for_ever, NULL);
		failures += setgid(getgid()) != 0;
		pid_t child = fork();
		if (!child)
			_exit(churn(NULL) ? 1 : 7);
		int status = 0;
		void *result = NULL;
		pthread_cancel(sleeper);
		pthread_join(sleeper, &result);
		pthread_join(worker, NULL);
		failures += result != PTHREAD_CANCELED || waitpid(child, &status, 0) < 0 ||
			    WEXITSTATUS(status) != 7;
	}
	printf("%d failures\n", failures);
}

static void in_coroutine(void)
{
	while (going())
		spin(10000);
}

static void coroutine(void)
{
	static ucontext_t back, context;
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = malloc(32 << 10), .ss_size = 32 << 10 };
	context.uc_link = &back;
	makecontext(&context, in_coroutine, 0);
	swapcontext(&back, &context);
	free(context.uc_stack.ss_sp);
	puts("back");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "signals", signals },
		      { "interruptions", interruptions },
		      { "crowd", crowd },
		      { "everything", everything },
		      { "coroutine", coroutine } };
	pthread_t thread;
	pthread_create(&thread, NULL, keep_busy, NULL);
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0)
			cases[i].run();
	}
	fflush(stdout);
	_exit(0);
}
