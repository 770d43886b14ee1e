#include "gpu/agents/vulkan/spirv/probe.h"

#include <lever/device/layout.h>

#define QUAD_OF(at) ((at) / 4)

// Arguments are evaluated in no set order, which is harmless: only pure values are nested here.
#define DO(opcode, ...) PUT(p->emitter->code, opcode, __VA_ARGS__)
#define WORD(opcode, ...) VALUE(p->emitter, opcode, p->word, __VA_ARGS__)
#define REAL(opcode, ...) VALUE(p->emitter, opcode, p->real, __VA_ARGS__)
#define TEST(opcode, ...) VALUE(p->emitter, opcode, p->boolean, __VA_ARGS__)
#define PAIR(...) VALUE(p->emitter, CompositeConstruct, p->pair, __VA_ARGS__)
#define QUAD(...) VALUE(p->emitter, CompositeConstruct, p->quad, __VA_ARGS__)
#define PART(vector, index) WORD(CompositeExtract, vector, index)
#define K(value) emit_shared(p->emitter, SpvOpConstant, p->word, OPERANDS(value))
#define SUBGROUP K(SpvScopeSubgroup)
#define REDUCE(opcode, value) WORD(opcode, SUBGROUP, SpvGroupOperationReduce, value)

/** What all records of a subgroup share. */
struct writer {
	uint32_t buffer, home, pool;
	uint32_t workgroup, invocation, started;
	uint32_t first, owns, elected; // Its first place at home, and whether it may use that.
	uint32_t place; // A private variable.
};

/** A pointer to a block that is one array of uvec4. */
static uint32_t declare_block(struct probe *p)
{
	struct emitter *emitter = p->emitter;
	uint32_t array = emit_id(emitter), block = emit_id(emitter);
	PUT(&emitter->declarations, TypeRuntimeArray, array, p->quad);
	PUT(&emitter->declarations, TypeStruct, block, array);
	PUT(&emitter->decorations, Decorate, array, SpvDecorationArrayStride, 16);
	PUT(&emitter->decorations, Decorate, block, SpvDecorationBlock);
	PUT(&emitter->decorations, MemberDecorate, block, 0, SpvDecorationOffset, 0);
	return TYPE(emitter, Pointer, SpvStorageClassPhysicalStorageBuffer, block);
}

static uint32_t private_variable(struct probe *p, uint32_t type)
{
	return emit_variable(p->emitter, SpvStorageClassPrivate, type);
}

void probe_init(struct probe *p, struct emitter *emitter, uint32_t loops, bool steady)
{
	*p = (struct probe){ .emitter = emitter, .loop_count = loops };
	p->boolean = emit_shared(emitter, SpvOpTypeBool, 0, NULL, 0);
	p->word = TYPE(emitter, Int, 32, 0);
	p->real = TYPE(emitter, Float, 32);
	p->pair = TYPE(emitter, Vector, p->word, 2);
	p->triple = TYPE(emitter, Vector, p->word, 3);
	p->quad = TYPE(emitter, Vector, p->word, 4);
	p->block = declare_block(p);
	p->scope = K(steady ? SpvScopeDevice : SpvScopeSubgroup);
	for (struct probe_loop *loop = p->loops; loop < p->loops + loops; loop++) {
		loop->start = private_variable(p, p->pair);
		loop->ticks = private_variable(p, p->pair);
		loop->steps = private_variable(p, p->word);
		loop->ended = private_variable(p, p->word);
	}
}

static uint32_t read_clock(struct probe *p)
{
	return VALUE(p->emitter, ReadClockKHR, p->pair, p->scope);
}

static uint32_t load_pair(struct probe *p, uint32_t variable)
{
	return VALUE(p->emitter, Load, p->pair, variable);
}

static uint32_t one_if(struct probe *p, uint32_t condition)
{
	return WORD(Select, condition, K(1), K(0));
}

/** As lever_ticks_between() of device.glsl. */
static uint32_t between(struct probe *p, uint32_t start, uint32_t end)
{
	uint32_t low = PART(start, 0), high = PART(start, 1);
	uint32_t end_low = PART(end, 0), end_high = PART(end, 1);
	uint32_t borrow = one_if(p, TEST(ULessThan, end_low, low));
	uint32_t wrapped = TEST(ULessThan, WORD(BitwiseOr, high, end_high), borrow);
	uint32_t narrow = TEST(LogicalAnd, wrapped, TEST(ULessThan, low, K(1u << 20)));
	return PAIR(WORD(BitwiseAnd, WORD(ISub, end_low, low),
			 WORD(Select, narrow, K((1u << 20) - 1), K(~0u))),
		    WORD(Select, wrapped, K(0), WORD(ISub, WORD(ISub, end_high, high), borrow)));
}

