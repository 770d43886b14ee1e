/*
 * Waits of every kind. In each scene waiter() blocks until waker() ends that, and waker() first
 * makes sure that it is blocked. So who waited for whom is certain, however busy the machine is.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noinline, noclone))
#endif
#define IS(name) (strcmp(scene, name) == 0)
#define PAUSE_US 20000

static const char *scene;
static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER, stripes[64];
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t the_barrier;
static pthread_mutex_t *heap_mutex;
static sem_t the_semaphore;
static int the_futex, is_ready, ends[2];
static struct {
	volatile pid_t waiter;
	volatile int is_held;
	sem_t semaphore;
} * shared;

static void check(int holds)
{
	if (!holds)
		abort();
}

#define TEXT_SIZE 512

static void read_of_waiter(const char *name, char text[TEXT_SIZE])
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/%s", shared->waiter, name);
	FILE *file = fopen(path, "r");
	check(file && fgets(text, TEXT_SIZE, file));
	fclose(file);
}

static void await_blocked(void)
{
	while (!shared->waiter)
		usleep(100);
	// A sleep that ends within the pause was for something else, such as lever's tables.
	char before[TEXT_SIZE], after[TEXT_SIZE];
	do {
		do {
			usleep(1000);
			read_of_waiter("stat", before);
		} while (!strstr(before, ") S "));
		read_of_waiter("schedstat", before);
		usleep(PAUSE_US);
		read_of_waiter("schedstat", after);
	} while (strcmp(before, after) != 0);
}

static void await_held(void)
{
	while (!shared->is_held)
		;
	shared->waiter = gettid();
}

static NOINLINE void waiter(void)
{
	char text[8];
	if (IS("mutex") || IS("heap-mutex") || IS("rwlock"))
		await_held();
	shared->waiter = gettid();
	if (IS("mutex") || IS("heap-mutex")) {
		pthread_mutex_lock(heap_mutex);
		pthread_mutex_unlock(heap_mutex);
	} else if (IS("rwlock")) {
		pthread_rwlock_rdlock(&the_rwlock);
		pthread_rwlock_unlock(&the_rwlock);
	} else if (IS("condition")) {
		pthread_mutex_lock(&the_mutex);
		while (!is_ready)
			pthread_cond_wait(&the_condition, &the_mutex);
		pthread_mutex_unlock(&the_mutex);
	} else if (IS("semaphore") || IS("forever")) {
		sem_wait(&the_semaphore);
	} else if (IS("shared-semaphore")) {
		sem_wait(&shared->semaphore);
	} else if (IS("barrier")) {
		pthread_barrier_wait(&the_barrier);
	} else if (IS("futex")) {
		syscall(SYS_futex, &the_futex, FUTEX_WAIT_PRIVATE, 0, NULL);
	} else if (IS("poll")) {
		poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1);
	} else if (IS("epoll")) {
		int epoll = epoll_create1(0);
		struct epoll_event event = { EPOLLIN, { .u64 = 12345 } };
		epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
		check(epoll_wait(epoll, &event, 1, -1) == 1);
	} else if (IS("stdio")) {
		check(getc_unlocked(fdopen(ends[0], "r")) == '1');
	} else {
		check(read(ends[0], text, sizeof(text)) == sizeof(text));
	}
}

static NOINLINE void waker(void)
{
	if (IS("mutex") || IS("heap-mutex"))
		pthread_mutex_lock(heap_mutex); // The first use.
	if (IS("rwlock"))
		pthread_rwlock_wrlock(&the_rwlock);
	shared->is_held = 1;
	await_blocked();
	if (IS("mutex") || IS("heap-mutex")) {
		pthread_mutex_unlock(heap_mutex);
	} else if (IS("rwlock")) {
		pthread_rwlock_unlock(&the_rwlock);
	} else if (IS("condition")) {
		pthread_mutex_lock(&the_mutex);
		is_ready = 1;
		pthread_mutex_unlock(&the_mutex);
		pthread_cond_signal(&the_condition);
	} else if (IS("semaphore")) {
		sem_post(&the_semaphore);
	} else if (IS("shared-semaphore")) {
		// At another address, as it would be in an unrelated process.
		void *elsewhere = mremap(shared, 0, sizeof(*shared), MREMAP_MAYMOVE);
		sem_post(&((__typeof__(shared))elsewhere)->semaphore);
	} else if (IS("barrier")) {
		pthread_barrier_wait(&the_barrier);
	} else if (IS("futex")) {
		the_futex = 1;
		syscall(SYS_futex, &the_futex, FUTEX_WAKE_PRIVATE, 1);
	} else if (IS("stdio")) {
		FILE *file = fdopen(ends[1], "w");
		fprintf(file, "%d", 12345678);
		fclose(file);
	} else if (IS("forever")) {
		raise(SIGKILL);
	} else {
		check(write(ends[1], &(long long){ 3 }, 8) == 8);
	}
}

static void connect_ends(struct sockaddr *address, socklen_t size)
{
	int listener = socket(address->sa_family, SOCK_STREAM, 0);
	ends[1] = socket(address->sa_family, SOCK_STREAM, 0);
	check(bind(listener, address, size) == 0 && listen(listener, 1) == 0);
	getsockname(listener, address, &size);
	check(connect(ends[1], address, size) == 0);
	ends[0] = accept(listener, NULL, NULL);
}

static void set_scene(void)
{
	heap_mutex = IS("heap-mutex") ? calloc(1, sizeof(pthread_mutex_t)) : &the_mutex;
	sem_init(&the_semaphore, 0, 0);
	sem_init(&shared->semaphore, 1, 0);
	pthread_barrier_init(&the_barrier, NULL, 2);
	struct sockaddr_in loopback = { .sin_family = AF_INET,
					.sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un local = { AF_UNIX, "the.socket" };
	if (IS("socketpair"))
		socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	else if (IS("tcp"))
		connect_ends((struct sockaddr *)&loopback, sizeof(loopback));
	else if (IS("unix"))
		connect_ends((struct sockaddr *)&local, sizeof(local));
	else if (IS("eventfd"))
		ends[0] = ends[1] = eventfd(0, 0);
	else
		check(pipe(ends) == 0);
	unlink(local.sun_path);
}

static void *run(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

static NOINLINE void in_threads(void (*function)(void), int count)
{
	pthread_t threads[256];
	for (int i = 0; i < count; i++)
		check(pthread_create(&threads[i], NULL, run, (void *)function) == 0);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static NOINLINE void join_waker(void)
{
	shared->waiter = getpid();
	in_threads(await_blocked, 1);
}

static NOINLINE void reap_waker(void)
{
	pid_t child = fork();
	if (!child) {
		await_blocked();
		execlp("true", "true", NULL);
	}
	shared->waiter = getpid();
	check(waitpid(child, NULL, 0) == child);
}

static NOINLINE void use_lock(pthread_mutex_t *lock)
{
	pthread_mutex_lock(lock);
	pthread_mutex_unlock(lock);
	__asm__ volatile("");
}

static NOINLINE void hammer(void)
{
	for (int i = 0; i < 300000; i++)
		use_lock(&the_mutex);
	for (int i = 0; i < 100000; i++)
		use_lock(&stripes[i % 64]);
}

// Two callers whose frames are alike, so that only their return addresses tell the stacks apart.

static NOINLINE void left(void)
{
	use_lock(&the_mutex);
	__asm__ volatile("nop");
}

static NOINLINE void right(void)
{
	use_lock(&the_mutex);
	__asm__ volatile("nop; nop");
}

static NOINLINE void alternate(void)
{
	for (int i = 0; i < 30; i++) {
		(i % 3 ? left : right)();
		usleep(i < 20 ? 0 : 10000);
	}
}

static void in_coroutine(void)
{
	static char stack[16384];
	ucontext_t outer, inner;
	getcontext(&inner);
	inner.uc_stack = (stack_t){ stack, 0, sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, alternate, 0);
	swapcontext(&outer, &inner);
}

static long long cpu_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static NOINLINE void work_and_rest(void)
{
	for (int round = 1; round <= 10; round++) {
		while (cpu_ns() < round * 5000000LL)
			for (volatile int i = 0; i < 20000; i++)
				;
		usleep(2000);
	}
}

/** The first to get the lock sleeps with it, and all the others then take it for a moment. */
static NOINLINE void slow_holder(void)
{
	pthread_mutex_lock(&the_mutex);
	shared->is_held = 1;
	while (__atomic_load_n(&is_ready, __ATOMIC_SEQ_CST) < 4)
		usleep(1000);
	usleep(10 * PAUSE_US);
	pthread_mutex_unlock(&the_mutex);
}

