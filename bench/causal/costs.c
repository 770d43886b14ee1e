/* Prints the nanoseconds that one of these takes: lock, lock-alone, progress or write. With
 * "start", it exits.
 */
#include <fcntl.h>
#include <lever/lever.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 50

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *nothing(void *argument)
{
	return argument;
}

int main(int argc, char **argv)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	if (argc != 2 || strcmp(argv[1], "start") == 0)
		return argc != 2;
	// Until there has been a second thread, glibc's locks take a short cut.
	pthread_t thread;
	if (strcmp(argv[1], "lock-alone") != 0 && pthread_create(&thread, NULL, nothing, NULL) == 0)
		pthread_join(thread, NULL);

	int sink = open("/dev/null", O_WRONLY), count = *argv[1] == 'w' ? 20000 : 200000;
	double start = now();
	for (int batch = 0; batch < BATCHES; batch++) {
		for (int i = 0; *argv[1] == 'l' && i < count; i++) {
			pthread_mutex_lock(&mutex);
			pthread_mutex_unlock(&mutex);
		}
		for (int i = 0; *argv[1] == 'p' && i < count; i++)
			LEVER_PROGRESS("visit");
		for (int i = 0; *argv[1] == 'w' && i < count; i++) {
			if (write(sink, "x", 1) != 1)
				return 1;
		}
		LEVER_PROGRESS("batch");
	}
	printf("%.2f\n", (now() - start) / BATCHES / count);
	return 0;
}
