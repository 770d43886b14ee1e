#include "gpu/agents/vulkan/spirv/loops.h"

#include "util/nomalloc/sys.h"

#include <stdlib.h>

#define NONE UINT32_MAX
#define WORK_PER_WORD 64 // Nested loops that never repeat are each walked, so the walk is bounded.

struct basic_block {
	uint32_t label, function; // An instruction, and an index.
	uint32_t body; // The first instruction after its OpPhis.
	uint32_t merge, terminator; // Instructions; the first may be 0.
	uint32_t loop; // The header of the outermost loop that holds it, or NONE.
	uint32_t visit; // The last walk that met it.
	bool reachable;
	// Of such a header:
	bool follows_loop;
	uint32_t number; // Among the loops that are timed, or NONE.
};

struct function {
	uint32_t start; // An instruction.
	uint32_t first, end; // Blocks.
	// A lane's total is its subgroup's only if all lanes make the one call together.
	enum { NOT_CALLED, CALLED_ONCE, CALLED_OFTEN } use;
	bool searched;
	bool outermost; // It is called from outside any loop.
};

struct graph {
	const struct module *module;
	struct basic_block *blocks;
	struct function *functions;
	uint32_t *indexes; // By id: a label's block, or a function's index.
	uint32_t *queue; // Room for each block once, or each function three times.
	uint32_t block_count, function_count, walks;
	int64_t work_left;
};

static bool is_debug_line(SpvOp opcode)
{
	return opcode == SpvOpLine || opcode == SpvOpNoLine;
}

static bool split(struct graph *graph)
{
	const struct module *module = graph->module;
	struct function *function = NULL;
	struct basic_block *block = NULL;
	EACH_INSTRUCTION(module, at, module->functions, module->size)
	{
		SpvOp opcode = opcode_at(module, at);
		uint32_t next = at + length_at(module, at);
		if (opcode == SpvOpFunction) {
			if (function)
				return false;
			graph->indexes[word_at(module, at, 2)] = graph->function_count;
			function = &graph->functions[graph->function_count++];
			*function =
				(struct function){ at,	 graph->block_count, 0, NOT_CALLED, false,
						   false };
		} else if (opcode == SpvOpFunctionEnd || opcode == SpvOpLabel) {
			if (!function || (block && !block->terminator))
				return false;
			function->end = graph->block_count;
			block = NULL;
			if (opcode == SpvOpFunctionEnd) {
				function = NULL;
				continue;
			}
			graph->indexes[word_at(module, at, 1)] = graph->block_count;
			block = &graph->blocks[graph->block_count++];
			*block = (struct basic_block){ .label = at,
						       .function = graph->function_count - 1,
						       .body = next,
						       .loop = NONE,
						       .number = NONE };
		} else if (block && opcode == SpvOpPhi) {
			block->body = next;
			block->terminator = 0;
		} else if (block && (opcode == SpvOpLoopMerge || opcode == SpvOpSelectionMerge)) {
			block->merge = at;
		} else if (block && !is_debug_line(opcode) && opcode != SpvOpExtInst) {
			block->terminator = at;
		}
	}
	return !function;
}

/** The block with this label in the same function as `from`, or NULL. */
static struct basic_block *block_of(const struct graph *graph, const struct basic_block *from,
				    uint32_t id)
{
	uint32_t at = definition_of(graph->module, id);
	if (opcode_at(graph->module, at) != SpvOpLabel || at < graph->module->functions)
		return NULL;
	struct basic_block *block = &graph->blocks[graph->indexes[id]];
	return block->function == from->function ? block : NULL;
}

/** The label of a block's `n`th successor, or 0 after the last. */
static uint32_t successor(const struct module *module, const struct basic_block *block, uint32_t n)
{
	uint32_t at = block->terminator, first = word_at(module, at, 1);
	switch (opcode_at(module, at)) {
	case SpvOpBranch:
		return n ? 0 : first;
	case SpvOpBranchConditional: {
		// Compilers wrap code in `do ... while (false)`, which is no loop.
		SpvOp condition = opcode_at(module, definition_of(module, first));
		if (condition == SpvOpConstantTrue || condition == SpvOpConstantFalse)
			return n ? 0 : word_at(module, at, condition == SpvOpConstantTrue ? 2 : 3);
		return n < 2 ? word_at(module, at, 2 + n) : 0;
	}
	case SpvOpSwitch: {
		uint32_t type = definition_of(module, module_type_of(module, first));
		return word_at(module, at, 2 + n * (word_at(module, type, 2) == 64 ? 3 : 2));
	}
	default:
		return 0;
	}
}