static NOINLINE void queue_up(void)
{
	await_held();
	__atomic_fetch_add(&is_ready, 1, __ATOMIC_SEQ_CST);
	use_lock(&the_mutex);
}

#define FLOODS 30
#define FLOOD_BYTES (8 << 20)

static NOINLINE ssize_t first_drop(char *to)
{
	ssize_t got = read(ends[0], to, 1);
	check(got == 1);
	return got;
}

static NOINLINE void drain(void)
{
	static char water[FLOOD_BYTES];
	for (int i = 0; i < FLOODS; i++) {
		for (ssize_t got = first_drop(water); got < FLOOD_BYTES;)
			got += read(ends[0], water, (size_t)(FLOOD_BYTES - got));
	}
}

/** Each write goes on long after it has woken the reader, so a timer interrupts it. */
static NOINLINE void flood(void)
{
	static char water[FLOOD_BYTES];
	pthread_t thread;
	check(pthread_create(&thread, NULL, run, (void *)drain) == 0);
	for (int i = 0; i < FLOODS; i++)
		check(usleep(5000) == 0 && write(ends[1], water, FLOOD_BYTES) == FLOOD_BYTES);
	pthread_join(thread, NULL);
}

static void on_alarm(int number)
{
	(void)number;
	check(write(ends[1], "x", 1) == 1 && read(ends[0], &(char){ 0 }, 1) == 1);
}

