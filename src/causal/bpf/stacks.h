/* Walks the current task's stacks, by the same tables as the agents do. */
#ifndef LEVER_CAUSAL_BPF_STACKS_H
#define LEVER_CAUSAL_BPF_STACKS_H

#include "causal/bpf/state.h"

#define CHUNK_PROBES 16
#define INLINE_DEPTH_MAX 16
// A walk holds an interrupt up. Beyond the first limit it leaps over recursion; at the second it
// ends.
#define STEPS_BEFORE_LEAPS 512
#define STEPS_MAX 2048
#define CYCLE_FRAMES_MAX 64
#define LEAPS_MAX 48
#define LEAP_BYTES_MAX (256u << 10) // A longer one might land in another thread's stack.
#define NOT_READY (-1)
#define NOWHERE (-2)

// Functions that are not static are verified once, on their own, and so take only numbers.

/** The offset in the tables of the last of `count` rows that starts at or before `offset`. */
__attribute__((noinline)) int find_row(uint32_t at, uint32_t count, uint32_t size, uint32_t offset)
{
	struct sampler_shm *shm = get_shm();
	for (int step = 0; shm && step < CHUNK_BITS; step++) {
		uint32_t half = count / 2;
		uint64_t middle = WITHIN(at + half * size, TABLE_BYTES) & ~3ull;
		// Without a branch, or the verifier would follow every way through.
		int64_t beyond = (int64_t)offset - *(uint16_t *)(shm->tables + middle);
		at += half * size & ~(uint32_t)(beyond >> 63);
		count -= half;
	}
	return (int)at;
}

/** The chunk's number, NOT_READY or NOWHERE. */
__attribute__((noinline)) int find_chunk(uint64_t key)
{
	uint32_t first = (uint32_t)(key * 0x9e3779b97f4a7c15ull >> 40);
	struct sampler_shm *shm = get_shm();
	for (uint32_t probe = 0; shm && probe < CHUNK_PROBES; probe++) {
		uint64_t slot = WITHIN(first + probe, CHUNKS_MAX), there = shm->chunk_keys[slot];
		if (there == key)
			return shm->chunks[slot].ready ? (int)slot : NOT_READY;
		if (there)
			continue;
		if (__sync_val_compare_and_swap(&shm->chunk_keys[slot], 0, key) == 0) {
			shm->requests[WITHIN(FETCH_ADD(&shm->request_count, 1), CHUNKS_MAX)] =
				(uint32_t)slot + 1;
			ring_doorbell();
		}
		return NOT_READY;
	}
	return NOWHERE;
}

/** The range that holds `address`, or NOWHERE. */
__attribute__((noinline)) int find_range(uint32_t space_number, uint64_t address)
{
	struct bpf_shm *kernel = get_kernel();
	if (!kernel)
		return NOWHERE;
	uint64_t table = LOAD(&kernel->spaces[WITHIN(space_number, SPACES_MAX)].table);
	uint64_t at = table >> 32, count = (uint32_t)table;
	for (int step = 0; step < RANGE_BITS && count > 1; step++) {
		uint64_t half = count / 2;
		int64_t beyond =
			(int64_t)(address - kernel->ranges[WITHIN(at + half, RANGES_MAX)].start);
		at += half & ~(uint64_t)(beyond >> 63);
		count -= half;
	}
	struct space_range *range = &kernel->ranges[WITHIN(at, RANGES_MAX)];
	return count && address - range->start < range->end - range->start ? (int)at : NOWHERE;
}

__attribute__((noinline)) int place_is_in(uint32_t number, uint32_t target)
{
	struct sampler_shm *shm = get_shm();
	for (int depth = 0; shm && number && depth < INLINE_DEPTH_MAX; depth++) {
		struct place *place = &shm->places[WITHIN(number, PLACES_MAX)];
		if (place->line == target || place->function == target)
			return 1;
		number = place->outer;
	}
	return 0;
}

