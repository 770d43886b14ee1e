/* Waits of every kind that the kernel sees, each in a function of its own, for kernel.t. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Its caller keeps a frame, and it keeps its name.
#define NAMED __attribute__((noinline, used)) static
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
#define PAGE 4096
#define DEPTH 5000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int ends[2], is_ready;
static _Atomic pid_t idler;
static volatile uint64_t sink;

static void fail(const char *what)
{
	fprintf(stderr, "%s: %s\n", what, strerror(errno));
	exit(1);
}

/** Until a thread is blocked, so that the order holds on a loaded machine. */
static void await_sleep(pid_t pid)
{
	char path[64], text[512] = "";
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);
	for (int seen = 0; seen < 2;
	     seen = strstr(text, ") S ") || strstr(text, ") D ") ? seen + 1 : 0) {
		usleep(2000);
		int fd = open(path, O_RDONLY);
		CHECK(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

static pthread_t start(void *(*work)(void *))
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
	return thread;
}

NAMED void spin(int ms)
{
	struct timespec start, now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 100000; i++)
			sink += i;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
		 ms * 1000L);
}

NAMED void *hold(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&barrier);
	await_sleep(getpid());
	CHECK(pthread_mutex_unlock(&lock) == 0);
	return unused;
}

NAMED void take_lock(void)
{
	CHECK(pthread_mutex_lock(&lock) == 0);
	pthread_mutex_unlock(&lock);
}

NAMED void *announce(void *unused)
{
	await_sleep(getpid());
	pthread_mutex_lock(&lock);
	is_ready = 1;
	pthread_mutex_unlock(&lock);
	CHECK(pthread_cond_signal(&changed) == 0);
	return unused;
}

NAMED void await_news(void)
{
	pthread_mutex_lock(&lock);
	while (!is_ready)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

NAMED void *end_late(void *unused)
{
	await_sleep(getpid());
	return unused;
}

NAMED void join_thread(void)
{
	CHECK(pthread_join(start(end_late), NULL) == 0);
}

/** In a child: eight bytes once the parent waits, and then its end once that waits again. */
NAMED void feed(int fd)
{
	uint64_t three = 3;
	await_sleep(getppid());
	CHECK(write(fd, &three, sizeof(three)) == sizeof(three));
	await_sleep(getppid());
	_exit(0);
}

NAMED void reap(void)
{
	CHECK(wait(NULL) > 0);
}

static void receive(void (*take)(int fd))
{
	if (fork() == 0)
		feed(ends[1]);
	take(ends[0]);
	reap();
}

#define READER(name)                                        \
	NAMED void name(int fd)                             \
	{                                                   \
		char bytes[100];                            \
		CHECK(read(fd, bytes, sizeof(bytes)) == 8); \
	}

READER(read_pipe)
READER(read_unix)
READER(read_tcp)
READER(read_eventfd)
READER(read_ready)

NAMED void by_poll(int fd)
{
	struct pollfd watched[] = { { -1, POLLIN, 0 }, { fd, POLLIN, 0 } };
	CHECK(poll(watched, 2, 60000) == 1);
	read_ready(fd);
}

NAMED void by_select(int fd)
{
	fd_set set;
	FD_ZERO(&set);
	FD_SET(fd, &set);
	CHECK(select(fd + 1, &set, NULL, NULL, &(struct timeval){ 60, 0 }) == 1);
	read_ready(fd);
}

NAMED void by_epoll(int fd)
{
	int set = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };
	epoll_ctl(set, EPOLL_CTL_ADD, fd, &event);
	CHECK(epoll_wait(set, &event, 1, 60000) == 1);
	read_ready(fd);
}

NAMED void connect_ends(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
	getsockname(listener, (struct sockaddr *)&address, &size);
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(connect(ends[1], (struct sockaddr *)&address, size) == 0);
	CHECK((ends[0] = accept(listener, NULL, NULL)) >= 0);
}

NAMED void *wake_futex(void *word)
{
	await_sleep(getppid());
	CHECK(syscall(SYS_futex, word, FUTEX_WAKE, 1) == 1);
	return NULL;
}