static void *wait_for_good(void *unused)
{
	sem_wait(&the_semaphore);
	return unused;
}

/** Signal handlers within wrappers, cancelled waits, and a child that ran no fork handlers. */
static void be_awkward(void)
{
	signal(SIGALRM, on_alarm);
	ualarm(200, 200);
	hammer();
	ualarm(0, 0);
	pthread_t thread;
	void *result;
	pthread_create(&thread, NULL, wait_for_good, NULL);
	pthread_cancel(thread);
	check(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
	if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
		hammer();
		_exit(0);
	}
	int status;
	check(wait(&status) > 0 && status == 0);
	puts("done");
}

static int play_alone(void)
{
	pthread_t holder;
	if (IS("join")) {
		join_waker();
	} else if (IS("child")) {
		reap_waker();
	} else if (IS("busy")) {
		in_threads(hammer, 2);
	} else if (IS("busy-and-killed")) {
		hammer();
		raise(SIGKILL);
	} else if (IS("callers")) {
		alternate();
	} else if (IS("coroutine")) {
		in_coroutine();
	} else if (IS("states")) {
		in_threads(work_and_rest, 4);
	} else if (IS("convoy")) {
		pthread_create(&holder, NULL, run, (void *)slow_holder);
		in_threads(queue_up, 4);
		pthread_join(holder, NULL);
	} else if (IS("flood")) {
		flood();
	} else if (IS("awkward")) {
		be_awkward();
	} else {
		return 0;
	}
	return 1;
}

/** SCENE [forked]: with `forked`, waker() runs in a child. */
int main(int count, char **arguments)
{
	scene = arguments[1];
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	set_scene();
	if (play_alone())
		return 0;
	pthread_t thread;
	if (count == 2) {
		pthread_create(&thread, NULL, run, (void *)waker);
	} else if (!fork()) {
		waker();
		return 0;
	}
	waiter();
	return count == 2 ? pthread_join(thread, NULL) : wait(NULL) < 0;
}
