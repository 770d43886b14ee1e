/*
 * A program with no trace of lever in it, for `lever profile`. Three workers answer queries from a
 * shared cache. One query in fifty misses, and is fetched from a slow store with the lock held.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORKERS 3
#define SLOTS 64
#define MISS_EVERY 50
#define STORE_LATENCY_US 4000
#define DIGEST_ROUNDS 40000

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t cache[SLOTS];
static long queries = 3000;

static uint64_t fetch_from_store(long query)
{
	usleep(STORE_LATENCY_US);
	return (uint64_t)query;
}

static uint64_t look_up(long query)
{
	pthread_mutex_lock(&cache_lock);
	if (query % MISS_EVERY == 0)
		cache[query % SLOTS] = fetch_from_store(query);
	uint64_t value = cache[query % SLOTS];
	pthread_mutex_unlock(&cache_lock);
	return value;
}

static uint64_t digest(uint64_t value)
{
	for (int round = 0; round < DIGEST_ROUNDS; round++) {
		value *= 0x9e3779b97f4a7c15ull;
		value ^= value >> 29;
	}
	return value;
}

static void *serve(void *sum)
{
	for (long query = 0; query < queries; query++)
		*(uint64_t *)sum += digest(look_up(query) + 1);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t workers[WORKERS];
	uint64_t sums[WORKERS] = { 0 };
	if (argc > 1)
		queries = strtol(argv[1], NULL, 10);
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, serve, &sums[i]);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	printf("answered %ld queries\n", WORKERS * queries);
	return 0;
}