/** The two processes have the word at different addresses. */
NAMED void shared_futex(void)
{
	int fd = memfd_create("word", 0);
	CHECK(ftruncate(fd, PAGE) == 0);
	void *here = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0),
	     *there = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	if (fork() == 0)
		_exit(wake_futex(there) != NULL);
	CHECK(syscall(SYS_futex, here, FUTEX_WAIT, 0, NULL) == 0);
	wait(NULL);
}

NAMED void *unlock_file(void *unused)
{
	await_sleep(getpid());
	CHECK(flock(ends[1], LOCK_UN) == 0);
	return unused;
}

NAMED void lock_file(void)
{
	for (int i = 0; i < 2; i++)
		ends[i] = open("ledger.lock", O_CREAT | O_RDWR, 0600);
	flock(ends[1], LOCK_EX);
	pthread_detach(start(unlock_file));
	CHECK(flock(ends[0], LOCK_EX) == 0);
}

static char *missing;

NAMED void *supply_page(void *unused)
{
	await_sleep(getpid());
	CHECK(ioctl(ends[0], UFFDIO_ZEROPAGE,
		    &(struct uffdio_zeropage){ .range = { (uintptr_t)missing, PAGE } }) == 0);
	return unused;
}

/** A fault that blocks, whatever the disk. */
NAMED void touch_page(void)
{
	missing = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ends[0] = (int)syscall(SYS_userfaultfd, 0);
	CHECK(ioctl(ends[0], UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) == 0);
	CHECK(ioctl(ends[0], UFFDIO_REGISTER,
		    &(struct uffdio_register){
			    { (uintptr_t)missing, PAGE }, UFFDIO_REGISTER_MODE_MISSING, 0 }) == 0);
	pthread_detach(start(supply_page));
	sink += *(volatile char *)missing;
}

NAMED void nap(void)
{
	CHECK(usleep(1000) == 0);
}

// The two callers' frames are of one size, so only a return address tells their stacks apart.
NAMED void nap_left(void)
{
	nap();
	sink += 1;
}

NAMED void nap_right(void)
{
	nap();
	sink += 2;
}

NAMED void *idle(void *unused)
{
	char byte;
	idler = gettid();
	CHECK(read(ends[0], &byte, 1) == 1);
	return unused;
}

static void meet(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_t thread = start(hold);
	pthread_barrier_wait(&barrier);
	take_lock();
	pthread_join(thread, NULL);
	thread = start(announce);
	await_news();
	pthread_join(thread, NULL);
	join_thread();
	shared_futex();

	void (*const on_pipes[])(int) = { read_pipe, by_poll, by_select, by_epoll };
	for (size_t i = 0; i < 4; i++) {
		CHECK(pipe(ends) == 0);
		receive(on_pipes[i]);
	}
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	receive(read_unix);
	connect_ends();
	receive(read_tcp);
	ends[0] = ends[1] = eventfd(0, 0);
	receive(read_eventfd);
	lock_file();
	touch_page();

	CHECK(pipe(ends) == 0);
	start(idle);
	for (int i = 0; i < 30; i++) {
		nap_left();
		nap_right();
		nap_right();
	}
}

NAMED void fault_in(void)
{
	for (int round = 0; round < 8; round++) {
		size_t size = 16 << 20;
		char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		madvise(memory, size, MADV_NOHUGEPAGE);
		for (size_t at = 0; at < size; at += PAGE)
			memory[at] = 1;
		munmap(memory, size);
	}
}

NAMED void descend(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		descend(depth - 1);
	else
		spin(150);
	sink++;
}

NAMED void *work(void *unused)
{
	spin(5);
	sink++;
	return unused;
}

/** Until it is killed: one thread never wakes, and the other keeps making new ones. */
static void serve(void)
{
	CHECK(pipe(ends) == 0);
	alarm(60); // In case the test is cut short.
	pthread_setname_np(start(idle), "idler");
	while (!idler)
		usleep(1000);
	await_sleep(idler);
	close(creat("ready", 0600));
	for (;;) {
		pthread_join(start(work), NULL);
		nap();
	}
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	if (strcmp(what, "meet") == 0) {
		meet();
	} else if (strcmp(what, "work") == 0) {
		fault_in();
		descend(DEPTH);
	} else {
		serve();
	}
	return 0;
}