__attribute__((noinline)) int kernel_target_at(uint64_t address)
{
	struct bpf_shm *kernel = get_kernel();
	if (!kernel)
		return 0;
	uint64_t at = 0, count = kernel->symbol_count;
	for (int step = 0; step < 18; step++) {
		uint64_t half = count / 2;
		int64_t beyond =
			(int64_t)(address - kernel->symbols[WITHIN(at + half, SYMBOLS_MAX)].start);
		at += half & ~(uint64_t)(beyond >> 63);
		count -= half;
	}
	struct kernel_symbol *symbol = &kernel->symbols[WITHIN(at, SYMBOLS_MAX)];
	return symbol->start <= address ? (int)symbol->target : 0;
}

INLINE bool peek(uint64_t address, uint64_t *ret)
{
	return bpf_probe_read_user(ret, sizeof(*ret), (const void *)address) == 0;
}

INLINE bool step(struct walk *walk, struct rule rule)
{
	uint64_t cfa = (rule.kind == RULE_SP ? walk->sp : walk->fp) + rule.cfa;
	if (rule.kind == RULE_OUTERMOST || rule.kind == RULE_SIGNAL) {
		walk->whole = rule.kind == RULE_OUTERMOST;
		return false;
	}
	if (rule.kind == RULE_UNKNOWN) {
		cfa = walk->fp + 16;
		rule.fp = -16;
		rule.pc = -8;
	} else if (rule.kind == RULE_PLT) {
		cfa = walk->sp + (walk->pc % 16 < 11 ? 8 : 16);
	} else if (rule.kind == RULE_FP_INDIRECT &&
		   (!peek(cfa, &cfa) || !peek(walk->fp, &walk->fp))) {
		return false;
	}
	walk->pc = walk->link;
	if (cfa < walk->sp || (rule.pc && !peek(cfa + rule.pc, &walk->pc)) ||
	    (rule.fp && cfa + rule.fp >= walk->sp && !peek(cfa + rule.fp, &walk->fp)))
		return false;
#ifndef __TARGET_ARCH_x86
	walk->pc &= (1ull << 48) - 1;
#endif
	walk->sp = cfa;
	walk->link = 0;
	walk->exact = false;
	return walk->pc != 0;
}

/** As in runtime/shm/stack_fold.h, but repeats are left out once half of the room is taken. */
__attribute__((noinline)) int keep_frame(struct task_state *me, uint32_t place)
{
	if (!me)
		return 0;
	struct walk *walk = &me->walk;
	uint32_t depth = walk->depth;
	for (uint32_t i = 0; depth >= FRAMES_MAX / 2 && i < FRAMES_MAX && i < LOAD(&walk->depth);
	     i++) {
		if (walk->frames[i] == place) {
			walk->flags |= SAMPLE_FOLDED;
			return 0;
		}
	}
	if (depth >= FRAMES_MAX - 1) {
		for (uint32_t i = FRAMES_MAX / 2; i < FRAMES_MAX - 1; i++)
			walk->frames[i] = LOAD(&walk->frames[i + 1]);
		walk->flags |= SAMPLE_GAP;
		depth--;
	}
	walk->frames[WITHIN(depth, FRAMES_MAX)] = place;
	walk->depth = depth + 1;
	return 0;
}

/**
 * The walk is back at its mark's pc, one cycle of a recursion further out. Leap over more cycles,
 * by ever longer leaps, for as long as each lands on that same return address.
 */
__attribute__((noinline)) int leap_over_recursion(struct task_state *me)
{
	if (!me)
		return 0;
	struct walk *walk = &me->walk;
	uint64_t cycle = walk->sp - walk->mark_sp, from = walk->sp, found;
	walk->mark_sp =
		4 * cycle; // The length of a leap. In the map, the verifier does not track it.
	for (int i = 0; i < LEAPS_MAX; i++) {
		uint64_t length = LOAD(&walk->mark_sp);
		if (!peek(walk->sp + length + walk->rule.pc, &found) || found != walk->pc)
			break;
		walk->sp += length;
		// Doubled while that is under the limit; without a branch, for the verifier.
		STORE(&walk->mark_sp, length << ((2 * length - LEAP_BYTES_MAX) >> 63));
	}
	walk->mark_sp = walk->sp;
	if (walk->sp == from)
		return 0;
	walk->flags |= SAMPLE_GAP;
	if (walk->rule.fp)
		peek(walk->sp + walk->rule.fp, &walk->fp);
	else if (walk->fp - from <= cycle)
		walk->fp += walk->sp - from;
	return 0;
}

