#include "profile/outside/unwinder.h"

#include "runtime/shm/stack_fold.h"

#include <sys/uio.h>

#define STACK_BYTES_MAX (1ull << 30)
#define COPIED_FRAMES_MAX 16384
#define OUTER_FRAMES_MAX 256
#define CONTINUATIONS 1024
#define WINDOW_BYTES 16384
#define PAGE_BYTES 4096
#define READING_SHARE 5 // Reading processes may take one part in this many of the time,
#define READING_BURST_NS (200 * NS_PER_MS) // and this much at once.
#define DOUBTFUL_READINGS_MAX 32
#define CHANGE_RATE_READINGS 32 // The rate is an average over about this many,
#define CHANGE_RATE_MAX 0.1 // and callers that change more often than this are unknown.

/** The frames beyond the end of a copy, as read from the process. */
struct reading {
	uint32_t places[OUTER_FRAMES_MAX], depth;
	uint32_t flags; // enum sample_flag
	// Direct calls whose target is not the next frame's function. A tail call does that, but
	// so does a frame that has been overwritten since the sample.
	uint32_t mismatches;
};

/** What is known of the callers of one frame, at which one thread's copies end. */
struct continuation {
	uint64_t key, batch; // `batch` is when it was last read.
	struct reading last;
	uint32_t shared_depth; // Of the outer end that the readings have in common.
	uint32_t doubtful; // Readings in a row that had more mismatches than `last`.
	double change_rate;
	bool is_steady;
};

struct unwinder {
	struct tasks *tasks;
	VECTOR(uint32_t) places;
	uint64_t batch;
	int64_t reading_paid_until; // The time by which past readings are within their share.
	struct continuation continuations[CONTINUATIONS];
	uintptr_t window_start, window_size;
	char window[WINDOW_BYTES]; // Some of the stack of the process that is being read.
};

struct walk {
	struct unwind unwind;
	struct unwinder *unwinder;
	const struct task_process *process;
	const struct perf_sample *sample;
	bool left_copy; // It needed a word that the copy lacks.
	uintptr_t address; // The last one looked up; recursion asks for it again.
	struct code_facts facts;
};

struct unwinder *unwinder_create(struct tasks *tasks)
{
	struct unwinder *unwinder = allocate(1, sizeof(*unwinder));
	unwinder->tasks = tasks;
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	free(unwinder->places.items);
	free(unwinder);
}

void unwinder_begin_batch(struct unwinder *unwinder)
{
	unwinder->batch++;
}

static bool read_word(const char *bytes, size_t size, uintptr_t offset, uintptr_t *ret)
{
	if (offset > size || size - offset < sizeof(*ret))
		return false;
	memcpy(ret, bytes + offset, sizeof(*ret));
	return true;
}

static bool peek_copy(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	struct walk *walk = CONTAINER_OF(unwind, struct walk, unwind);
	const struct perf_sample *sample = walk->sample;
	bool found = read_word(sample->stack, sample->stack_size, address - sample->frame.sp, ret);
	walk->left_copy |= !found;
	return found;
}

/** Returns how many bytes it got, which is fewer where the mapping ends. */
static size_t read_process(const struct walk *walk, uintptr_t address, void *to, size_t size)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec here = { to, size }, there = { (void *)address, size };
	ssize_t got = process_vm_readv((pid_t)walk->sample->tid, &here, 1, &there, 1, 0);
	return got > 0 ? (size_t)got : 0;
}

static bool peek_process(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	struct walk *walk = CONTAINER_OF(unwind, struct walk, unwind);
	struct unwinder *unwinder = walk->unwinder;
	if (peek_copy(unwind, address, ret) || read_word(unwinder->window, unwinder->window_size,
							 address - unwinder->window_start, ret))
		return true;
	unwinder->window_start = address / PAGE_BYTES * PAGE_BYTES;
	unwinder->window_size =
		read_process(walk, unwinder->window_start, unwinder->window, WINDOW_BYTES);
	return read_word(unwinder->window, unwinder->window_size, address % PAGE_BYTES, ret);
}

static struct code_facts facts_here(struct walk *walk)
{
	uintptr_t address = walk->unwind.frame.pc - !walk->unwind.exact;
	if (address != walk->address)
		walk->facts = tasks_look_up(walk->unwinder->tasks, walk->process, address);
	walk->address = address;
	return walk->facts;
}

/** The function that a place is in, once inlining is undone. */
static uint32_t function_at(const struct walk *walk, uint32_t number)
{
	struct place place = { .outer = number };
	while (place.outer)
		place = code_index_place(walk->unwinder->tasks->code, place.outer);
	return place.function;
}

/** What the instruction before the frame's pc calls, if it is a direct call; or 0. */
static uintptr_t call_target(const struct walk *walk)
{
	uintptr_t pc = walk->unwind.frame.pc;
#ifdef __x86_64__
	struct __attribute__((packed)) {
		uint8_t opcode;
		int32_t distance;
	} call = { 0 };
	read_process(walk, pc - sizeof(call), &call, sizeof(call));
	return call.opcode == 0xe8 ? pc + (uintptr_t)call.distance : 0;
#else
	uint32_t call = 0;
	read_process(walk, pc - sizeof(call), &call, sizeof(call));
	return call >> 26 == 0x25 ? pc - sizeof(call) + (uintptr_t)((int32_t)(call << 6) >> 4) : 0;
#endif
}

static bool calls_other_than(const struct walk *walk, uint32_t callee)
{
	uintptr_t target = call_target(walk);
	if (!target)
		return false;
	struct code_facts facts = tasks_look_up(walk->unwinder->tasks, walk->process, target);
	return facts.rule.kind != RULE_PLT &&
	       function_at(walk, facts.place) != function_at(walk, callee);
}