#define EACH_SUCCESSOR(graph, block, id) \
	for (uint32_t n_ = 0, id; ((id) = successor((graph)->module, block, n_)); n_++)

/**
 * Put the blocks that `start` leads to, short of `stop`, in the queue. Returns how many.
 * `*ret_repeats` tells whether one of them leads back.
 */
static uint32_t walk(struct graph *graph, struct basic_block *start, const struct basic_block *stop,
		     bool *ret_repeats)
{
	uint32_t count = 0;
	start->visit = ++graph->walks;
	graph->queue[count++] = (uint32_t)(start - graph->blocks);
	*ret_repeats = false;
	for (uint32_t i = 0; i < count; i++) {
		EACH_SUCCESSOR(graph, &graph->blocks[graph->queue[i]], id)
		{
			struct basic_block *next = block_of(graph, start, id);
			graph->work_left--;
			*ret_repeats |= next == start;
			if (next && next != stop && next->visit != graph->walks) {
				next->visit = graph->walks;
				graph->queue[count++] = (uint32_t)(next - graph->blocks);
			}
		}
	}
	return count;
}

static bool is_header(const struct graph *graph, const struct basic_block *block)
{
	return opcode_at(graph->module, block->merge) == SpvOpLoopMerge;
}

/** A header's merge block (1) or continue target (2). */
static struct basic_block *target_of(const struct graph *graph, const struct basic_block *header,
				     uint32_t operand)
{
	return block_of(graph, header, word_at(graph->module, header->merge, operand));
}

/** Blocks come after those that dominate them, so an outer loop's header is met first. */
static void mark_loops(struct graph *graph, const struct function *function)
{
	bool repeats;
	if (function->first == function->end)
		return;
	for (uint32_t i = walk(graph, &graph->blocks[function->first], NULL, &repeats); i--;)
		graph->blocks[graph->queue[i]].reachable = true;
	for (uint32_t b = function->first; b < function->end && graph->work_left > 0; b++) {
		struct basic_block *header = &graph->blocks[b];
		if (!header->reachable || header->loop != NONE || !is_header(graph, header))
			continue;
		struct basic_block *merge = target_of(graph, header, 1);
		uint32_t count = walk(graph, header, merge, &repeats);
		for (uint32_t i = 0; repeats && i < count; i++)
			graph->blocks[graph->queue[i]].loop = b;
		if (repeats && merge)
			merge->follows_loop = true;
	}
}

/** Returns whether the callee has changed. `again`: the caller has been through here before. */
static bool add_call(struct function *callee, const struct function *caller, bool in_loop,
		     bool again)
{
	const struct function before = *callee;
	bool often = in_loop || caller->use == CALLED_OFTEN || (callee->use && !again);
	callee->use = often ? CALLED_OFTEN : GREATER(callee->use, CALLED_ONCE);
	callee->outermost |= caller->outermost && !in_loop;
	return callee->use != before.use || callee->outermost != before.outermost;
}

static void mark_calls(struct graph *graph)
{
	const struct module *module = graph->module;
	uint32_t count = 1;
	graph->queue[0] = graph->indexes[word_at(module, module->entry, 2)];
	graph->functions[graph->queue[0]].use = CALLED_ONCE;
	graph->functions[graph->queue[0]].outermost = true;
	for (uint32_t i = 0; i < count; i++) {
		struct function *caller = &graph->functions[graph->queue[i]];
		for (uint32_t b = caller->first; b < caller->end; b++) {
			const struct basic_block *block = &graph->blocks[b];
			EACH_INSTRUCTION(module, at, block->body, block->terminator)
			{
				uint32_t id = word_at(module, at, 3);
				if (block->reachable &&
				    opcode_at(module, at) == SpvOpFunctionCall &&
				    opcode_at(module, definition_of(module, id)) == SpvOpFunction &&
				    add_call(&graph->functions[graph->indexes[id]], caller,
					     block->loop != NONE, caller->searched))
					graph->queue[count++] = graph->indexes[id];
			}
		}
		caller->searched = true;
	}
}

/** The last OpLine in a header, or else the first after it. */
static uint32_t line_of(const struct module *module, const struct basic_block *header)
{
	uint32_t line = 0;
	EACH_INSTRUCTION(module, at, header->label, module->size)
	{
		if ((line && at > header->terminator) || opcode_at(module, at) == SpvOpFunctionEnd)
			break;
		line = opcode_at(module, at) == SpvOpLine ? at : line;
	}
	return line;
}

