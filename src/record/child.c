#include "record/child.h"

#include "record/family.h"
#include "util/nomalloc/sys.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// timeout(1) signals its command and then the group; both should count as one.
#define WITNESS_WAIT_NS (10 * NS_PER_MS)
#define GRACE_NS (5 * NS_PER_S)

void environment_init(struct strings *environment)
{
	*environment = (struct strings){ 0 };
	for (char **entry = environ; *entry; entry++)
		VECTOR_PUSH(environment, format("%s", *entry));
}

static char **find_variable(const struct strings *environment, const char *name)
{
	size_t size = strlen(name);
	for (size_t i = 0; i < environment->count; i++) {
		if (strncmp(environment->items[i], name, size) == 0 &&
		    environment->items[i][size] == '=')
			return &environment->items[i];
	}
	return NULL;
}

void environment_set(struct strings *environment, const char *name, const char *value)
{
	char **found = find_variable(environment, name), *entry = format("%s=%s", name, value);
	if (found) {
		free(*found);
		*found = entry;
	} else {
		VECTOR_PUSH(environment, entry);
	}
}

void environment_prepend(struct strings *environment, const char *name, const char *value)
{
	char **found = find_variable(environment, name);
	const char *rest = found ? *found + strlen(name) + 1 : "";
	AUTO_FREE char *joined = format("%s%s%s", value, *rest ? ":" : "", rest);
	environment_set(environment, name, joined);
}

struct error *environment_preload(struct strings *environment, const char *agent)
{
	AUTO_FREE char *path = agent_path(agent);
	if (access(path, R_OK) != 0)
		return error_failed("%s: %s; install lever again", path, strerror(errno));
	if (strpbrk(path, ":;"))
		return error_failed("%s: the loader cannot use a path with ':' or ';' in it; "
				    "install lever elsewhere",
				    path);

	if (strchr(path, ' ')) {
		// LD_PRELOAD is split at spaces, but the search path is not.
		environment_prepend(environment, "LD_PRELOAD", strrchr(path, '/') + 1);
		environment_prepend(environment, "LD_LIBRARY_PATH", dirname(path));
	} else {
		environment_prepend(environment, "LD_PRELOAD", path);
	}
	// AddressSanitizer refuses to start unless it was loaded first.
	environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	return NULL;
}

static int check_program(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : access(path, X_OK) == 0 ? 0 : errno;
}

static struct error *cannot_run(const char *command, int error, int *ret_status)
{
	*ret_status = error == ENOENT ? 127 : 126;
	if (error != ENOENT || strchr(command, '/'))
		return error_failed("%s: cannot run it: %s", command, strerror(error));
	if (check_program(command) == 0)
		return error_failed("%s: command not found; did you mean ./%s?", command, command);
	return error_failed("%s: command not found", command);
}

static int search(const char *command, char **ret)
{
	const char *folders = getenv("PATH");
	if (strchr(command, '/') || !folders) {
		*ret = format("%s", command);
		return strchr(command, '/') ? check_program(command) : 0;
	}
	int error = ENOENT;
	for (*ret = NULL; error && folders;) {
		int size = (int)strcspn(folders, ":");
		free(*ret);
		*ret = format("%.*s%s%s", size, folders, size ? "/" : "", command);
		int found = check_program(*ret);
		error = !found || found == EACCES ? found : error;
		folders = folders[size] ? folders + size + 1 : NULL;
	}
	return error;
}

struct error *child_check(const char *command, int *ret_status)
{
	AUTO_FREE char *path;
	int error = search(command, &path);
	return error ? cannot_run(command, error, ret_status) : NULL;
}

char *child_find(const char *command)
{
	char *path;
	if (search(command, &path) == 0)
		return path;
	free(path);
	return NULL;
}

/**
 * The kernel does not say whether a signal was sent to us or to our whole process group, which the
 * command is in too. So an idle process stands in the group, and is asked whether it got one.
 */
static _Noreturn void be_witness(int socket)
{
	prctl(PR_SET_NAME, "signal-witness");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fd != socket)
			close(fd);
	}
	for (int number; read(socket, &number, sizeof(number)) == sizeof(number);) {
		sigset_t set;
		sigemptyset(&set);
		sigaddset(&set, number);
		number = sigtimedwait(&set, NULL, &(struct timespec){ 0, WITNESS_WAIT_NS });
		send(socket, &number, sizeof(number), MSG_NOSIGNAL);
	}
	_exit(0);
}