/** Move on by `walk.rule`. Returns 1 where the walk ends. */
__attribute__((noinline)) int leave_frame(struct task_state *me, uint64_t index)
{
	if (!me || !step(&me->walk, me->walk.rule))
		return 1;
	struct walk *walk = &me->walk;
	uint64_t slot = (walk->sp + walk->rule.pc - walk->first_sp) / 8 + 1;
	if (index < HASHED_FRAMES - 1 && walk->rule.pc && slot <= 0xffff)
		walk->memo.slots[index] = (uint16_t)slot;
	if (index < STEPS_BEFORE_LEAPS)
		return 0;
	if (index % CYCLE_FRAMES_MAX == 0) {
		walk->mark_pc = walk->pc;
		walk->mark_sp = walk->sp;
	} else if (walk->pc == walk->mark_pc) {
		leap_over_recursion(me);
	}
	if (index == STEPS_MAX - 1)
		walk->flags |= SAMPLE_GAP;
	return 0;
}

static long walk_frame(uint64_t index, void *context)
{
	struct hook *hook = context;
	struct walk *walk = &hook->me->walk;
	struct sampler_shm *shm = hook->shm;
	struct space *space = &hook->kernel->spaces[WITHIN(hook->me->space, SPACES_MAX)];
	struct rule rule = { .kind = RULE_UNKNOWN };
	uint64_t address = walk->pc - !walk->exact;
	uint32_t place = 0;

	// A function that calls itself: the frame before has been looked up, tested and kept.
	if (address == walk->rule_pc && !walk->hash_only) {
		walk->flags |= SAMPLE_FOLDED;
		return leave_frame(hook->me, index) != 0;
	}
	walk->rule_pc = address;
	int found = find_range(hook->me->space, address);
	if (found >= 0) {
		struct space_range *range = &hook->kernel->ranges[WITHIN(found, RANGES_MAX)];
		address -= range->bias;
		walk->hash = hash_mix(walk->hash, address + ((uint64_t)range->module << 48));
		found = find_chunk(chunk_key(range->module, address));
	} else if (hook->now >= space->settled_until) {
		space->missing = address;
		if (__sync_lock_test_and_set(&space->wanted, hook->me->pid) == 0)
			ring_doorbell();
		found = NOT_READY;
	}
	if (found == NOT_READY) {
		walk->ready = false;
		return 1;
	}

	struct chunk *chunk = &shm->chunks[WITHIN(found, CHUNKS_MAX)];
	if (found >= 0 && chunk->rule_count) {
		uint64_t at = (uint32_t)find_row(chunk->rules, chunk->rule_count, sizeof(rule),
						 (uint16_t)address);
		rule = *(struct rule *)(shm->tables + (WITHIN(at, TABLE_BYTES) & ~3ull));
	}
	if (found >= 0 && chunk->row_count && !walk->hash_only) {
		uint64_t at = (uint32_t)find_row(chunk->rows, chunk->row_count,
						 sizeof(struct place_row), (uint16_t)address);
		place = ((struct place_row *)(shm->tables + (WITHIN(at, TABLE_BYTES) & ~3ull)))
				->place;
		if (walk->target && place_is_in(place, walk->target))
			walk->hit = true;
	}
	walk->rule = rule;
	keep_frame(hook->me, place);
	return leave_frame(hook->me, index) != 0;
}

/** A process that has just begun, or lost its slot to another, starts with no ranges. */
INLINE void find_space(struct hook *hook, struct task_struct *task)
{
	struct task_state *me = hook->me, *first = state_of(task->group_leader);
	first = first ? first : me;
	if (!first->space_key ||
	    hook->kernel->spaces[WITHIN(first->space, SPACES_MAX)].key != first->space_key) {
		uint32_t key = FETCH_ADD(&hook->kernel->spaces_taken, 1) + 1;
		struct space *space = &hook->kernel->spaces[WITHIN(key, SPACES_MAX)];
		space->table = 0;
		space->wanted = 0;
		space->settled_until = 0;
		space->key = key;
		first->space = key % SPACES_MAX;
		first->space_key = key;
	}
	me->space = first->space;
	me->space_key = first->space_key;
}

