#include "util/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct progress current;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/** Or a child could find the lock held by a thread that it does not have. */
__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(take_lock, release_lock, release_lock);
}

void progress_step(const char *verb, const char *subject, uint64_t total)
{
	const char *slash = strrchr(subject, '/');
	pthread_mutex_lock(&lock);
	snprintf(current.label, sizeof(current.label), "%s %s", verb, slash ? slash + 1 : subject);
	current.done = 0;
	current.total = total;
	pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t done)
{
	pthread_mutex_lock(&lock);
	current.done = done;
	pthread_mutex_unlock(&lock);
}

void progress_item(uint64_t item, uint64_t items)
{
	pthread_mutex_lock(&lock);
	current.item = item;
	current.items = items;
	pthread_mutex_unlock(&lock);
}

struct progress progress_get(void)
{
	pthread_mutex_lock(&lock);
	struct progress copy = current;
	pthread_mutex_unlock(&lock);
	return copy;
}
