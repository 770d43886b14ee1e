/*
 * interleave stop|kill|pairs [EARLIER]
 *
 * Runs three programs that record to $LEVER_OUTPUT, one system call at a time, in every order of
 * one family, and checks after each that the trace has all their zones. Only one program runs at
 * once, and one that sleeps, as it does for a lock, gives way. So an order can be repeated exactly.
 *
 *   stop   The first is stopped before each of its system calls in turn, while the others run.
 *   kill   It is killed there instead. Only its own zones may be missing.
 *   pairs  The first two are stopped, at every pair of calls that use a lock or a file's name.
 *
 * EARLIER is another command's output, which is put in place first, and must end up as the .old.
 */
#include "format/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAMS 3
#define TO_THE_END INT_MAX
#define EARLIER_ZONES 1000

struct program {
	pid_t pid; // 0 once it has ended.
	int calls; // Of those that count.
};

static const char *output;
static bool json, all_calls;
static char order[64];

static void check(bool holds, const char *what, long value)
{
	if (holds)
		return;
	printf("%s: %s: %ld\n", order, what, value);
	exit(1);
}

/** Have the kernel stop this process before it sleeps, so that it can otherwise run at full speed.
 */
static void stop_at_sleeps(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_nanosleep, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
	};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ ARRAY_SIZE(rules), rules }) != 0)
		_exit(126);
}

static struct program start(const char *zones)
{
	pid_t pid = fork();
	if (pid == 0) {
		stop_at_sleeps();
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execlp("scenario", "scenario", "steps", zones, NULL);
		_exit(127);
	}
	int status = 0;
	waitpid(pid, &status, 0);
	check(WIFSTOPPED(status), "cannot trace", status);
	ptrace(PTRACE_SETOPTIONS, pid, 0,
	       PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL);
	return (struct program){ .pid = pid };
}

static bool counts(const struct __ptrace_syscall_info *call)
{
	const uint64_t *args = (const uint64_t *)call->entry.args;
	switch (call->entry.nr) {
	case SYS_fcntl:
		return all_calls || args[1] == F_OFD_SETLK || args[1] == F_OFD_GETLK;
	case SYS_openat:
		return all_calls || (args[2] & O_ACCMODE) != O_RDONLY;
#ifdef SYS_rename
	case SYS_rename:
	case SYS_unlink:
#endif
	case SYS_renameat:
	case SYS_renameat2:
	case SYS_unlinkat:
		return true;
	default:
		return all_calls;
	}
}

/** Run it until it is about to make call number `limit`, or to sleep. False if it ended first. */
static bool run(struct program *program, int limit)
{
	while (program->pid && program->calls < limit) {
		int status = 0;
		ptrace(limit == TO_THE_END ? PTRACE_CONT : PTRACE_SYSCALL, program->pid, 0, 0);
		waitpid(program->pid, &status, 0);
		if (!WIFSTOPPED(status)) {
			check(status == 0, "a program failed", status);
			program->pid = 0;
			break;
		}
		if (status >> 16 == PTRACE_EVENT_SECCOMP)
			break;
		check(WSTOPSIG(status) == (SIGTRAP | 0x80), "signal", WSTOPSIG(status));
		struct __ptrace_syscall_info call;
		ptrace(PTRACE_GET_SYSCALL_INFO, program->pid, sizeof(call), &call);
		program->calls += call.op == PTRACE_SYSCALL_INFO_ENTRY && counts(&call);
	}
	return program->pid;
}

static long zones_in(const char *path)
{
	FILE *file = fopen(path, "r");
	check(file, "a trace is missing", 0);
	long zones = 0;
	if (json) {
		char line[1024] = "";
		while (fgets(line, sizeof(line), file))
			zones += strstr(line, "\"ph\":\"X\"") != NULL;
		check(strcmp(line, "]}\n") == 0, "the JSON is cut off", zones);
	} else {
		struct catalog catalog;
		struct reader reader;
		lvr_catalog_init(&catalog);
		int error = lvr_reader_open(&reader, fileno(file), &catalog, NULL, false);
		check(!error, "cannot read the trace", error);
		zones = (long)reader.zones;
		lvr_reader_deinit(&reader);
		lvr_catalog_deinit(&catalog);
	}
	fclose(file);
	return zones;
}

/** Empty the current folder, and return how many files it held. */
static long clear(void)
{
	long files = 0;
	DIR *folder = opendir(".");
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		files += unlink(entry->d_name) == 0;
	if (folder)
		closedir(folder);
	return files;
}

/** Try one order. Returns how many of the first two programs were stopped before their end. */
static int try(int first, int second, bool kills, const char *earlier)
{
	snprintf(order, sizeof(order), "stopped at %d and %d", first, second);
	check(!earlier || link(earlier, output) == 0, "cannot put the earlier trace in place", 0);
	struct program programs[PROGRAMS] = { start("1"), start("10"), start("100") };
	int stopped = run(&programs[0], first);
	if (kills && stopped) {
		kill(programs[0].pid, SIGKILL);
		waitpid(programs[0].pid, NULL, 0);
		programs[0].pid = 0;
	}
	// One that sleeps has gone as far as it can, so later stops would give the same order.
	if (run(&programs[1], second) && programs[1].calls == second)
		stopped *= 2;
	for (bool any = true; any;) {
		any = run(&programs[2], TO_THE_END);
		any |= run(&programs[0], TO_THE_END);
		any |= run(&programs[1], TO_THE_END);
	}

	char old[PATH_MAX];
	snprintf(old, sizeof(old), "%s.old", output);
	long zones = zones_in(output);
	check(zones == 111 || (kills && zones == 110), "wrong count of zones", zones);
	// A creator that is killed before it has moved the earlier JSON leaves that to be replaced.
	if (earlier && !(kills && json))
		check(zones_in(old) == EARLIER_ZONES, "the earlier trace is lost", 0);
	long files = clear();
	check(kills || files == 1 + json + !!earlier, "wrong count of files", files);
	return stopped;
}

int main(int argc, char **argv)
{
	output = getenv("LEVER_OUTPUT");
	if (argc < 2 || !output)
		return 2;
	const char *earlier = argv[2];
	bool kills = strcmp(argv[1], "kill") == 0;
	json = strstr(output, ".json");
	all_calls = strcmp(argv[1], "pairs") != 0;

	// Taking turns is much faster on one core.
	cpu_set_t core;
	CPU_ZERO(&core);
	CPU_SET(GREATER(sched_getcpu(), 0), &core);
	sched_setaffinity(0, sizeof(core), &core);

	int orders = 0;
	for (int first = 1, stopped = 1; stopped; first++) {
		int second = all_calls ? TO_THE_END : 1;
		do {
			stopped = try(first, second, kills, earlier);
			orders++;
		} while (stopped == 2 && ++second);
	}
	printf("nothing lost in %d orders\n", orders);
	return 0;
}