static uint32_t add_pairs(struct probe *p, uint32_t a, uint32_t b)
{
	uint32_t low = WORD(IAdd, PART(a, 0), PART(b, 0));
	uint32_t carry = one_if(p, TEST(ULessThan, low, PART(a, 0)));
	return PAIR(low, WORD(IAdd, WORD(IAdd, PART(a, 1), PART(b, 1)), carry));
}

void probe_hook(struct probe *p, const struct hook *hook)
{
	const struct probe_loop *loop = &p->loops[hook->loop];
	if (hook->kind == HOOK_BEGIN) {
		DO(Store, loop->start, read_clock(p));
	} else if (hook->kind == HOOK_STEP) {
		DO(Store, loop->steps, WORD(IAdd, WORD(Load, loop->steps), K(1)));
	} else {
		uint32_t now = read_clock(p);
		uint32_t ticks = between(p, load_pair(p, loop->start), now);
		DO(Store, loop->ticks, add_pairs(p, load_pair(p, loop->ticks), ticks));
		DO(Store, loop->ended, K(1));
	}
}

static uint32_t quad_at(struct probe *p, uint32_t block, uint32_t index)
{
	return VALUE(p->emitter, AccessChain,
		     TYPE(p->emitter, Pointer, SpvStorageClassPhysicalStorageBuffer, p->quad),
		     block, K(0), index);
}

static uint32_t load_quad(struct probe *p, uint32_t block, uint32_t index)
{
	return VALUE(p->emitter, Load, p->quad, quad_at(p, block, index),
		     SpvMemoryAccessAlignedMask, 16);
}

static void store_quad(struct probe *p, uint32_t block, uint32_t index, uint32_t value)
{
	DO(Store, quad_at(p, block, index), value, SpvMemoryAccessAlignedMask, 16);
}

/** Add 1 to a word of the header. Gives what it held before. */
static uint32_t increment(struct probe *p, uint32_t block, uint32_t at)
{
	const struct module *module = p->emitter->module;
	// Under Vulkan's own memory model, the device's scope needs a feature.
	bool is_vulkan = word_at(module, module->memory_model, 2) == SpvMemoryModelVulkan;
	uint32_t pointer =
		VALUE(p->emitter, AccessChain,
		      TYPE(p->emitter, Pointer, SpvStorageClassPhysicalStorageBuffer, p->word),
		      block, K(0), K(QUAD_OF(at)), K(at % 4));
	return WORD(AtomicIAdd, pointer, K(is_vulkan ? SpvScopeQueueFamily : SpvScopeDevice), K(0),
		    K(1));
}

/** The ticks of LEVER_CALIBRATION_READS reads, after leaving out the longest of one more. */
static uint32_t calibrate(struct probe *p, uint32_t last)
{
	uint32_t count = private_variable(p, p->word), total = private_variable(p, p->word);
	uint32_t longest = private_variable(p, p->word);
	uint32_t header = emit_id(p->emitter), body = emit_id(p->emitter);
	uint32_t merge = emit_id(p->emitter);
	DO(Store, last, read_clock(p));
	DO(Branch, header);
	DO(Label, header);
	DO(LoopMerge, merge, body, SpvLoopControlDontUnrollMask);
	DO(Branch, body);
	DO(Label, body);
	uint32_t now = read_clock(p);
	uint32_t ticks = PART(between(p, load_pair(p, last), now), 0);
	uint32_t before = WORD(Load, longest), done = WORD(IAdd, WORD(Load, count), K(1));
	DO(Store, last, now);
	DO(Store, total, WORD(IAdd, WORD(Load, total), ticks));
	DO(Store, longest, WORD(Select, TEST(ULessThan, before, ticks), ticks, before));
	DO(Store, count, done);
	DO(BranchConditional, TEST(ULessThanEqual, done, K(LEVER_CALIBRATION_READS)), header,
	   merge);
	DO(Label, merge);
	return WORD(ISub, WORD(Load, total), WORD(Load, longest));
}

