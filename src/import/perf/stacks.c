#include "import/perf/stacks.h"

#include "runtime/shm/frame_step.h"
#include "trace/activity/stack.h"
#include "util/units.h"

#include <asm/perf_regs.h>
#include <sys/utsname.h>

#define JIT_MODULE "[jit]"
#define UNWOUND_FRAMES_MAX 16384

#ifdef __x86_64__
enum {
	REGISTER_PC = PERF_REG_X86_IP,
	REGISTER_SP = PERF_REG_X86_SP,
	REGISTER_FP = PERF_REG_X86_BP,
	REGISTER_LINK = -1
};
#else
enum {
	REGISTER_PC = PERF_REG_ARM64_PC,
	REGISTER_SP = PERF_REG_ARM64_SP,
	REGISTER_FP = PERF_REG_ARM64_X29,
	REGISTER_LINK = PERF_REG_ARM64_LR
};
#endif

/** A row of a map. */
struct jit_frame {
	uint64_t address;
	struct stack_frame frame;
};

struct copy_walk {
	struct unwind unwind;
	struct str stack; // From `unwind.low` on.
};

void perf_stacks_init(struct perf_stacks *stacks, struct store *store, const struct perf_file *file,
		      int64_t recorded_at)
{
	struct utsname here;
	uname(&here);
	bool is_other_host = file->host.size && !str_equal(file->host, str_from(here.nodename));
	*stacks = (struct perf_stacks){
		.store = store,
		.files = { .store = store,
			   .recorded_at = recorded_at,
			   .is_other_host = is_other_host },
		.kernel = { .store = store,
			    .build_id = perf_build_id_of(file, STR(KERNEL_MODULE)),
			    .is_other_host = is_other_host,
			    .anchor = STR("") },
		.jit.is_past = true,
		.can_unwind = !file->architecture.size ||
			      str_equal(file->architecture, str_from(here.machine)),
		.unknown = samples_placeholder(store, FUNCTION_UNKNOWN),
		.in_kernel = samples_placeholder(store, FUNCTION_KERNEL),
		.cut = samples_placeholder(store, FUNCTION_CUT),
	};
}

void perf_stacks_deinit(struct perf_stacks *stacks)
{
	for (uint32_t i = 0; i < stacks->processes.count; i++) {
		struct perf_process *process =
			&MAP_ROWS(&stacks->processes, struct perf_process)[i];
		free(process->code.items);
		lvr_map_deinit(&process->jit_frames);
	}
	if (stacks->not_unwound)
		strings_add(
			&stacks->store->warnings,
			"found no callers for %s sample%s from another kind of processor; pipe 'perf script' into lever instead",
			show_count((int64_t)stacks->not_unwound).text, plural(stacks->not_unwound));
	lvr_map_deinit(&stacks->processes);
	code_files_deinit(&stacks->files);
	kernel_names_deinit(&stacks->kernel);
	perf_maps_deinit(&stacks->jit);
	free(stacks->frames.items);
}

struct perf_process *perf_stacks_process(struct perf_stacks *stacks, uint32_t pid)
{
	struct perf_process *process = MAP_ADD(&stacks->processes, struct perf_process, pid);
	must(process);
	return process;
}

static struct stack_frame jit_frame(struct perf_stacks *stacks, struct perf_process *process,
				    uint64_t address)
{
	const struct jit_frame *known = MAP_FIND(&process->jit_frames, struct jit_frame, address);
	if (known)
		return known->frame;
	const char *name = stacks->files.is_other_host ?
				   NULL :
				   perf_maps_find(&stacks->jit, (uint32_t)process->pid, address);
	if (!name)
		return stacks->unknown;
	struct jit_frame *added = MAP_ADD(&process->jit_frames, struct jit_frame, address);
	must(added);
	added->frame = samples_frame(
		stacks->store,
		(struct named_code){ .function = samples_symbol(stacks->store, str_from(name)),
				     .module = store_string(stacks->store, STR(JIT_MODULE)) });
	added->frame.flags |= FRAME_OWN;
	return added->frame;
}

/** Frames in a row that have no name are one. */
static void add_frame(struct perf_stacks *stacks, struct stack_frame frame)
{
	bool is_nameless = frame.function == stacks->unknown.function ||
			   frame.function == stacks->in_kernel.function;
	if (!is_nameless || !stacks->frames.count ||
	    VECTOR_LAST(&stacks->frames).function != frame.function)
		VECTOR_PUSH(&stacks->frames, frame);
}

static void add_user_code(struct perf_stacks *stacks, struct perf_process *process,
			  uint64_t address)
{
	const struct code_range *range = address_space_find(&process->code, address);
	add_frame(stacks,
		  range ? code_files_frame(&stacks->files, range->file, address - range->origin) :
			  jit_frame(stacks, process, address));
}

