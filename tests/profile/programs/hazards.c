/*
 * Does things that a sampler within the process could spoil, each named by an argument, and prints
 * what it sees. The output has to be the same with and without lever.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define CANARY 0xa7
#define CANARY_BYTES 32768
#define TICK_SIGNAL 33 // The agent's.

/** About 0.1 s, with no system call and next to no stack. */
__attribute__((noinline)) static void spin(void)
{
	uint64_t x = 1;
	for (long i = 0; i < 80000000; i++) {
		x = x * 6364136223846793005u + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

/** A stack with data of the program's just below it. */
static unsigned char *guarded_stack(size_t size)
{
	unsigned char *memory = malloc(CANARY_BYTES + size);
	return (unsigned char *)memset(memory, CANARY, CANARY_BYTES + size) + CANARY_BYTES;
}

static void check_below(const unsigned char *stack)
{
	size_t changed = 0;
	for (size_t i = 1; i <= CANARY_BYTES; i++)
		changed += stack[-i] != CANARY;
	printf("%zu bytes changed below the stack\n", changed);
}

static void *coroutine(void *unused)
{
	ucontext_t home, away;
	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = guarded_stack(1024), .ss_size = 1024 };
	away.uc_link = &home;
	makecontext(&away, spin, 0);
	swapcontext(&home, &away);
	check_below(away.uc_stack.ss_sp);
	return unused;
}

static void in_thread(void *(*routine)(void *), size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	if (pthread_create(&thread, &attributes, routine, NULL) == 0)
		pthread_join(thread, NULL);
}

static void *fill_stack(void *unused)
{
	volatile char used[10 << 10];
	for (size_t i = 0; i < sizeof(used); i++)
		used[i] = 1;
	spin();
	return unused;
}

static void *work(void *unused)
{
	spin();
	free(strdup("heap"));
	return unused;
}

static void show_signal_stack(const char *when, const void *own)
{
	stack_t by_libc, by_number;
	sigaltstack(NULL, &by_libc);
	syscall(SYS_sigaltstack, NULL, &by_number);
	printf("%s: %s, flags %d, size %zu%s\n", when,
	       !by_libc.ss_sp	    ? "none" :
	       by_libc.ss_sp == own ? "own" :
				      "another",
	       by_libc.ss_flags, by_libc.ss_size,
	       by_libc.ss_sp == by_number.ss_sp ? "" : ", but not by syscall()");
}

static unsigned char *signal_stack;
static size_t signal_stack_size;
static volatile int handled_on_own_stack;

/** It leaves less of its stack free than a second signal would take. */
static void handle_deeply(int number)
{
	size_t room = (size_t)((unsigned char *)__builtin_frame_address(0) - signal_stack);
	handled_on_own_stack = room < signal_stack_size;
	volatile char used[handled_on_own_stack ? room - 512 : 1];
	used[0] = (char)number;
	spin();
	used[0] = used[0];
}

static void *signal_stacks(void *unused)
{
	show_signal_stack("at first", NULL);
	signal_stack_size = getauxval(AT_MINSIGSTKSZ) + 8192;
	signal_stack = guarded_stack(signal_stack_size);
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = signal_stack_size }, NULL);
	struct sigaction action = { .sa_handler = handle_deeply, .sa_flags = SA_ONSTACK }, seen;
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR1, NULL, &seen);
	printf("same mask: %d\n", memcmp(&seen.sa_mask, &action.sa_mask, sizeof(uint64_t)) == 0);
	raise(SIGUSR1);
	printf("handled on its own stack: %d\n", handled_on_own_stack);
	show_signal_stack("once set", signal_stack);
	check_below(signal_stack);

	// Where the kernel takes one so small, it is still too small for a signal.
	unsigned char *tiny = guarded_stack(2048);
	sigaltstack(&(stack_t){ .ss_sp = tiny, .ss_size = 2048 }, NULL);
	spin();
	check_below(tiny);
	show_signal_stack("tiny", tiny);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	show_signal_stack("disabled", NULL);
	return coroutine(unused);
}

static jmp_buf way_out;
static pthread_barrier_t jumped;

static void jump_out(int number)
{
	longjmp(way_out, number);
}

/** glibc has every thread take part, by the signal that ticks use. */
static void *set_group(void *unused)
{
	pthread_barrier_wait(&jumped);
	printf("setgid: %d\n", setgid(getgid()));
	return unused;
}

/** longjmp() leaves the handler's signal mask in force. */
static void leave_handler(void)
{
	pthread_t thread;
	pthread_barrier_init(&jumped, NULL, 2);
	pthread_create(&thread, NULL, set_group, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_out, .sa_flags = SA_ONSTACK },
		  NULL);
	if (!setjmp(way_out))
		raise(SIGUSR1);
	spin();
	alarm(10); // Ends a hang.
	pthread_barrier_wait(&jumped);
	pthread_join(thread, NULL);
}

/** As a daemon may on SIGHUP. The new program inherits the handler's signal mask. */
static void start_again(int number)
{
	(void)number;
	execl("/proc/self/exe", "hazards", "spin", NULL);
}

/** As Go's runtime does, for every signal that has a handler. */
static void signal_flags(void)
{
	struct {
		unsigned long handler, flags, restorer, mask;
	} action;
	for (int round = 0; round < 3; round++) {
		syscall(SYS_rt_sigaction, 33, NULL, &action, 8);
		printf("handler: %d, flags: %#lx\n", action.handler != 0, action.flags);
		action.flags |= SA_ONSTACK;
		syscall(SYS_rt_sigaction, 33, &action, NULL, 8);
		if (round)
			in_thread(work, 1 << 20);
	}
}

