#include "compile/run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// How long an interrupted build's stragglers get, before they are killed.
#define GRACE_STEPS 300
#define GRACE_STEP_NS (10 * NS_PER_MS)

static volatile sig_atomic_t interrupt, group;
static bool catching;

static void pass_on(int number)
{
	int saved = errno;
	if (group)
		kill(-group, interrupt ? SIGKILL : number == SIGPIPE ? SIGTERM : number);
	interrupt = number;
	errno = saved;
}

/** Ctrl-Z reaches only us, since the program has a process group of its own. */
static void suspend(int number)
{
	int saved = errno;
	if (group)
		kill(-group, number);
	raise(SIGSTOP);
	if (group)
		kill(-group, SIGCONT);
	errno = saved;
}

void build_interrupts_catch(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP };
	catching = true;
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction action = { .sa_handler = numbers[i] == SIGTSTP ? suspend : pass_on,
					    .sa_flags = SA_RESTART },
				 before;
		sigaction(numbers[i], &action, &before);
		if (numbers[i] == SIGHUP && before.sa_handler == SIG_IGN) // As under nohup.
			sigaction(SIGHUP, &before, NULL);
	}
}

void build_interrupts_release(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGQUIT, SIGPIPE, SIGTSTP };
	catching = false;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		signal(numbers[i], SIG_DFL);
	if (signal(SIGHUP, SIG_DFL) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);
}

int build_interrupted(void)
{
	return interrupt;
}

void build_words_add(struct strings *words, ...)
{
	va_list args;
	va_start(args, words);
	for (const char *word; (word = va_arg(args, const char *));)
		strings_add(words, "%s", word);
	va_end(args);
	VECTOR_PUSH(words, NULL);
	words->count--;
}

/** Returns 0 or an errno value. */
static int spawn(const struct build_process *process, int output, bool own_group, pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	must(!posix_spawn_file_actions_init(&actions) && !posix_spawnattr_init(&attributes));
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (process->errors == ERRORS_WITH_OUTPUT)
		posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	if (process->errors == ERRORS_DROPPED)
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (process->directory)
		posix_spawn_file_actions_addchdir_np(&actions, process->directory);
	posix_spawnattr_setflags(&attributes, own_group ? POSIX_SPAWN_SETPGROUP : 0);
	if (process->environment)
		build_words_add(process->environment, NULL);
	int error = posix_spawnp(ret, process->argv[0], &actions, &attributes, process->argv,
				 process->environment ? process->environment->items : environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void drain(int fd, struct buffer *output)
{
	const size_t step = 64 << 10;
	ssize_t got;
	do {
		must(lvr_buffer_reserve(output, output->size + step + 1));
		got = TEMP_FAILURE_RETRY(read(fd, output->data + output->size, step));
		output->size += (size_t)GREATER(got, 0);
	} while (got > 0);
	output->data[output->size] = '\0';
}

/** Nothing may still be writing to a folder that is about to be removed. */
static void await_group(pid_t leader)
{
	for (int step = 0; step < GRACE_STEPS && kill(-leader, 0) == 0; step++)
		lvr_sleep(GRACE_STEP_NS);
	kill(-leader, SIGKILL);
}

struct error *build_process_run(const struct build_process *process)
{
	const char *name = process->argv[0];
	if (interrupt && !process->tidies)
		return error_failed("interrupted");
	// Those whose errors are dropped are the preprocessors, of which several run at once.
	bool watched = catching && !process->tidies && process->errors != ERRORS_DROPPED &&
		       !process->cpu_ns;
	int ends[2] = { -1, STDERR_FILENO }, status = 0;
	pid_t pid = 0;
	if (process->output && pipe2(ends, O_CLOEXEC) != 0)
		return error_failed("%s: cannot run it: %s", name, strerror(errno));
	int error = spawn(process, ends[1], watched || process->tidies, &pid);
	if (!error && watched) {
		group = pid;
		if (interrupt)
			kill(-pid, SIGTERM);
	}
	if (process->output) {
		close(ends[1]);
		drain(ends[0], process->output);
		close(ends[0]);
	}
	if (error)
		return error_failed("%s: cannot run it: %s", name, strerror(error));
	struct rusage usage = { 0 };
	TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage));
	if (process->cpu_ns)
		*process->cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
				   (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
	if (watched && interrupt)
		await_group(pid);
	if (watched)
		group = 0;

	if (interrupt && !process->tidies)
		return error_failed("interrupted");
	if (WIFSIGNALED(status))
		return error_failed("%s was ended by signal %d", name, WTERMSIG(status));
	return status ? error_failed("%s exited with status %d", name, WEXITSTATUS(status)) : NULL;
}