/** Fill in the current task's `walk`. False if a table is missing. */
__attribute__((noinline)) int walk_user(uint32_t target, uint32_t hash_only, int64_t now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct hook hook = { .now = now };
	if (!hook_init(&hook, state_of(task)))
		return 0;
	struct pt_regs *registers = (struct pt_regs *)bpf_task_pt_regs(task);
	struct walk *walk = &hook.me->walk;
	find_space(&hook, task);
	walk->pc = REGISTER_PC(registers);
	walk->sp = walk->first_sp = REGISTER_SP(registers);
	walk->memo = (struct memo){ 0 };
	walk->fp = REGISTER_FP(registers);
	walk->link = REGISTER_LINK(registers);
	walk->hash = walk->depth = walk->extra_count = 0;
	walk->rule_pc = walk->flags = 0;
	walk->target = target;
	walk->hash_only = hash_only;
	walk->exact = !hook.me->in_call;
	walk->ready = true;
	walk->hit = walk->whole = false;
	bpf_loop(hash_only ? HASHED_FRAMES : STEPS_MAX, walk_frame, &hook, 0);
	return walk->ready;
}

/**
 * A hash of what the stack now holds in the slots of memo `number`. Reading user memory is slow, so
 * one read fetches all the slots near the top.
 */
__attribute__((noinline)) uint64_t sum_returns(struct task_state *me, uint32_t number)
{
	if (!me)
		return 0;
	const uint16_t *slots = me->memos[WITHIN(number, MEMOS)].slots;
	uint64_t sum = hash_mix(me->call_pc, me->call_sp), words = 0, word;
	for (int i = 0; i < HASHED_FRAMES - 1 && slots[i] && slots[i] < WINDOW_WORDS; i++)
		words = slots[i];
	words = WITHIN(words, WINDOW_WORDS);
	bpf_probe_read_user(me->window, words * 8, (const void *)me->call_sp);
	for (int i = 0; i < HASHED_FRAMES - 1 && slots[i]; i++) {
		word = me->window[WITHIN(slots[i] - 1, WINDOW_WORDS)];
		if (slots[i] > words)
			peek(me->call_sp + (slots[i] - 1) * 8ull, &word);
		sum = hash_mix(sum, word);
	}
	return sum;
}

/** A hash of the current task's last few calls, which is the same in every process and run. */
__attribute__((noinline)) uint64_t hash_calls(struct task_state *me, int64_t now)
{
	if (!me)
		return 0;
	uint32_t key = (uint32_t)hash_mix(me->call_pc, me->call_sp) | 1;
	for (int i = 0; i < MEMOS; i++) {
		if (me->memo_keys[i] == key && me->memos[i].returns == sum_returns(me, i))
			return me->memos[i].hash;
	}
	if (walk_user(0, true, now)) {
		uint64_t slot = WITHIN(me->next_memo++, MEMOS);
		me->memo_keys[slot] = key;
		me->memos[slot] = me->walk.memo;
		me->memos[slot].hash = me->walk.hash;
		me->memos[slot].returns = sum_returns(me, (uint32_t)slot);
	}
	return me->walk.hash;
}

INLINE void add_extra(struct walk *walk, uint32_t target)
{
	if (!target)
		return;
	walk->extras[WITHIN(walk->extra_count, EXTRAS_MAX)] = target;
	walk->extra_count++;
	if (target == walk->target)
		walk->hit = true;
}

static long add_kernel_frame(uint64_t index, void *context)
{
	struct hook *hook = context;
	struct walk *walk = &hook->me->walk;
	uint64_t frame = WITHIN(walk->kernel_depth - 1 - index, KERNEL_FRAMES_MAX);
	add_extra(walk, (uint32_t)kernel_target_at(walk->kernel_pcs[frame] - (frame != 0)));
	return 0;
}

