/*
 * Programs to profile, each with a fixed amount of work. usage: loads KIND THREADS ROUNDS STEPS
 * Each prints how many times its threads blocked, and the seconds that it took.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define THREADS_MAX 256

static long threads, rounds, steps, turn;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/** A chain of multiplications, which takes the same time whatever else the core has been doing. */
static __attribute__((noinline)) void work(void)
{
	uint64_t value = 1;
	for (long i = 0; i < steps; i++) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

static void *compute(void *unused)
{
	for (long i = 0; i < rounds; i++)
		work();
	return unused;
}

/** The threads work in turn, so every wait is on the critical path. */
static void *take_turns(void *number)
{
	for (long i = 0; i < rounds; i++) {
		pthread_mutex_lock(&lock);
		while (turn % threads != *(long *)number)
			pthread_cond_wait(&changed, &lock);
		pthread_mutex_unlock(&lock);
		work();
		pthread_mutex_lock(&lock);
		turn++;
		pthread_mutex_unlock(&lock);
		pthread_cond_broadcast(&changed);
	}
	return NULL;
}

static void *count_under_lock(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		work();
		pthread_mutex_lock(&lock);
		turn++;
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
	if (count != 5)
		return 2;
	void *(*routine)(void *) = strcmp(arguments[1], "turns") == 0 ? take_turns :
				   strcmp(arguments[1], "locks") == 0 ? count_under_lock :
									compute;
	threads = strtol(arguments[2], NULL, 10);
	rounds = strtol(arguments[3], NULL, 10);
	steps = strtol(arguments[4], NULL, 10);
	double start = seconds();
	pthread_t started[THREADS_MAX];
	long numbers[THREADS_MAX], made = 0;
	for (; made < threads; made++) {
		if (made == THREADS_MAX)
			exit(2);
		numbers[made] = made;
		if (pthread_create(&started[made], NULL, routine, &numbers[made]) != 0)
			exit(1);
	}
	while (made)
		pthread_join(started[--made], NULL);
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld %.6f\n", usage.ru_nvcsw, seconds() - start);
	return 0;
}
