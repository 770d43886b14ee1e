#include "profile/activity_log.h"

#include "profile/code_gaps.h"
#include "runtime/shm/spinning.h"
#include "runtime/shm/stack_fold.h"
#include "trace/activity/stack.h"
#include "util/path.h"

#define THREAD_NAME_SIZE 16

struct logged_process {
	uint64_t pid;
	uint32_t number, program; // The writer's, and a string of its.
};

struct logged_thread {
	uint64_t ids;
	uint32_t process, track;
	char name[THREAD_NAME_SIZE];
};

static uint32_t add_placeholder(struct activity_writer *writer, const char *name)
{
	return activity_writer_function(
		writer, (struct site){ .name = activity_writer_string(writer, name) });
}

void activity_log_init(struct activity_log *log, struct live_file *file, struct code_index *code)
{
	*log = (struct activity_log){ .code = code };
	activity_writer_init(&log->writer, file);
	log->unknown = add_placeholder(&log->writer, FUNCTION_UNKNOWN);
	log->kernel = add_placeholder(&log->writer, FUNCTION_KERNEL);
	log->cut = add_placeholder(&log->writer, FUNCTION_CUT);
	log->agent = add_placeholder(&log->writer, FUNCTION_AGENT);
}

void activity_log_deinit(struct activity_log *log)
{
	activity_writer_deinit(&log->writer);
	lvr_map_deinit(&log->processes);
	lvr_map_deinit(&log->threads);
	free(log->functions.items);
	free(log->files.items);
	free(log->inlined.items);
}

static uint32_t process_of(struct activity_log *log, const struct thread_sighting *thread)
{
	struct logged_process *process =
		MAP_ADD(&log->processes, struct logged_process, thread->pid);
	must(process);
	uint32_t program =
		thread->program ? activity_writer_string(&log->writer, thread->program) : 0;
	bool has_execed = program && process->program && program != process->program;
	if (!process->number || has_execed) {
		const char *name = thread->program ? path_name(thread->program) : thread->name;
		process->number = activity_writer_process(&log->writer, thread->pid,
							  name ? name : "", thread->time);
	}
	process->program = program ? program : process->program;
	return process->number;
}

static uint64_t ids_of(uint32_t pid, uint32_t tid)
{
	return (uint64_t)pid << 32 | tid;
}

uint32_t activity_log_track(struct activity_log *log, struct thread_sighting thread)
{
	uint32_t process = process_of(log, &thread);
	struct logged_thread *known =
		MAP_ADD(&log->threads, struct logged_thread, ids_of(thread.pid, thread.tid));
	must(known);
	bool is_renamed =
		thread.name && strncmp(known->name, thread.name, sizeof(known->name) - 1) != 0;
	if (is_renamed)
		*(char *)mempcpy(known->name, thread.name,
				 strnlen(thread.name, sizeof(known->name) - 1)) = '\0';
	if (known->process != process) {
		known->process = process;
		known->track =
			activity_writer_thread(&log->writer, process, thread.tid, known->name);
	} else if (is_renamed) {
		activity_writer_rename(&log->writer, known->track, known->name);
	}
	return known->track;
}

void activity_log_forget_thread(struct activity_log *log, uint32_t pid, uint32_t tid)
{
	MAP_REMOVE(&log->threads, struct logged_thread, ids_of(pid, tid));
}

void activity_log_forget_process(struct activity_log *log, uint32_t pid)
{
	MAP_REMOVE(&log->processes, struct logged_process, pid);
}

/** Give a target its function, if it is one, and its file. */
static const struct code_target *describe(struct activity_log *log, uint32_t number)
{
	const struct code_target *target = &log->code->targets.items[number];
	struct activity_writer *writer = &log->writer;
	while (log->functions.count <= number) {
		VECTOR_PUSH(&log->functions, 0);
		VECTOR_PUSH(&log->files, 0);
	}
	if (target->file && !log->files.items[number])
		log->files.items[number] = activity_writer_string(writer, target->file);
	if (target->kind == TARGET_FUNCTION && !log->functions.items[number])
		log->functions.items[number] = activity_writer_function(
			writer,
			(struct site){ activity_writer_string(writer, target->name),
				       log->files.items[number], target->line,
				       activity_writer_string(
					       writer, target->module ? target->module : "") });
	return target;
}

static uint32_t call_placeholder(struct activity_log *log, uint32_t caller, uint32_t function,
				 uint32_t flags)
{
	return activity_writer_frame(
		&log->writer,
		(struct stack_frame){ .caller = caller, .function = function, .flags = flags });
}

/** Add the frame at a place, and one for each function that is inlined there. The innermost gets
 * `flags`. */
static uint32_t call_place(struct activity_log *log, uint32_t stack, uint32_t number,
			   uint32_t flags)
{
	log->inlined.count = 0;
	for (; code_index_place(log->code, number).function;
	     number = code_index_place(log->code, number).outer)
		VECTOR_PUSH(&log->inlined, number);
	for (size_t i = log->inlined.count; i-- > 0;) {
		struct place place = code_index_place(log->code, log->inlined.items[i]);
		bool is_own = describe(log, place.function)->in_scope;
		uint32_t line = place.line ? describe(log, place.line)->line : 0;
		stack = activity_writer_frame(
			&log->writer,
			(struct stack_frame){ stack, log->functions.items[place.function],
					      place.line ? log->files.items[place.line] : 0, line,
					      (is_own ? FRAME_OWN : 0) |
						      (place.outer ? FRAME_INLINED : 0) |
						      (i ? 0 : flags) });
	}
	return stack;
}

uint32_t activity_log_stack(struct activity_log *log, const uint32_t *places, size_t depth,
			    uint32_t flags)
{
	uint32_t spinning = stack_spins(log->code->shm, places, depth) ? FRAME_SPINNING : 0;
	uint32_t stack = flags & SAMPLE_CUT ? call_placeholder(log, 0, log->cut, 0) : 0;
	for (size_t i = depth; i-- > 0;) {
		uint32_t place = code_index_resolve(log->code, places[i]);
		if (!place || place == PLACE_GAP)
			stack = call_placeholder(log, stack, place ? log->cut : log->unknown, 0);
		else if (code_index_place(log->code, place).function)
			stack = call_place(log, stack, place, i ? 0 : spinning);
		else if (!i) // Our agents' frames are left out, but their time is not their
			     // caller's.
			stack = call_placeholder(log, stack, log->agent, spinning);
	}
	return flags & SAMPLE_IN_KERNEL ? call_placeholder(log, stack, log->kernel, FRAME_KERNEL) :
					  stack;
}

void activity_log_sample(struct activity_log *log, const struct sample *sample)
{
	struct thread_sighting thread = { sample->pid, sample->tid, sample->time, sample->thread,
					  sample->program };
	struct activity event = {
		.kind = ACTIVITY_SAMPLE,
		.time = sample->time,
		.ns = sample->weight_ns,
		.track = activity_log_track(log, thread),
		.stack = activity_log_stack(log, sample->places, sample->depth, sample->flags),
		.sample.cpu = sample->cpu == CPU_UNKNOWN ? 0 : sample->cpu + 1,
	};
	activity_writer_add(&log->writer, &event);
	code_gaps_count(log->code, sample->depth && !(sample->flags & SAMPLE_IN_KERNEL) ?
					   sample->places[0] :
					   0);
}