/** Go on from the last frame of the copy. False unless that leads to the outermost frame. */
static bool read_callers(struct walk *walk, bool is_recursive, struct reading *ret)
{
	struct stack_fold fold = { ret->places, OUTER_FRAMES_MAX, .drops_repeats = is_recursive };
	enum unwind_result result = UNWIND_LOST;
	walk->unwinder->window_size = 0;
	ret->mismatches = 0;
	for (uint32_t steps = 0; steps < UNWIND_STEPS_MAX; steps++) {
		struct code_facts callee = facts_here(walk);
		result = unwind_step(&walk->unwind, callee.rule, peek_process);
		if (result != UNWIND_MOVED)
			break;
		uint32_t place = facts_here(walk).place;
		if (!walk->unwind.exact && !places_include(fold.places, fold.depth, place))
			ret->mismatches += calls_other_than(walk, callee.place);
		stack_fold_add(&fold, place);
	}
	ret->depth = fold.depth;
	ret->flags = fold.flags;
	return result == UNWIND_OUTERMOST;
}

static void weigh_reading(struct continuation *known, const struct reading *fresh)
{
	struct reading *last = &known->last;
	if (last->depth && fresh->mismatches > last->mismatches &&
	    ++known->doubtful < DOUBTFUL_READINGS_MAX)
		return;
	known->doubtful = 0;
	if (!last->depth || fresh->mismatches < last->mismatches) {
		known->is_steady = !fresh->mismatches && !last->depth;
		known->shared_depth = 0;
		*last = *fresh;
		return;
	}

	uint32_t shared = 0;
	while (shared < LESSER(last->depth, fresh->depth) &&
	       last->places[last->depth - 1 - shared] == fresh->places[fresh->depth - 1 - shared])
		shared++;
	bool changed = shared != last->depth || shared != fresh->depth;
	if (changed)
		known->shared_depth =
			known->shared_depth ? LESSER(known->shared_depth, shared) : shared;
	known->change_rate += (changed - known->change_rate) / CHANGE_RATE_READINGS;
	known->is_steady = !changed && known->change_rate < CHANGE_RATE_MAX;
	*last = *fresh;
}

static void refresh(struct continuation *known, struct walk *walk, bool is_recursive)
{
	struct unwinder *unwinder = walk->unwinder;
	int64_t start = lvr_monotonic_ns();
	if (known->batch == unwinder->batch ||
	    unwinder->reading_paid_until > start + READING_BURST_NS * READING_SHARE)
		return;
	known->batch = unwinder->batch;
	struct reading fresh = { 0 };
	if (read_callers(walk, is_recursive, &fresh))
		weigh_reading(known, &fresh);
	unwinder->reading_paid_until = GREATER(unwinder->reading_paid_until, start) +
				       (lvr_monotonic_ns() - start) * READING_SHARE;
}

/** Add the callers of the walk's frame, which are beyond the copy. */
static void add_callers(struct walk *walk, struct unwound *ret)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct frame *frame = &walk->unwind.frame;
	uint32_t place = VECTOR_LAST(&unwinder->places);
	bool is_recursive =
		places_include(unwinder->places.items, unwinder->places.count - 1, place);
	// A recursion has the same callers, however deep it is just now.
	uint64_t key = hash_mix(hash_mix(walk->sample->tid, place), is_recursive ? 0 : frame->sp);
	struct continuation *known = &unwinder->continuations[key % CONTINUATIONS];
	if (known->key != key)
		*known = (struct continuation){ .key = key };
	refresh(known, walk, is_recursive);

	const struct reading *last = &known->last;
	uint32_t count = known->is_steady ? last->depth : known->shared_depth;
	ret->flags = known->is_steady ? last->flags : count ? SAMPLE_GAP : SAMPLE_GAP | SAMPLE_CUT;
	ret->flags |= last->depth ? SAMPLE_READ_LATE : 0;
	if (count && !known->is_steady)
		VECTOR_PUSH(&unwinder->places, PLACE_GAP);
	for (uint32_t i = last->depth - count; i < last->depth; i++)
		VECTOR_PUSH(&unwinder->places, last->places[i]);
}

struct unwound unwinder_unwind(struct unwinder *unwinder, const struct task_process *process,
			       const struct perf_sample *sample)
{
	struct walk walk = {
		.unwind = { sample->frame, sample->link, sample->frame.sp,
			    sample->frame.sp + STACK_BYTES_MAX, .exact = true },
		.unwinder = unwinder,
		.process = process,
		.sample = sample,
	};
	struct unwound unwound = { .flags = SAMPLE_CUT };
	enum unwind_result result = UNWIND_MOVED;
	unwinder->places.count = 0;
	while (result == UNWIND_MOVED && unwinder->places.count < COPIED_FRAMES_MAX) {
		struct code_facts facts = facts_here(&walk);
		struct unwind before = walk.unwind;
		VECTOR_PUSH(&unwinder->places, facts.place);
		result = sample->is_32_bit ? UNWIND_LOST :
					     unwind_step(&walk.unwind, facts.rule, peek_copy);
		if (result == UNWIND_OUTERMOST)
			unwound.flags = 0;
		if (!walk.left_copy)
			continue;
		walk.unwind = before;
		add_callers(&walk, &unwound);
		// With no rule, the frame pointer was a guess, and the stack need not be deep.
		if (facts.rule.kind == RULE_UNKNOWN && !(unwound.flags & SAMPLE_READ_LATE))
			unwound.flags = SAMPLE_CUT;
	}
	unwound.places = unwinder->places.items;
	unwound.depth = unwinder->places.count;
	return unwound;
}