static void number_loops(struct graph *graph, struct loops *loops)
{
	for (uint32_t b = 0; b < graph->block_count; b++) {
		struct basic_block *header = &graph->blocks[b];
		const struct function *function = &graph->functions[header->function];
		if (header->loop != b || !function->outermost)
			continue;
		const struct basic_block *merge = target_of(graph, header, 1);
		// There, a clock read between the two loops would be in each iteration of one.
		if (function->use != CALLED_ONCE || !merge || is_header(graph, merge) ||
		    header->follows_loop || !target_of(graph, header, 2) ||
		    loops->count == LOOPS_MAX) {
			loops->untimed++;
			continue;
		}
		header->number = loops->count;
		loops->list[loops->count++] =
			(struct loop){ word_at(graph->module, function->start, 2),
				       line_of(graph->module, header) };
	}
}

/** With no room for the hooks yet, this only counts them. */
static void add_hook(struct loops *loops, uint32_t before, enum hook_kind kind, uint32_t loop)
{
	if (loops->hooks)
		loops->hooks[loops->hook_count] = (struct hook){ before, kind, loop };
	loops->hook_count++;
}

static void add_hooks(const struct graph *graph, struct loops *loops)
{
	loops->hook_count = 0;
	for (uint32_t b = 0; b < graph->block_count; b++) {
		const struct basic_block *block = &graph->blocks[b];
		uint32_t end = block->merge ? block->merge : block->terminator;
		SpvOp last = opcode_at(graph->module, block->terminator);
		if (block->number != NONE) {
			const struct basic_block *merge = target_of(graph, block, 1);
			if (merge->reachable)
				add_hook(loops, merge->body, HOOK_END, block->number);
			add_hook(loops, target_of(graph, block, 2)->body, HOOK_STEP, block->number);
		}
		if (block->loop != NONE) {
			uint32_t number = graph->blocks[block->loop].number;
			bool returns = last == SpvOpReturn || last == SpvOpReturnValue;
			bool breaks =
				last == SpvOpBranch &&
				word_at(graph->module, block->terminator, 1) ==
					word_at(graph->module, graph->blocks[block->loop].merge, 1);
			// Such a pass never comes to the continue target.
			if (number != NONE && (returns || breaks))
				add_hook(loops, end, HOOK_STEP, number);
			if (number != NONE && returns)
				add_hook(loops, end, HOOK_RETURN, number);
			continue;
		}
		EACH_SUCCESSOR(graph, block, id)
		{
			const struct basic_block *next = block_of(graph, block, id);
			if (block->reachable && next && next->number != NONE)
				add_hook(loops, end, HOOK_BEGIN, next->number);
		}
	}
}

static int by_place(const void *left, const void *right)
{
	const struct hook *a = left, *b = right;
	return a->before != b->before ? COMPARE(a->before, b->before) :
	       a->kind != b->kind     ? COMPARE(a->kind, b->kind) :
					COMPARE(a->loop, b->loop);
}

static const char *search(struct graph *graph, struct loops *loops)
{
	if (!split(graph))
		return "its functions are not well-formed";
	for (uint32_t i = 0; i < graph->function_count; i++)
		mark_loops(graph, &graph->functions[i]);
	if (graph->work_left <= 0)
		return "its control flow is nested too deeply";
	mark_calls(graph);
	number_loops(graph, loops);
	add_hooks(graph, loops);
	loops->hooks = calloc(loops->hook_count + 1, sizeof(*loops->hooks));
	if (!loops->hooks)
		return SPIRV_NO_MEMORY;
	add_hooks(graph, loops);
	qsort(loops->hooks, loops->hook_count, sizeof(*loops->hooks), by_place);
	return NULL;
}

const char *loops_find(const struct module *module, struct loops *ret)
{
	size_t labels = 1, functions = 1;
	EACH_INSTRUCTION(module, at, module->functions, module->size)
	{
		labels += opcode_at(module, at) == SpvOpLabel;
		functions += opcode_at(module, at) == SpvOpFunction;
	}
	struct graph graph = {
		.module = module,
		.blocks = calloc(labels, sizeof(*graph.blocks)),
		.functions = calloc(functions, sizeof(*graph.functions)),
		.indexes = calloc(module->bound, sizeof(uint32_t)),
		.queue = calloc(labels + 3 * functions, sizeof(uint32_t)),
		.work_left = (int64_t)module->size * WORK_PER_WORD,
	};
	*ret = (struct loops){ 0 };
	const char *why = graph.blocks && graph.functions && graph.indexes && graph.queue ?
				  search(&graph, ret) :
				  SPIRV_NO_MEMORY;
	free(graph.blocks);
	free(graph.functions);
	free(graph.indexes);
	free(graph.queue);
	return why;
}
