#include "profile/outside/tasks.h"

#include "profile/outside/running.h"
#include "util/nomalloc/identity.h"
#include "util/number.h"

#include <stdio.h>
#include <unistd.h>

/** The body of PERF_RECORD_MMAP2. */
struct mapping_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	struct file_identity {
		uint8_t build_id_size, unused[3];
		char build_id[20];
	} identity; // Without PERF_RECORD_MISC_MMAP_BUILD_ID, it holds a device and an inode.
	uint32_t protection, flags;
	char path[];
};

/** Of PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
};

/** Of PERF_RECORD_COMM. */
struct name_record {
	uint32_t pid, tid;
	char name[];
};

/** A file, as it is mapped from one offset on. It is opened when a sample first falls in it. */
struct code_file {
	struct file_identity identity;
	bool has_build_id, is_program, is_opened;
	uint64_t offset;
	uint32_t module; // In the code index, or SLOT_NONE.
	uint64_t address; // Of `offset`, as linked.
	char path[];
};

void tasks_deinit(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->processes.count; i++)
		free(MAP_ROWS(&tasks->processes, struct task_process)[i].ranges.items);
	for (size_t i = 0; i < tasks->files.count; i++)
		free(tasks->files.items[i]);
	free(tasks->files.items);
	lvr_map_deinit(&tasks->threads);
	lvr_map_deinit(&tasks->processes);
	lvr_intern_deinit(&tasks->file_keys);
}

struct task_process *tasks_process(struct tasks *tasks, uint32_t pid)
{
	struct task_process *process = MAP_ADD(&tasks->processes, struct task_process, pid);
	must(process);
	return process;
}

struct task_thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct task_thread *thread = MAP_ADD(&tasks->threads, struct task_thread, tid);
	must(thread);
	if (thread->pid != pid) {
		*thread = (struct task_thread){ .tid = tid, .pid = pid };
		tasks_process(tasks, pid)->threads++;
	}
	return thread;
}

static struct code_file *file_of(struct tasks *tasks, const struct mapping_record *mapping,
				 bool has_build_id, bool is_program)
{
	size_t size = sizeof(struct code_file) + strlen(mapping->path) + 1;
	struct code_file *file = allocate(size, 1);
	file->identity = mapping->identity;
	file->has_build_id = has_build_id;
	file->is_program = is_program;
	file->offset = mapping->offset;
	memcpy(file->path, mapping->path, strlen(mapping->path));
	uint32_t number = intern_number(&tasks->file_keys, (struct str){ (char *)file, size });
	if (number == tasks->files.count)
		VECTOR_PUSH(&tasks->files, file);
	else
		free(file);
	return tasks->files.items[number];
}

/** True if it is that of a new program. */
static bool note_mapping(struct tasks *tasks, const struct mapping_record *mapping,
			 bool has_build_id)
{
	struct task_process *process = tasks_process(tasks, mapping->pid);
	struct code_file *file = NULL;
	// The kernel calls memory that is of no file "//anon".
	bool is_file = mapping->path[0] == '/' && mapping->path[1] != '/';
	bool is_program = is_file && !process->program; // An exec maps it first.
	if (is_file || strcmp(mapping->path, VDSO_PATH) == 0)
		file = file_of(tasks, mapping, has_build_id, is_program);
	if (is_program)
		process->program = file->path;
	address_space_map(&process->ranges,
			  (struct code_range){ mapping->start, mapping->start + mapping->size,
					       mapping->start, file });
	return is_program;
}

static void note_fork(struct tasks *tasks, const struct task_record *task)
{
	const struct task_thread *found =
		MAP_FIND(&tasks->threads, struct task_thread, task->parent_tid);
	struct task_thread creator = found ? *found : (struct task_thread){ 0 };
	memcpy(tasks_thread(tasks, task->pid, task->tid)->name, creator.name, sizeof(creator.name));

	struct task_process *child = tasks_process(tasks, task->pid);
	const struct task_process *parent =
		MAP_FIND(&tasks->processes, struct task_process, task->parent_pid);
	if (!parent || parent == child)
		return;
	child->program = parent->program;
	address_space_copy(&child->ranges, &parent->ranges);
}

static void note_exit(struct tasks *tasks, const struct task_record *task)
{
	tasks_thread(tasks, task->pid, task->tid);
	MAP_REMOVE(&tasks->threads, struct task_thread, task->tid);
	struct task_process *process = tasks_process(tasks, task->pid);
	if (process->threads > 1) {
		process->threads--;
		return;
	}
	free(process->ranges.items);
	MAP_REMOVE(&tasks->processes, struct task_process, task->pid);
}