static void add_code(struct perf_stacks *stacks, struct perf_process *process, unsigned mode,
		     uint64_t address)
{
	struct stack_frame frame;
	if (mode == PERF_RECORD_MISC_USER)
		add_user_code(stacks, process, address);
	else if (mode != PERF_RECORD_MISC_KERNEL)
		add_frame(stacks, stacks->unknown); // A guest's, or a hypervisor's.
	else
		add_frame(stacks, kernel_names_find(&stacks->kernel, address, &frame) ?
					  frame :
					  stacks->in_kernel);
}

/** Where the program's callers are known in another way, the kernel's guess at them is left out. */
static void add_chain(struct perf_stacks *stacks, struct perf_process *process, struct str chain,
		      size_t user_frames_max)
{
	unsigned mode = PERF_RECORD_MISC_USER;
	size_t user_frames = 0;
	bool is_exact = true; // Any later address is one to return to, just after the call.
	for (size_t i = 0; i < chain.size / sizeof(uint64_t); i++) {
		uint64_t address = perf_word(chain, i);
		if (address >= PERF_CONTEXT_MAX) {
			mode = address == PERF_CONTEXT_USER   ? PERF_RECORD_MISC_USER :
			       address == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
								PERF_RECORD_MISC_HYPERVISOR;
			is_exact = true;
		} else if (mode != PERF_RECORD_MISC_USER || user_frames++ < user_frames_max) {
			add_code(stacks, process, mode, address - !is_exact);
			is_exact = false;
		}
	}
}

static uint64_t register_of(uint64_t mask, struct str registers, int number)
{
	if (number < 0 || !(mask >> number & 1))
		return 0;
	return perf_word(registers, (size_t)__builtin_popcountll(mask & ((1ull << number) - 1)));
}

static bool peek_copy(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	const struct copy_walk *walk = CONTAINER_OF(unwind, struct copy_walk, unwind);
	uintptr_t offset = address - unwind->low;
	if (offset > walk->stack.size || walk->stack.size - offset < sizeof(*ret))
		return false;
	memcpy(ret, walk->stack.data + offset, sizeof(*ret));
	return true;
}

static void unwind_copy(struct perf_stacks *stacks, struct perf_process *process, uint64_t mask,
			const struct perf_sample_fields *sample)
{
	struct frame first = { register_of(mask, sample->registers, REGISTER_PC),
			       register_of(mask, sample->registers, REGISTER_SP),
			       register_of(mask, sample->registers, REGISTER_FP) };
	struct copy_walk walk = { { first, register_of(mask, sample->registers, REGISTER_LINK),
				    first.sp, first.sp + sample->stack.size, .exact = true },
				  sample->stack };
	enum unwind_result result = UNWIND_MOVED;
	for (size_t depth = 0; result == UNWIND_MOVED && depth < UNWOUND_FRAMES_MAX; depth++) {
		uint64_t address = walk.unwind.frame.pc - !walk.unwind.exact;
		const struct code_range *range = address_space_find(&process->code, address);
		struct rule rule = { .kind = RULE_UNKNOWN };
		if (range)
			rule = code_files_rule(&stacks->files, range->file,
					       address - range->origin);
		add_user_code(stacks, process, address);
		result = unwind_step(&walk.unwind, rule, peek_copy);
	}
	if (result != UNWIND_OUTERMOST)
		add_frame(stacks, stacks->cut);
}

uint32_t perf_stacks_find(struct perf_stacks *stacks, const struct perf_event_attr *attr,
			  const struct perf_sample_fields *sample, unsigned mode)
{
	struct perf_process *process = perf_stacks_process(stacks, sample->pid);
	bool unwinds = sample->registers.size && stacks->can_unwind;
	stacks->not_unwound += sample->registers.size && !unwinds;
	add_chain(stacks, process, sample->chain, unwinds ? 0 : sample->calls.size ? 1 : SIZE_MAX);
	if (!stacks->frames.count && !(unwinds && mode == PERF_RECORD_MISC_USER))
		add_code(stacks, process, mode, sample->ip);
	if (unwinds)
		unwind_copy(stacks, process, attr->sample_regs_user, sample);
	const size_t call_words = sizeof(struct perf_branch_entry) / sizeof(uint64_t);
	for (size_t i = 0; !unwinds && i < sample->calls.size / sizeof(struct perf_branch_entry);
	     i++)
		add_user_code(stacks, process, perf_word(sample->calls, i * call_words));
	return samples_stack(stacks->store, &stacks->frames);
}
