#include "compile/run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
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

/** In the child. Returns only if the program could not be run. */
static void become(const struct build_process *process, int output, bool own_group)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	int errors = process->errors == ERRORS_WITH_OUTPUT ? output :
		     process->errors == ERRORS_DROPPED	   ? nothing :
							     STDERR_FILENO;
	if (nothing < 0 || (own_group && setpgid(0, 0) != 0) ||
	    (process->directory && chdir(process->directory) != 0))
		return;
	dup2(nothing, STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvpe(process->argv[0], process->argv,
		process->environment ? process->environment->items : environ);
}

/** Returns 0 or an errno value. Before glibc 2.29, posix_spawn() cannot change the folder. */
static int spawn(const struct build_process *process, int output, bool own_group, pid_t *ret)
{
	int failure[2], error = 0;
	if (process->environment)
		build_words_add(process->environment, NULL);
	if (pipe2(failure, O_CLOEXEC) != 0)
		return errno;
	*ret = fork();
	if (*ret == 0) {
		become(process, output, own_group);
		error = errno;
		_exit(write(failure[1], &error, sizeof(error)) < 0 ? 126 : 127);
	}
	error = *ret < 0 ? errno : 0;
	close(failure[1]);
	if (TEMP_FAILURE_RETRY(read(failure[0], &error, sizeof(error))) > 0)
		TEMP_FAILURE_RETRY(waitpid(*ret, NULL, 0));
	close(failure[0]);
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