/** The launch's first subgroup writes what the host cannot know. */
static void describe(struct probe *p, const struct writer *writer, uint32_t grid, uint32_t size)
{
	uint32_t first = TEST(IEqual, WORD(BitwiseOr, writer->workgroup, writer->invocation), K(0));
	uint32_t end = emit_if(p->emitter, first), last = private_variable(p, p->pair);
	uint32_t read_ticks = calibrate(p, last);
	store_quad(p, writer->buffer, K(QUAD_OF(LEVER_AT_SUBGROUP_SIZE)),
		   QUAD(K(0), K(0), size, K(0)));
	store_quad(p, writer->buffer, K(QUAD_OF(LEVER_AT_GRID)), QUAD(grid, read_ticks));
	store_quad(p, writer->buffer, K(QUAD_OF(LEVER_AT_READING)),
		   QUAD(load_pair(p, last), K(0), K(0)));
	increment(p, writer->buffer, LEVER_AT_LAUNCHES);
	emit_end_if(p->emitter, end);
}

_Static_assert(LEVER_AT_SUBGROUP_SIZE % 4 == 2 && LEVER_AT_GRID % 4 == 0 &&
		       LEVER_AT_READ_TICKS == LEVER_AT_GRID + 3 && LEVER_AT_READING % 4 == 0,
	       "describe() writes four words at a time");

static uint32_t ballot(struct probe *p, uint32_t condition)
{
	return VALUE(p->emitter, GroupNonUniformBallot, p->quad, SUBGROUP, condition);
}

static uint32_t count_lanes(struct probe *p, uint32_t mask)
{
	uint32_t counts = VALUE(p->emitter, BitCount, p->quad, mask);
	return WORD(IAdd, WORD(IAdd, PART(counts, 0), PART(counts, 1)),
		    WORD(IAdd, PART(counts, 2), PART(counts, 3)));
}

static struct writer find_place(struct probe *p, uint64_t address, uint32_t started)
{
	struct emitter *emitter = p->emitter;
	uint32_t control = VALUE(emitter, Bitcast, p->block,
				 PAIR(K((uint32_t)address), K((uint32_t)(address >> 32))));
	uint32_t given = load_quad(p, control, K(0)), base = load_quad(p, control, K(1));
	uint32_t grid = emit_built_in(emitter, SpvBuiltInNumWorkgroups, p->triple);
	uint32_t at = emit_built_in(emitter, SpvBuiltInWorkgroupId, p->triple);
	uint32_t subgroups = emit_built_in(emitter, SpvBuiltInNumSubgroups, p->word);
	uint32_t subgroup = emit_built_in(emitter, SpvBuiltInSubgroupId, p->word);
	uint32_t size = emit_built_in(emitter, SpvBuiltInSubgroupSize, p->word);
	uint32_t lane = emit_built_in(emitter, SpvBuiltInSubgroupLocalInvocationId, p->word);

	struct writer writer = { .workgroup = K(0), .started = started };
	writer.buffer = VALUE(emitter, Bitcast, p->block, PAIR(PART(given, 0), PART(given, 1)));
	uint32_t sizes = load_quad(p, writer.buffer, K(0));
	writer.home = PART(sizes, LEVER_AT_HOME);
	writer.pool = PART(sizes, LEVER_AT_POOL);
	for (uint32_t axis = 3; axis--;)
		writer.workgroup = WORD(IAdd, WORD(IMul, writer.workgroup, PART(grid, axis)),
					WORD(ISub, PART(at, axis), PART(base, axis)));
	writer.invocation = WORD(IAdd, WORD(IMul, subgroup, size), lane);
	writer.first = WORD(IMul, WORD(IAdd, WORD(IMul, writer.workgroup, subgroups), subgroup),
			    K(p->loop_count + 1));
	// If lanes that returned early have not rejoined the others, each part writes for itself.
	writer.owns =
		TEST(LogicalAnd, TEST(IEqual, lane, K(0)), TEST(ULessThan, subgroup, subgroups));
	writer.elected = TEST(GroupNonUniformElect, SUBGROUP);
	writer.place = private_variable(p, p->word);
	describe(p, &writer, grid, size);
	return writer;
}

struct region_values {
	uint32_t number; // This alone is no id.
	uint32_t mask, lanes, ticks, steps;
};

static void write_record(struct probe *p, const struct writer *writer, uint32_t wanted,
			 struct region_values region)
{
	uint32_t end = emit_if(p->emitter, TEST(LogicalAnd, writer->elected, wanted));
	uint32_t index = WORD(IAdd, writer->first, K(region.number));
	DO(Store, writer->place, index);
	uint32_t at_home = TEST(LogicalAnd, writer->owns, TEST(ULessThan, index, writer->home));
	uint32_t pooled = emit_if(p->emitter, TEST(LogicalNot, at_home));
	uint32_t claimed = increment(p, writer->buffer, LEVER_AT_CLAIMED);
	DO(Store, writer->place,
	   WORD(Select, TEST(ULessThan, claimed, writer->pool), WORD(IAdd, writer->home, claimed),
		K(~0u)));
	emit_end_if(p->emitter, pooled);

