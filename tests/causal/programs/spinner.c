/* The main thread spins on a flag while another works. */
#include <pthread.h>

static int done;

static __attribute__((noinline)) void work(void)
{
	for (volatile long i = 0; i < 100000000; i++)
		continue;
}

static void *worker(void *unused)
{
	work();
	__atomic_store_n(&done, 1, __ATOMIC_RELEASE);
	return unused;
}

static __attribute__((noinline)) void await_flag(void)
{
	while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
		continue;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, worker, NULL);
	await_flag();
	return 0;
}
