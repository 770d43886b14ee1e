/* The stacks that a stream defines: as places, or as a copy that is unwound here. */
#include "profile/object_names.h"
#include "profile/waits/state.h"
#include "runtime/shm/stack_fold.h"

#define COPIED_FRAMES_MAX (LOG_COPY_BYTES_MAX / sizeof(uintptr_t) + 2)

void process_take_mapping(struct traced_process *process, const struct log_mapping *mapping)
{
	size_t kept = 0;
	for (size_t i = 0; i < process->mappings.count; i++) {
		const struct log_mapping *old = &process->mappings.items[i];
		if (old->start - mapping->start >= mapping->size &&
		    mapping->start - old->start >= old->size)
			process->mappings.items[kept++] = *old;
	}
	process->mappings.count = kept;
	if (mapping->size && kept < MODULES_MAX)
		VECTOR_PUSH(&process->mappings, *mapping);
}

const struct log_mapping *process_mapping_at(const struct traced_process *process, uint64_t address)
{
	for (size_t i = 0; i < process->mappings.count; i++) {
		if (address - process->mappings.items[i].start < process->mappings.items[i].size)
			return &process->mappings.items[i];
	}
	return NULL;
}

static void define(struct waits *waits, struct stream *stream, uint32_t id, const uint32_t *places,
		   size_t depth, uint32_t flags)
{
	if (!id) {
		stream->sample_places.count = 0;
		for (size_t i = 0; i < depth; i++)
			VECTOR_PUSH(&stream->sample_places, places[i]);
		stream->sample_flags = flags;
		return;
	}
	while (stream->stacks.count <= id % LOG_STACKS)
		VECTOR_PUSH(&stream->stacks, (struct known_stack){ 0 });
	stream->stacks.items[id % LOG_STACKS] = (struct known_stack){
		id, activity_log_stack(waits->log, places, depth, flags & SAMPLE_CUT),
		find_own_place(waits->log->code, places, depth)
	};
}

struct known_stack stream_stack(const struct stream *stream, uint32_t id)
{
	size_t at = id % LOG_STACKS;
	bool is_known = at < stream->stacks.count && stream->stacks.items[at].id == id;
	return is_known ? stream->stacks.items[at] : (struct known_stack){ 0 };
}

void stacks_take(struct waits *waits, struct stream *stream, const struct log_stack *stack)
{
	if (offsetof(struct log_stack, places) + stack->depth * sizeof(uint32_t) <=
	    stack->head.size)
		define(waits, stream, stack->head.stack, stack->places, stack->depth,
		       stack->head.flags);
}

void stacks_take_copy(struct stream *stream, const struct log_copy *piece)
{
	if (piece->head.size != sizeof(*piece) + LOG_PIECE_BYTES ||
	    piece->offset > LOG_IMAGE_BYTES - LOG_PIECE_BYTES)
		return;
	if (!stream->image) {
		stream->image = lvr_pages(LOG_IMAGE_BYTES); // Most threads touch little of it.
		must(stream->image);
	}
	memcpy(stream->image + piece->offset, piece->bytes, LOG_PIECE_BYTES);
}

struct copy_walk {
	struct unwind unwind;
	const char *image;
};

static bool peek_copy(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	const struct copy_walk *walk = CONTAINER_OF(unwind, struct copy_walk, unwind);
	if (address % sizeof(*ret) || address - unwind->low >= unwind->top - unwind->low)
		return false;
	memcpy(ret, walk->image + address % LOG_IMAGE_BYTES, sizeof(*ret));
	return true;
}

void stacks_take_registers(struct waits *waits, struct stream *stream,
			   const struct log_registers *registers)
{
	size_t size = stream->image ? LESSER(registers->size, LOG_COPY_BYTES_MAX) : 0;
	uintptr_t sp = registers->frame.sp;
	struct copy_walk walk = { { registers->frame, registers->link, sp, sp + size,
				    registers->exact },
				  stream->image };
	uint32_t places[LOG_FRAMES_MAX];
	struct stack_fold fold = { .places = places, .capacity = LOG_FRAMES_MAX };
	enum unwind_result result = UNWIND_MOVED;
	for (size_t steps = 0; result == UNWIND_MOVED && steps < COPIED_FRAMES_MAX; steps++) {
		uintptr_t address = walk.unwind.frame.pc - !walk.unwind.exact;
		const struct log_mapping *mapping =
			process_mapping_at(stream->thread->process, address);
		struct code_facts facts = { 0 };
		if (mapping && mapping->module < MODULES_MAX)
			facts = code_index_look_up(waits->log->code, mapping->module,
						   address - mapping->bias);
		stack_fold_add(&fold, facts.place);
		result = unwind_step(&walk.unwind, facts.rule, peek_copy);
	}
	define(waits, stream, registers->head.stack, places, fold.depth,
	       fold.flags | (result == UNWIND_OUTERMOST ? 0 : SAMPLE_CUT));
}