static long add_zone(uint64_t index, void *context)
{
	struct walk *walk = &((struct hook *)context)->me->walk;
	add_extra(walk, walk->zones[1 + WITHIN(index, SEEN_ZONES_MAX)]);
	return 0;
}

/** After walk_user(): the zones that are open. */
INLINE void walk_zones(struct hook *hook)
{
	struct task_state *me = hook->me;
	struct walk *walk = &me->walk;
	if (me->zones_at &&
	    bpf_probe_read_user(walk->zones, sizeof(walk->zones), (void *)me->zones_at) == 0)
		bpf_loop(LESSER(walk->zones[0], SEEN_ZONES_MAX), add_zone, hook, 0);
}

/** After walk_user(): the kernel's functions, outermost first, then the zones and the process. */
INLINE void walk_extras(struct hook *hook, void *event)
{
	struct task_state *me = hook->me;
	struct walk *walk = &me->walk;
	long size = bpf_get_stack(event, walk->kernel_pcs, KERNEL_FRAMES_MAX * sizeof(uint64_t), 0);
	walk->kernel_depth = size > 0 ? (uint64_t)size / sizeof(uint64_t) : 0;
	bpf_loop(walk->kernel_depth, add_kernel_frame, hook, 0);
	walk_zones(hook);

	uint64_t name[2] = { 0 }, *fixed = (uint64_t *)hook->kernel->fixed_name;
	bpf_probe_read_kernel_str(name, sizeof(name),
				  bpf_get_current_task_btf()->group_leader->comm);
	bool is_fixed = me->pid == hook->kernel->fixed_pid ||
			(name[0] == fixed[0] && name[1] == fixed[1] && name[0]);
	uint32_t hash = (uint32_t)(hash_mix(hash_mix(1, name[0]), name[1]) >> 32);
	uint32_t named =
		PROCESS_NAMED_BIT | (hash * PROCESS_CHILDREN + me->child) % PROCESS_NAMED_BIT;
	add_extra(walk, is_fixed ? TARGET_FIXED :
				   TARGET_PROCESS_BIT | (me->of_command ? named : me->pid));
}

/** Hand the tool the current task's `walk`. */
__attribute__((noinline)) int give_sample(uint32_t weight_ns, uint32_t flags, int64_t now)
{
	struct hook hook;
	if (!hook_init(&hook, own_state()))
		return 0;
	struct sampler_shm *shm = hook.shm;
	struct walk *walk = &hook.me->walk;
	if (LOAD(&shm->samples_given) - LOAD(&shm->samples_taken) + hook.kernel->cores >=
	    shm->sample_slots) {
		FETCH_ADD(&shm->tallies[SHM_LOST_SAMPLES], 1);
		return 0;
	}
	uint64_t number = FETCH_ADD(&shm->samples_given, 1);
	struct shm_sample *sample =
		&shm->samples[WITHIN(number & (shm->sample_slots - 1), SAMPLES_MAX)];
	uint64_t depth = WITHIN(LESSER(walk->depth, FRAMES_MAX - 1), FRAMES_MAX);
	sample->time = now;
	sample->pid = hook.me->pid;
	sample->tid = hook.me->tid;
	sample->weight_ns = weight_ns;
	sample->stage = shm->experiments.step / 2;
	sample->program = (uint16_t)hook.kernel->spaces[WITHIN(hook.me->space, SPACES_MAX)].program;
	sample->flags = (uint8_t)(flags | walk->flags | (walk->whole ? 0 : SAMPLE_CUT));
	sample->depth = (uint8_t)depth;
	sample->extras = (uint8_t)walk->extra_count;
	bpf_probe_read_kernel_str(sample->thread, sizeof(sample->thread),
				  bpf_get_current_task_btf()->group_leader->comm);
	bpf_probe_read_kernel(sample->frames, sizeof(walk->frames), walk->frames);
	bpf_probe_read_kernel(sample->frames + depth, (STACK_MAX - FRAMES_MAX) * sizeof(uint32_t),
			      walk->extras);
	__sync_lock_test_and_set(&sample->ticket, number + 1);
	return 0;
}

#endif
