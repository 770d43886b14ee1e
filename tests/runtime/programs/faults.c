#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static pthread_barrier_t worked;

static void *work_then_hang(void *unused)
{
	LEVER_ZONE("hung");
	steps(number);
	pthread_barrier_wait(&worked);
	pause();
	return unused;
}

static void crash(void)
{
	LEVER_ZONE("doomed");
	pthread_t thread;
	pthread_barrier_init(&worked, NULL, 2);
	CHECK(pthread_create(&thread, NULL, work_then_hang, NULL) == 0);
	steps(number);
	pthread_barrier_wait(&worked);

	if (strcmp(text, "segv") == 0)
		*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
	if (strcmp(text, "kill") == 0)
		raise(SIGKILL);
	if (strcmp(text, "exit") == 0)
		exit(4);
	_exit(3);
}

/** Counts its finished zones in the file "count", until it is killed. */
static void endless(void)
{
	int fd = open("count", O_RDWR | O_CREAT | O_TRUNC, 0666);
	CHECK(ftruncate(fd, sizeof(long)) == 0);
	volatile long *count = mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(count != MAP_FAILED);
	for (; *count < 500000000; ++*count) {
		if (*count == number)
			announce("ready");
		steps(1);
	}
}

static void hang(void)
{
	LEVER_ZONE("hung");
	usleep((useconds_t)number * 1000);
	_exit(0);
}

static void own_bus_error(void)
{
	steps(1);
	int fd = open("empty", O_RDWR | O_CREAT | O_TRUNC, 0666);
	*(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0) = 1;
}

static void two_halves(void)
{
	steps(number);
	announce("ready");
	await("go");
	// Long enough for a runtime that found the disk full to try it again.
	usleep(150000);
	for (long i = 0; i < number; i++) {
		LEVER_ZONE("later");
	}
	announce("done");
}

/** As a daemon does: leave the folder, close everything, and use the numbers for its own files. */
static void close_everything(void)
{
	steps(number);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	int own = open("own", O_RDWR | O_CREAT, 0666);
	CHECK(own == 3);
	for (int fd = 4; fd < 600; fd++)
		CHECK(dup2(own, fd) == fd);
	CHECK(chdir("/") == 0);
	steps(number);
	CHECK(lever_session_end() == 0);

	struct stat status;
	for (int fd = 3; fd < 600; fd++)
		CHECK(fstat(fd, &status) == 0 && status.st_size == 0);
}

static void *zones_until_cancelled(void *unused)
{
	CHECK(pthread_cancel(pthread_self()) == 0);
	steps(number);
	LEVER_MARK("not cancelled by lever");
	pthread_testcancel();
	return unused;
}

static void cancelled(void)
{
	run_threads(1, zones_until_cancelled);
}

static void call_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin);
	((void (*)(void))dlsym(plugin, "plugin_run"))();
	CHECK(dlclose(plugin) == 0);
	CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static void unload(void)
{
	LEVER_ZONE("host");
	for (long i = 0; i < number; i++)
		call_plugin(text);
}

const struct scenario fault_scenarios[] = {
	{ "crash", crash },
	{ "endless", endless },
	{ "hang", hang },
	{ "own-bus-error", own_bus_error },
	{ "two-halves", two_halves },
	{ "close-everything", close_everything },
	{ "cancelled", cancelled },
	{ "unload", unload },
	{ 0 },
};
