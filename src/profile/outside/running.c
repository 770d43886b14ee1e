#include "profile/outside/running.h"

#include "util/nomalloc/proc.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_same_file(const char *path, const struct stat *file)
{
	struct stat other;
	return stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/** Fill in `file`, and return a path to be freed; or NULL. */
static char *reach_file(pid_t pid, const struct mapping *mapping, const char *program,
			struct stat *file)
{
	char *inside = NULL;
	if (!str_ends_with(str_from(mapping->path), STR(" (deleted)")))
		inside = format("/proc/%d/root%s", pid, mapping->path);
	else if (stat(program, file) == 0 && file->st_ino == mapping->inode)
		inside = format("%s", program);
	else
		inside = format("/proc/%d/map_files/%lx-%lx", pid, mapping->start, mapping->end);

	bool exists = *mapping->path == '/' && stat(inside, file) == 0 && S_ISREG(file->st_mode);
	// In a container, its own path means another file, or none, to us.
	if (exists && !is_same_file(mapping->path, file))
		return inside;
	free(inside);
	return exists ? format("%s", mapping->path) : NULL;
}

bool running_list_code(pid_t pid, void (*take)(void *context, const struct running_code *code),
		       void *context)
{
	AUTO_FREE char *name = format("/proc/%d/maps", pid);
	AUTO_FREE char *program = format("/proc/%d/exe", pid);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	FILE *maps = fopen(name, "re");
	if (!maps)
		return false;
	while (getline(&line, &capacity, maps) > 0) {
		line[strcspn(line, "\n")] = '\0';
		struct mapping mapping = lvr_proc_parse_mapping(line);
		struct running_code code = { mapping.start, mapping.end, mapping.offset, VDSO_PATH,
					     .is_program = false };
		if (!mapping.executable)
			continue;
		AUTO_FREE char *path = reach_file(pid, &mapping, program, &code.file);
		code.path = path ? path : code.path;
		code.is_program = path && is_same_file(program, &code.file);
		if (!path)
			code.file = (struct stat){ 0 };
		if (path || strcmp(mapping.path, VDSO_PATH) == 0)
			take(context, &code);
	}
	fclose(maps);
	return true;
}

struct adding {
	struct tasks *tasks;
	uint32_t pid;
};

static void add_code(void *context, const struct running_code *code)
{
	const struct adding *adding = context;
	tasks_add_code(adding->tasks, adding->pid, code);
}

struct tids running_list_threads(pid_t pid)
{
	struct tids tids = { 0 };
	AUTO_FREE char *folder = format("/proc/%d/task", pid);
	DIR *threads = opendir(folder);
	for (const struct dirent *entry; threads && (entry = readdir(threads));) {
		if (*entry->d_name != '.')
			VECTOR_PUSH(&tids, (uint32_t)strtoul(entry->d_name, NULL, 10));
	}
	if (threads)
		closedir(threads);
	return tids;
}

struct task_thread *running_add_thread(struct tasks *tasks, pid_t pid, uint32_t tid)
{
	AUTO_FREE char *path = format("/proc/%d/task/%u/comm", pid, tid);
	struct task_thread *thread = tasks_thread(tasks, (uint32_t)pid, tid);
	lvr_read_text(path, thread->name, sizeof(thread->name));
	thread->name[strcspn(thread->name, "\n")] = '\0';
	return thread;
}

struct error *running_add_code(struct tasks *tasks, pid_t pid)
{
	if (!running_list_code(pid, add_code, &(struct adding){ tasks, (uint32_t)pid }))
		return error_failed(
			lvr_proc_is_gone(pid, true) ?
				"--pid %d: it has ended" :
				"--pid %d: it is another user's, or does not let itself be looked at; run lever with sudo",
			pid);
	if (!tasks_process(tasks, (uint32_t)pid)->ranges.count)
		return error_failed(
			"--pid %d: it has no code to profile; it is a thread of the kernel, or its first thread has ended",
			pid);
	return NULL;
}

size_t running_read_stack(struct perf_sample *sample, size_t room)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec here = { sample->stack, room }, there = { (void *)sample->frame.sp, room };
	ssize_t got = process_vm_readv((pid_t)sample->tid, &here, 1, &there, 1, 0);
	return got > 0 ? (size_t)got : 0;
}
