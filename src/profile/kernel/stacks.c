#include "profile/kernel/stacks.h"

#include "profile/kernel/futex_kind.h"
#include "profile/kernel/layout.h"
#include "profile/object_names.h"
#include "profile/outside/running.h"
#include "runtime/shm/stack_fold.h"
#include "trace/activity/stack.h"
#include "util/number.h"

#include <bpf/bpf.h>

#define FRAMES_MAX 512
#define READ_BYTES (64u << 10) // Of a blocked thread's stack.

struct kernel_function {
	uint64_t address;
	uint32_t function; // The trace's.
	bool is_tracing, handles_fault;
};

void kernel_stacks_deinit(struct kernel_stacks *stacks)
{
	recent_deinit(&stacks->known);
	lvr_map_deinit(&stacks->functions);
	free(stacks->copy);
}

static void keep(struct kernel_stacks *stacks, uint64_t id, const struct stack_fold *fold,
		 uint32_t flags)
{
	struct kernel_stack *known = RECENT_ADD(&stacks->known, struct kernel_stack, id);
	known->stack = activity_log_stack(stacks->log, fold->places, fold->depth, flags);
	known->place = fold->depth ? fold->places[0] : 0;
	known->futex_kind = futex_kind(stacks->log->code, fold->places, fold->depth);
	known->is_wrapped = futex_is_wrapped(stacks->log->code, fold->places, fold->depth);
	known->own_place = find_own_place(stacks->log->code, fold->places, fold->depth);
}

static void define_walked(struct kernel_stacks *stacks, const struct task_process *process,
			  const struct stack_report *record)
{
	uint32_t places[FRAMES_MAX];
	struct stack_fold fold = { .places = places, .capacity = FRAMES_MAX };
	if (RECENT_FIND(&stacks->known, struct kernel_stack, record->head.stack))
		return;
	for (uint32_t i = 0; i < record->depth; i++) {
		if (i == INNER_FRAMES &&
		    (record->flags & SAMPLE_GAP || record->depth > INNER_FRAMES + OUTER_FRAMES)) {
			stack_fold_add(&fold, PLACE_GAP);
			i = GREATER(i, record->depth - OUTER_FRAMES);
		}
		uint64_t address =
			record->addresses[i < INNER_FRAMES ? i : INNER_FRAMES + i % OUTER_FRAMES];
		stack_fold_add(&fold, tasks_look_up(stacks->tasks, process, address).place);
	}
	keep(stacks, record->head.stack, &fold, record->flags);
}

/** The process is as it was when the copy was made, which is when its space was in use. */
static void answer_space(struct kernel_stacks *stacks, const struct task_process *process,
			 struct space_claim claim)
{
	struct space *space = &stacks->scope->spaces[claim.number % SPACES_MAX];
	if (!claim.key || LOAD(&space->key) != claim.key || !LOAD(&space->wanted))
		return;
	struct layout layout = { 0 };
	for (size_t i = 0; i < LESSER(process->ranges.count, RANGES_MAX); i++) {
		struct mapped_code code = tasks_mapped_code(stacks->tasks, process, i);
		if (code.module != SLOT_NONE)
			VECTOR_PUSH(&layout.ranges, (struct space_range){ code.start, code.end,
									  code.bias, code.module });
	}
	layout_post(&layout, stacks->scope, space, claim.key);
	STORE(&space->wanted, 0);
	free(layout.ranges.items);
}

static void define_copied(struct kernel_stacks *stacks, const struct task_process *process,
			  const struct copy_report *record)
{
	answer_space(stacks, process, record->space);
	if (!stacks->copy)
		stacks->copy = allocate(sizeof(*stacks->copy) + READ_BYTES, 1);
	struct perf_sample *copy = stacks->copy;
	*copy = (struct perf_sample){ .pid = record->head.pid,
				      .tid = record->head.tid,
				      .frame = { record->pc, record->sp, record->fp },
				      .link = record->link,
				      .is_32_bit = record->head.flags & REPORT_32_BIT,
				      .stack_size = record->size };
	memcpy(copy->stack, record->bytes, record->size);
	if (record->head.flags & REPORT_UNREAD)
		copy->stack_size = running_read_stack(copy, READ_BYTES);

	struct unwound unwound = unwinder_unwind(stacks->unwinder, process, copy);
	uint32_t places[FRAMES_MAX];
	struct stack_fold fold = { .places = places, .capacity = FRAMES_MAX };
	for (size_t i = 0; i < unwound.depth; i++)
		stack_fold_add(&fold, unwound.places[i]);
	keep(stacks, record->head.stack, &fold, unwound.flags);
}

