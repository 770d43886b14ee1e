/*
 * A small service that sorts, indexes and checksums batches on two threads, for `lever diff` to
 * compare with itself. Given a percentage, its "hash" zone really does that much more work.
 *
 * usage: bench_workload [PERCENT]
 */
#include <lever/lever.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 150, ITEMS = 2000, TABLE = 1 << 16, HASH_ROUNDS = 50 };

static long hash_rounds = HASH_ROUNDS;

struct batch {
	uint64_t seed, sum;
	uint32_t items[ITEMS];
	uint32_t *table;
};

static int ascending(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return (a > b) - (a < b);
}

static void generate(struct batch *batch)
{
	LEVER_FUNCTION();
	for (int i = 0; i < ITEMS; i++) {
		batch->seed = batch->seed * 6364136223846793005u + 1442695040888963407u;
		batch->items[i] = (uint32_t)(batch->seed >> 32);
	}
}

static void sort(struct batch *batch)
{
	LEVER_FUNCTION();
	qsort(batch->items, ITEMS, sizeof(*batch->items), ascending);
}

static void insert(struct batch *batch)
{
	LEVER_FUNCTION();
	{
		LEVER_ZONE("allocate");
		batch->table = calloc(TABLE, sizeof(*batch->table));
	}
	for (int i = 0; i < ITEMS && batch->table; i++)
		batch->sum += batch->table[batch->items[i] % TABLE]++;
	LEVER_ZONE("free");
	free(batch->table);
}

static void hash(struct batch *batch)
{
	LEVER_FUNCTION();
	uint64_t sum = batch->sum;
	for (long round = 0; round < hash_rounds; round++) {
		for (int i = 0; i < ITEMS; i++)
			sum = (sum ^ batch->items[i]) * 1099511628211u;
	}
	batch->sum = sum;
}

static void print(struct batch *batch)
{
	LEVER_FUNCTION();
	for (int i = 0; i < ITEMS; i += 10) {
		LEVER_ZONE("line");
		char line[32];
		batch->sum +=
			(uint64_t)snprintf(line, sizeof(line), "%u %g", batch->items[i], i / 7.0);
	}
}

static void *serve(void *batch)
{
	LEVER_FUNCTION();
	for (int i = 0; i < BATCHES; i++) {
		LEVER_ZONE("batch");
		generate(batch);
		sort(batch);
		insert(batch);
		hash(batch);
		print(batch);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static struct batch batches[2] = { { .seed = 1 }, { .seed = 2 } };
	pthread_t thread;
	if (argc > 1)
		hash_rounds = HASH_ROUNDS * (100 + strtol(argv[1], NULL, 10)) / 100;

	LEVER_FUNCTION();
	if (pthread_create(&thread, NULL, serve, &batches[0]) != 0)
		return 1;
	serve(&batches[1]);
	pthread_join(thread, NULL);
	printf("%llx\n", (unsigned long long)(batches[0].sum ^ batches[1].sum));
	return 0;
}