#ifdef WITHOUT_LIBC
static long own_syscall(long number, long first, long second, const void *third)
{
#ifdef __x86_64__
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
	register long x1 __asm__("x1") = second, x2 __asm__("x2") = (long)third;
	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#endif
}
#define SET_FILTER(filter) own_syscall(WITHOUT_LIBC, filter)
#else
#define SET_FILTER(filter) \
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, filter)
#endif

/** The kernel refuses each of these. */
static void bad_filters(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *edge = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	edge += page;
	mprotect(edge, page, PROT_NONE);
	const void *filters[] = { edge, edge - 8, &(struct sock_fprog){ 1, (void *)edge },
				  &(struct sock_fprog){ 2, (void *)(edge - 8) } };
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
		puts(SET_FILTER(filters[i]) ? strerror(errno) : "taken");
		puts(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filters[i]) ? strerror(errno) :
									      "taken");
	}
}

/** Give `action` to the listed calls, and `others` to the rest, in every thread. */
static void install_filter(const int *calls, unsigned count, unsigned action, unsigned others)
{
	struct sock_filter steps[16] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
						  offsetof(struct seccomp_data, nr)) };
	for (unsigned i = 0; i < count; i++)
		steps[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i],
							    count - i, 0);
	steps[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
	steps[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	struct sock_fprog filter = { (unsigned short)(count + 3), steps };
	if (SET_FILTER(&filter) != 0)
		printf("no filter: %s\n", strerror(errno));
}

static void deny(int one, int other)
{
	install_filter((int[]){ one, other }, 2, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
}

static int has_started;

static void *spin_for_ever(void *unused)
{
	for (;; spin())
		__atomic_store_n(&has_started, 1, __ATOMIC_RELEASE);
	return unused;
}

/**
 * Stands for a thread that lost its core just as a tick was sent. A vfork() holds it up for longer,
 * and the child sends the signal.
 */
static void *spin_after_late_tick(void *unused)
{
	long process = getpid(), thread = syscall(SYS_gettid);
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	if (vfork() == 0) {
		syscall(SYS_rt_tgsigqueueinfo, process, thread, TICK_SIGNAL,
			&(siginfo_t){ .si_signo = TICK_SIGNAL, .si_code = SI_QUEUE });
		__atomic_store_n(&has_started, 1, __ATOMIC_RELEASE);
		spin();
		spin();
		_exit(0);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	return spin_for_ever(unused);
}

/** Nothing is left to it but to write and to exit, while a second thread is busy. */
static void sandbox(void *(*second)(void *))
{
	pthread_t thread;
	pthread_create(&thread, NULL, second, NULL);
	while (!__atomic_load_n(&has_started, __ATOMIC_ACQUIRE))
		spin();
	install_filter((int[]){ SYS_write, SYS_exit_group }, 2, SECCOMP_RET_ALLOW,
		       SECCOMP_RET_KILL_PROCESS);
	spin();
}

int main(int count, char **arguments)
{
	const char *hazard = count > 1 ? arguments[1] : "";
	setvbuf(stdout, NULL, _IONBF, 0);
	if (strcmp(hazard, "coroutine") == 0) {
		coroutine(NULL);
		in_thread(coroutine, 1 << 20);
	} else if (strcmp(hazard, "small-thread") == 0) {
		size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
		in_thread(fill_stack, least > 16384 ? least : 16384);
	} else if (strcmp(hazard, "signal-stack") == 0) {
		in_thread(signal_stacks, 1 << 20);
	} else if (strcmp(hazard, "signal-flags") == 0) {
		signal_flags();
	} else if (strcmp(hazard, "leave-handler") == 0) {
		leave_handler();
	} else if (strcmp(hazard, "exec-in-handler") == 0) {
		struct sigaction action = { .sa_handler = start_again, .sa_flags = SA_ONSTACK };
		sigaction(SIGHUP, &action, NULL);
		raise(SIGHUP);
	} else if (strcmp(hazard, "spin") == 0) {
		spin();
	} else if (strcmp(hazard, "deny-perf") == 0) {
		deny(SYS_perf_event_open, SYS_process_vm_readv);
		coroutine(NULL);
	} else if (strcmp(hazard, "deny-timers-and-exec") == 0) {
		spin();
		deny(SYS_timer_create, SYS_sigaltstack);
		execl(arguments[0], arguments[0], "threads", NULL);
	} else if (strcmp(hazard, "sandbox") == 0) {
		sandbox(spin_for_ever);
	} else if (strcmp(hazard, "late-tick") == 0) {
		sandbox(spin_after_late_tick);
		spin();
		spin();
	} else if (strcmp(hazard, "bad-filters") == 0) {
		bad_filters();
	} else if (strcmp(hazard, "strict") == 0) {
		spin();
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
		spin();
		puts("done");
		syscall(SYS_exit, 0);
	} else if (strcmp(hazard, "threads") == 0) {
		pthread_t thread;
		pthread_create(&thread, NULL, work, NULL);
		work(NULL);
		pthread_join(thread, NULL);
	} else {
		return 2;
	}
	puts("done");
	return 0;
}