	index = WORD(Load, writer->place);
	uint32_t placed = emit_if(p->emitter, TEST(INotEqual, index, K(~0u)));
	uint32_t quad = WORD(IAdd, WORD(IMul, index, K(QUAD_OF(LEVER_RECORD_WORDS))),
			     K(QUAD_OF(LEVER_HEADER_WORDS)));
	uint32_t head = (region.number + 1) | (region.number ? 1u << 8 : 0);
	uint32_t flags = region.number ? LEVER_RECORD_LOOP << 24 : 0;
	store_quad(p, writer->buffer, quad,
		   QUAD(WORD(BitwiseOr, K(head), WORD(ShiftLeftLogical, region.lanes, K(16))),
			writer->workgroup, WORD(BitwiseAnd, writer->invocation, K(0xffff)),
			PART(region.ticks, 0)));
	uint32_t high = WORD(BitwiseOr, WORD(BitwiseAnd, PART(region.ticks, 1), K(0xffff)),
			     WORD(ShiftLeftLogical, writer->started, K(16)));
	store_quad(p, writer->buffer, WORD(IAdd, quad, K(1)),
		   QUAD(WORD(BitwiseOr, high, K(flags)), region.steps, PART(region.mask, 0),
			PART(region.mask, 1)));
	emit_end_if(p->emitter, placed);
	emit_end_if(p->emitter, end);
}

/** A loop's ticks are its slowest lane's, and its lanes at work are all steps over the most. */
static void write_loop(struct probe *p, const struct writer *writer, uint32_t number)
{
	const struct probe_loop *loop = &p->loops[number];
	uint32_t mask = ballot(p, TEST(INotEqual, WORD(Load, loop->ended), K(0)));
	uint32_t entered = count_lanes(p, mask), steps = WORD(Load, loop->steps);
	uint32_t most = REDUCE(GroupNonUniformUMax, steps);
	uint32_t all = REAL(GroupNonUniformFAdd, SUBGROUP, SpvGroupOperationReduce,
			    REAL(ConvertUToF, steps));
	uint32_t stepped = TEST(INotEqual, most, K(0));
	uint32_t busy = REAL(FDiv, REAL(FMul, all, REAL(ConvertUToF, K(2 * LEVER_LANE_UNIT))),
			     REAL(ConvertUToF, WORD(Select, stepped, most, K(1))));
	uint32_t rounded = WORD(ShiftRightLogical, WORD(IAdd, WORD(ConvertFToU, busy), K(1)), K(1));
	uint32_t lanes = WORD(Select, stepped, rounded, WORD(IMul, entered, K(LEVER_LANE_UNIT)));

	uint32_t ticks = load_pair(p, loop->ticks), high = PART(ticks, 1);
	uint32_t highest = REDUCE(GroupNonUniformUMax, high);
	uint32_t low = REDUCE(GroupNonUniformUMax,
			      WORD(Select, TEST(IEqual, high, highest), PART(ticks, 0), K(0)));
	write_record(p, writer, TEST(INotEqual, entered, K(0)),
		     (struct region_values){ number + 1, mask, lanes, PAIR(low, highest), most });
}

void probe_entry(struct probe *p, uint32_t id, uint32_t inner, uint64_t control)
{
	struct emitter *emitter = p->emitter;
	uint32_t nothing = emit_shared(emitter, SpvOpTypeVoid, 0, NULL, 0);
	uint32_t always = emit_shared(emitter, SpvOpConstantTrue, p->boolean, NULL, 0);
	DO(Function, nothing, id, SpvFunctionControlMaskNone, TYPE(emitter, Function, nothing));
	DO(Label, emit_id(emitter));
	uint32_t started = count_lanes(p, ballot(p, always));
	uint32_t start = read_clock(p);
	VALUE(emitter, FunctionCall, nothing, inner);
	uint32_t ticks = between(p, start, read_clock(p));

	uint32_t mask = ballot(p, always);
	uint32_t lanes = WORD(IMul, count_lanes(p, mask), K(LEVER_LANE_UNIT));
	struct writer writer = find_place(p, control, started);
	write_record(p, &writer, always, (struct region_values){ 0, mask, lanes, ticks, K(0) });
	for (uint32_t i = 0; i < p->loop_count; i++)
		write_loop(p, &writer, i);
	words_instruction(emitter->code, SpvOpReturn, NULL, 0);
	words_instruction(emitter->code, SpvOpFunctionEnd, NULL, 0);
}
