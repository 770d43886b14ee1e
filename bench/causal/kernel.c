/* Workloads that only the kernel engine can measure. */
#include "harness.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int to_kernel_side[2], to_user_side[2];
static long random_bytes;

static void give(int fd)
{
	check(write(fd, "x", 1) == 1, "write");
}

static void take(int fd)
{
	if (read(fd, &(char){ 0 }, 1) != 1)
		_exit(0);
}

static void kernel_side(void)
{
	static char bytes[1 << 20];
	for (;;) {
		take(to_kernel_side[0]);
		check(getrandom(bytes, (size_t)sped_up(random_bytes), 0) >= 0, "getrandom");
		give(to_user_side[1]);
	}
}

/** A process in getrandom() against one in its own code, which works meanwhile or afterwards. */
static void against_kernel(long bytes, long meanwhile_us, long afterwards_us)
{
	random_bytes = bytes;
	check(pipe(to_kernel_side) == 0 && pipe(to_user_side) == 0, "pipe");
	start_process(1, kernel_side);
	for (;;) {
		give(to_kernel_side[1]);
		other(meanwhile_us);
		take(to_user_side[0]);
		other(afterwards_us);
		round_done();
	}
}

static void kernel_linear(void)
{
	against_kernel(1 << 20, 0, 1000);
}

static void kernel_capped(void)
{
	against_kernel(1 << 19, 1200, 0);
}

static void kernel_flat(void)
{
	against_kernel(1 << 18, 2500, 0);
}

static int turn;

static void futex(long operation, long value)
{
#ifdef __x86_64__
	long number = SYS_futex;
	register long timeout __asm__("r10") = 0;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(&turn), "S"(operation), "d"(value), "r"(timeout)
			 : "rcx", "r11", "memory");
#else
	register long number __asm__("x8") = SYS_futex, a __asm__("x0") = (long)&turn;
	register long b __asm__("x1") = operation, c __asm__("x2") = value, d __asm__("x3") = 0;
	__asm__ volatile("svc 0" : "+r"(a) : "r"(number), "r"(b), "r"(c), "r"(d) : "memory");
#endif
}

static void hand_over(int to)
{
	__atomic_store_n(&turn, to, __ATOMIC_SEQ_CST);
	futex(FUTEX_WAKE, 1);
	while (__atomic_load_n(&turn, __ATOMIC_SEQ_CST) == to)
		futex(FUTEX_WAIT, to);
}

static void raw_pong(void)
{
	for (;;) {
		target(600);
		hand_over(0);
	}
}

static void raw_futex(void)
{
	turn = 1;
	start_thread(1, raw_pong);
	for (;;) {
		hand_over(1);
		other(400);
		round_done();
	}
}

static int open_fifo(const char *name, int flags)
{
	mkfifo(name, 0600);
	int fd = open(name, flags);
	check(fd >= 0, name);
	return fd;
}

/** These two are started apart, in one folder. */
static void server(void)
{
	int requests = open_fifo("requests", O_RDONLY), replies = open_fifo("replies", O_WRONLY);
	pin(1);
	for (;;) {
		take(requests);
		target(600);
		give(replies);
	}
}

static void client(void)
{
	int requests = open_fifo("requests", O_WRONLY), replies = open_fifo("replies", O_RDONLY);
	for (;;) {
		other(400);
		give(requests);
		take(replies);
		round_done();
	}
}

static void timer_wait(void)
{
	for (;;) {
		usleep((useconds_t)sped_up(6000)); // target: wait
		other(3000);
		round_done();
	}
}

const struct workload kernel_workloads[] = {
	{ "kernel-linear", kernel_linear }, { "kernel-capped", kernel_capped },
	{ "kernel-flat", kernel_flat },	    { "raw-futex", raw_futex },
	{ "apart-server", server },	    { "apart", client },
	{ "timer-wait", timer_wait },	    { 0 },
};
