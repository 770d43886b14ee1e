#include "util/nomalloc/proc.h"

#include "util/nomalloc/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct process_status lvr_proc_status(pid_t pid)
{
	// Not /proc/PID/stat, which qemu-user makes up.
	char path[48], text[768];
	struct process_status status = { 0 };
	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);
	char *field = lvr_read_text(path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	if (!field || strlen(field) < 4)
		return status;

	status.state = field[2];
	status.parent = (pid_t)strtol(field + 3, &field, 10);
	status.group = (pid_t)strtol(field, &field, 10);
	for (int number = 6; number <= 33; number++) {
		uint64_t value = strtoull(field, &field, 10);
		if (number == 22)
			status.start = value;
		if (number == 33)
			status.ignored_signals = (uint32_t)value;
	}
	return status;
}

struct process_identity lvr_proc_self(void)
{
	return (struct process_identity){ (uint32_t)getpid(), lvr_proc_status(getpid()).start };
}

static bool was_started_with(pid_t pid, const char *entry)
{
	char path[32], block[512];
	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;

	bool found = false;
	const char *wanted = entry; // NULL for the rest of an entry that differs.
	for (ssize_t size; !found && (size = read(fd, block, sizeof(block))) > 0;) {
		for (ssize_t i = 0; i < size && !found; i++) {
			bool same = wanted && *wanted == block[i];
			found = same && !block[i];
			wanted = !block[i] ? entry : same ? wanted + 1 : NULL;
		}
	}
	close(fd);
	return found;
}

/** Such a shell leads a process group, gives each command another, and ignores Ctrl-Z itself. */
static bool is_interactive_shell(pid_t pid, struct process_status status, pid_t childs_group)
{
	return status.group == pid && childs_group != pid &&
	       status.ignored_signals & 1u << (SIGTSTP - 1);
}

/** These set variables for all of their steps, without having them themselves. */
static bool exports_to_steps(pid_t pid)
{
	static const char *const names[] = { "make\n", "gmake\n", "ctest\n" };
	char path[32], name[20];
	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	if (!lvr_read_text(path, name, sizeof(name)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcmp(name, names[i]) == 0)
			return true;
	}
	return false;
}

struct process_identity lvr_proc_command(const char *variable)
{
	struct process_identity command = lvr_proc_self();
	const char *value = getenv(variable);
	for (pid_t pid = getppid(), group = getpgrp(); value && pid > 0;) {
		struct process_status status = lvr_proc_status(pid);
		struct process_identity ancestor = { (uint32_t)pid, status.start };
		// getenv() points into "NAME=value".
		if (!was_started_with(pid, value - strlen(variable) - 1))
			return exports_to_steps(pid) ? ancestor : command;
		if (is_interactive_shell(pid, status, group))
			break;
		command = ancestor;
		group = status.group;
		pid = status.parent;
	}
	return command;
}

bool lvr_proc_is_gone(pid_t pid, bool strict)
{
	return (kill(pid, 0) != 0 && errno == ESRCH) ||
	       (strict && lvr_proc_status(pid).state == 'Z');
}

uint32_t lvr_proc_image(void)
{
	// The stack protector comes from the same bytes, so give away little of them.
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds addresses so.
	const void *random = (const void *)getauxval(AT_RANDOM);
	return random ? (uint32_t)(lvr_hash(random, 16, 0) % 1000003) + 1 : 1;
}

uint64_t lvr_proc_boot(void)
{
	char id[64];
	bool known = lvr_read_text("/proc/sys/kernel/random/boot_id", id, sizeof(id));
	return known ? lvr_hash(id, strlen(id), 0) : 0;
}

uint32_t lvr_proc_seccomp_filters(void)
{
	char text[4096];
	if (!lvr_read_text("/proc/self/status", text, sizeof(text)))
		return 0;
	const char *line = strstr(text, "\nSeccomp_filters:");
	line = line ? line : strstr(text, "\nSeccomp:");
	return line ? (uint32_t)strtoul(strchr(line, ':') + 1, NULL, 10) : 0;
}

struct mapping lvr_proc_parse_mapping(char *line)
{
	struct mapping mapping = { .start = strtoull(line, &line, 16), .path = "" };
	mapping.end = strtoull(line + (*line == '-'), &line, 16);
	if (strlen(line) < 6)
		return mapping;
	mapping.readable = line[1] == 'r';
	mapping.executable = line[3] == 'x';
	mapping.shared = line[4] == 's';
	mapping.offset = strtoull(line + 5, &line, 16);
	line += strspn(line, " ");
	mapping.inode = strtoull(line + strcspn(line, " "), &line, 10);
	mapping.path = line + strspn(line, " ");
	return mapping;
}

bool lvr_proc_each_mapping(char *text, size_t size,
			   bool (*visit)(void *context, const struct mapping *mapping),
			   void *context)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size_t kept = 0;
	bool goes_on = true;
	for (ssize_t n; goes_on && (n = read(fd, text + kept, size - kept)) > 0;) {
		char *line = text, *end = text + kept + n;
		for (char *newline; goes_on && (newline = memchr(line, '\n', (size_t)(end - line)));
		     line = newline + 1) {
			*newline = '\0';
			struct mapping mapping = lvr_proc_parse_mapping(line);
			goes_on = visit(context, &mapping);
		}
		kept = (size_t)(end - line);
		memmove(text, line, kept);
	}
	close(fd);
	return true;
}
