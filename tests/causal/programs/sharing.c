/* sharing WAY SECONDS: two threads share a lock that each takes every few microseconds. */
#include <lever/lever.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static const char *way;
static long count;

static void compute(void)
{
	unsigned long product = 3;
	for (int i = 0; i < 1000; i++) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
}

static void count_briefly(void)
{
	for (int i = 0; i < 10; i++) {
		compute();
		if (*way == 'r') {
			pthread_rwlock_wrlock(&rwlock);
			count++;
			pthread_rwlock_unlock(&rwlock);
		} else {
			pthread_mutex_lock(&mutex);
			count++;
			pthread_mutex_unlock(&mutex);
		}
	}
}

/** Nearly all of a round goes on the one call in 50 that sleeps with the lock held. */
static void fetch(void)
{
	LEVER_ZONE("fetch");
	compute();
	pthread_mutex_lock(&mutex);
	if (++count % 50 == 0)
		usleep(3000);
	pthread_mutex_unlock(&mutex);
}

__attribute__((noinline)) void target(void)
{
	if (strcmp(way, "sleep") == 0)
		fetch();
	else
		count_briefly();
	__asm__ volatile("");
}

static void *work(void *unused)
{
	for (;;) {
		target();
		if (strcmp(way, "sleep") != 0)
			count_briefly();
		LEVER_PROGRESS("round");
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];
	if (argc != 3)
		return 2;
	way = argv[1];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	usleep((useconds_t)(strtod(argv[2], NULL) * 1e6));
	_exit(0);
}