void kernel_stacks_define(struct kernel_stacks *stacks, const struct report_head *head)
{
	const struct task_process *process =
		MAP_FIND(&stacks->tasks->processes, struct task_process, head->pid);
	if (process && head->type == REPORT_STACK)
		define_walked(stacks, process, (const void *)head);
	else if (process)
		define_copied(stacks, process, (const void *)head);
}

struct kernel_stack kernel_stacks_find(struct kernel_stacks *stacks, uint64_t id)
{
	const struct kernel_stack *known =
		id ? RECENT_FIND(&stacks->known, struct kernel_stack, id) : NULL;
	return known ? *known : (struct kernel_stack){ .futex_kind = WAIT_FUTEX };
}

/** The kernel is asked for each name, as reading all of /proc/kallsyms takes a tenth of a second.
 */
static struct kernel_function function_at(struct kernel_stacks *stacks, uint64_t address)
{
	struct kernel_function *known =
		MAP_ADD(&stacks->functions, struct kernel_function, address);
	must(known);
	if (known->function)
		return *known;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));
	bool is_named = bpf_prog_test_run_opts(stacks->namer_fd, &run) == 0 &&
			strncmp(stacks->shm->symbol, "0x", 2) != 0;
	// Without the suffix of a compiler's copy, or the name of a module.
	AUTO_FREE char *name =
		format("%.*s", (int)strcspn(stacks->shm->symbol, ". "), stacks->shm->symbol);
	struct activity_writer *writer = &stacks->log->writer;
	known->function = activity_writer_function(
		writer,
		(struct site){
			.name = activity_writer_string(writer, is_named ? name : FUNCTION_KERNEL),
			.category = activity_writer_string(writer, FUNCTION_KERNEL) });
	known->is_tracing = strncmp(name, "bpf_trace_run", strlen("bpf_trace_run")) == 0 ||
			    strncmp(name, "__bpf_trace_", strlen("__bpf_trace_")) == 0 ||
			    strncmp(name, "__traceiter_", strlen("__traceiter_")) == 0;
	known->handles_fault = strcmp(name, "handle_mm_fault") == 0 ||
			       strcmp(name, "exc_page_fault") == 0 ||
			       strcmp(name, "do_mem_abort") == 0;
	return *known;
}

uint32_t kernel_stacks_extend(struct kernel_stacks *stacks, uint32_t stack, const uint64_t *frames,
			      size_t depth, bool *ret_in_fault)
{
	for (size_t i = depth; i-- > 0;) {
		struct kernel_function known = function_at(stacks, frames[i] - (i != 0));
		if (known.is_tracing) // The rest is lever's own program.
			break;
		*ret_in_fault |= known.handles_fault;
		stack = activity_writer_frame(&stacks->log->writer,
					      (struct stack_frame){ .caller = stack,
								    .function = known.function,
								    .flags = FRAME_KERNEL });
	}
	return stack;
}

/** Where there is no room, the chunk never gets ready, and stacks that pass through it are copied.
 */
static void copy_rules(struct kernel_stacks *stacks, uint32_t slot)
{
	struct recorder_shm *shm = stacks->shm;
	struct code_index *code = stacks->log->code;
	const struct chunk *made = code_index_chunk(code, LOAD(&shm->chunk_keys[slot]));
	size_t size = made ? made->rule_count * sizeof(struct rule) : 0;
	if (!made || size > RULE_BYTES - stacks->rule_bytes || made->rules + size > TABLE_BYTES)
		return;
	memcpy(shm->tables + stacks->rule_bytes, code->shm->tables + made->rules, size);
	shm->chunks[slot].rules = stacks->rule_bytes;
	shm->chunks[slot].rule_count = made->rule_count;
	STORE(&shm->chunks[slot].ready, 1);
	stacks->rule_bytes += (uint32_t)size;
}

void kernel_stacks_serve(struct kernel_stacks *stacks)
{
	struct recorder_shm *shm = stacks->shm;
	for (uint32_t slot; stacks->requests_done < CHUNKS_MAX &&
			    (slot = LOAD(&shm->requests[stacks->requests_done]));
	     stacks->requests_done++)
		copy_rules(stacks, slot - 1);

	uint32_t generation = stacks->known.generation;
	recent_age(&stacks->known);
	if (stacks->known.generation != generation)
		FETCH_ADD(&shm->memo_epoch, 1);
}