static void note_name(struct tasks *tasks, const struct name_record *named, bool is_exec)
{
	struct task_thread *thread = tasks_thread(tasks, named->pid, named->tid);
	snprintf(thread->name, sizeof(thread->name), "%s", named->name);
	if (!is_exec)
		return;
	struct task_process *process = tasks_process(tasks, named->pid);
	process->program = NULL;
	process->ranges.count = 0;
	process->threads = 1;
}

static bool tell_of(struct tasks *tasks, enum task_change change, uint32_t pid, uint32_t tid,
		    struct task_event *ret)
{
	ret->change = change;
	ret->pid = pid;
	ret->tid = tid;
	if (change != TASK_EXITED) {
		ret->name = tasks_thread(tasks, pid, tid)->name;
		ret->program = tasks_process(tasks, pid)->program;
	}
	return true;
}

bool tasks_update(struct tasks *tasks, const struct perf_record *record, struct task_event *ret)
{
	const void *body = record->body;
	const struct mapping_record *mapping = body;
	const struct task_record *task = body;
	const struct name_record *named = body;
	bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		// Only now is it known what an exec has started.
		return note_mapping(tasks, mapping,
				    record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) &&
		       tell_of(tasks, TASK_EXECED, mapping->pid, mapping->tid, ret);
	case PERF_RECORD_FORK:
		note_fork(tasks, task);
		ret->creator = task->parent_tid;
		return tell_of(tasks, TASK_FORKED, task->pid, task->tid, ret);
	case PERF_RECORD_EXIT:
		note_exit(tasks, task);
		return tell_of(tasks, TASK_EXITED, task->pid, task->tid, ret);
	case PERF_RECORD_COMM:
		note_name(tasks, named, is_exec);
		return !is_exec && tell_of(tasks, TASK_RENAMED, named->pid, named->tid, ret);
	default:
		return false;
	}
}

static void open_file(struct code_index *code, struct code_file *file, uint64_t pid)
{
	bool is_vdso = file->path[0] != '/';
	// In a chroot or a container, the path may mean nothing to us.
	AUTO_FREE char *inside = format("/proc/%lu/root%s", pid, file->path);
	const char *path = !is_vdso && access(file->path, F_OK) != 0 && access(inside, F_OK) == 0 ?
				   inside :
				   file->path;
	struct str build_id = { file->identity.build_id, LESSER(file->identity.build_id_size,
								sizeof(file->identity.build_id)) };
	uint64_t key = hash_identity(file->path, strlen(file->path),
				     hash_identity(&file->identity, sizeof(file->identity), 0));
	file->is_opened = true;
	file->module = code_index_announce(code, key, path, file->has_build_id ? &build_id : NULL,
					   file->is_program);
	if (!is_vdso && !elf_address_of(path, file->offset, &file->address))
		file->address = file->offset;
}

/** A range's `origin` is where its file's `offset` is. */
static const struct code_file *opened_file(struct tasks *tasks, const struct task_process *process,
					   const struct code_range *range)
{
	struct code_file *file = range->file;
	if (!file->is_opened)
		open_file(tasks->code, file, process->pid);
	return file;
}

struct code_facts tasks_look_up(struct tasks *tasks, const struct task_process *process,
				uintptr_t address)
{
	const struct code_range *range = address_space_find(&process->ranges, address);
	if (!range)
		return (struct code_facts){ .place = code_index_look_up_jit(
						    tasks->code, (uint32_t)process->pid, address) };
	const struct code_file *file = opened_file(tasks, process, range);
	return code_index_look_up(tasks->code, file->module,
				  address - range->origin + file->address);
}

struct mapped_code tasks_mapped_code(struct tasks *tasks, const struct task_process *process,
				     size_t number)
{
	const struct code_range *range = &process->ranges.items[number];
	const struct code_file *file = opened_file(tasks, process, range);
	return (struct mapped_code){ range->start, range->end, range->origin - file->address,
				     file->module };
}

void tasks_add_code(struct tasks *tasks, uint32_t pid, const struct running_code *code)
{
	AUTO_FREE struct mapping_record *mapping =
		allocate(sizeof(*mapping) + strlen(code->path) + 1, 1);
	uint64_t identity[] = { code->file.st_dev, code->file.st_ino };
	mapping->offset = code->offset;
	memcpy(mapping->identity.build_id, identity, sizeof(identity));
	memcpy(mapping->path, code->path, strlen(code->path));
	struct code_file *file = file_of(tasks, mapping, false, code->is_program);
	struct task_process *process = tasks_process(tasks, pid);
	process->program = code->is_program ? file->path : process->program;
	address_space_map(&process->ranges,
			  (struct code_range){ code->start, code->end, code->start, file });
}