static int start_witness(void)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return -1;
	// Twice, so that the command stays our only child, for those who look it up by its parent.
	pid_t between = fork();
	if (between == 0) {
		close(ends[0]);
		if (fork() == 0)
			be_witness(ends[1]);
		_exit(0);
	}
	close(ends[1]);
	if (between > 0)
		waitpid(between, NULL, 0);
	return ends[0];
}

static bool reached_group(const struct child *child, int number)
{
	struct pollfd answer = { child->witness, POLLIN, 0 };
	int got = 0;
	return send(child->witness, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
	       poll(&answer, 1, 1000) > 0 && read(child->witness, &got, sizeof(got)) > 0 &&
	       got == number;
}

void child_init(struct child *child)
{
	// Faults are our own, and job control has to stop lever too.
	static const int kept[] = { SIGSEGV, SIGBUS,  SIGILL,  SIGFPE, SIGTRAP,
				    SIGSYS,  SIGTSTP, SIGTTIN, SIGTTOU };
	*child = (struct child){ 0 };
	sigfillset(&child->relayed);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		sigdelset(&child->relayed, kept[i]);
	sigprocmask(SIG_BLOCK, &child->relayed, &child->original_mask);
	child->witness = start_witness();
}

struct error *child_start(struct child *child, char *const *argv, struct strings *environment)
{
	int report[2], error = 0;
	if (pipe2(report, O_CLOEXEC) != 0)
		return cannot_run(argv[0], errno, &child->status);
	VECTOR_RESERVE(environment, environment->count + 1);
	environment->items[environment->count] = NULL;

	// With SIGCHLD ignored, there would be no exit status to wait for.
	struct sigaction inherited;
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited);
	child->started_at = lvr_monotonic_ns();
	child->pid = fork();
	if (child->pid == 0) {
		for (int fd = STDIN_FILENO; child->streams && fd <= STDERR_FILENO; fd++)
			dup2(child->streams[fd], fd);
		sigaction(SIGCHLD, &inherited, NULL);
		sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
		execvpe(argv[0], argv, environment->items);
		error = errno;
		lvr_write(report[1], &error, sizeof(error), -1);
		_exit(127);
	}
	if (child->pid < 0)
		error = errno;
	close(report[1]);
	if (read(report[0], &error, sizeof(error)) == sizeof(error))
		waitpid(child->pid, NULL, 0);
	close(report[0]);
	return error ? cannot_run(argv[0], error, &child->status) : NULL;
}

/** Whether the command would miss this signal unless we passed it on. */
static bool is_only_ours(const struct child *child, const siginfo_t *info)
{
	if (reached_group(child, info->si_signo))
		return false;
	// Of what the kernel sends, only a hang-up is meant for whoever leads the session.
	if (info->si_code > 0)
		return info->si_signo == SIGHUP;
	return info->si_pid != child->pid && info->si_pid != getpid();
}

bool child_wait_for(struct child *child, int64_t ns)
{
	int status = 0;
	struct rusage usage = { 0 };
	int64_t start = lvr_monotonic_ns();
	while (wait4(child->pid, &status, WNOHANG, &usage) == 0) {
		siginfo_t info;
		int64_t left = LESSER(ns - (lvr_monotonic_ns() - start), 3600 * NS_PER_S);
		if (left <= 0)
			return false;
		int number = sigtimedwait(&child->relayed, &info,
					  &(struct timespec){ left / NS_PER_S, left % NS_PER_S });
		child->interrupted |= number == SIGINT || number == SIGTERM || number == SIGHUP;
		if (number > 0 && number != SIGCHLD && is_only_ours(child, &info))
			kill(child->pid, info.si_signo);
	}
	child->wall_ns = lvr_monotonic_ns() - child->started_at;
	child->cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
			(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
	child->preemptions = usage.ru_nivcsw;
	child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->status = child->signal ? 128 + child->signal : WEXITSTATUS(status);
	return true;
}

void child_wait(struct child *child)
{
	child_wait_for(child, INT64_MAX);
}

bool child_is_interrupted(const struct child *child, int64_t ns)
{
	int number = sigtimedwait(&child->relayed, NULL, &(struct timespec){ 0, ns });
	return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

void child_end(struct child *child)
{
	CLEANUP(family_deinit) struct family family = { 0 };
	family_add(&family, child->pid);
	family_signal(&family, SIGTERM);
	int64_t deadline = lvr_monotonic_ns() + GRACE_NS;
	bool ended = child_wait_for(child, GRACE_NS);
	while (family_signal(&family, 0) && lvr_monotonic_ns() < deadline)
		lvr_sleep(10 * NS_PER_MS);
	family_signal(&family, SIGKILL);
	if (!ended)
		child_wait(child);
}
