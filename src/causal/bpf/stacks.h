/* Walks the current task's stacks, by the same tables as the agents do. */
#ifndef LEVER_CAUSAL_BPF_STACKS_H
#define LEVER_CAUSAL_BPF_STACKS_H

#include "causal/bpf/state.h"

#define CODE_TABLES struct sampler_shm
#define get_tables() get_shm()
#define ask_tool() ring_doorbell()
#include "profile/bpf/unwind.h"

#define INLINE_DEPTH_MAX 16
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
			walk->at.flags |= SAMPLE_FOLDED;
			return 0;
		}
	}
	if (depth >= FRAMES_MAX - 1) {
		for (uint32_t i = FRAMES_MAX / 2; i < FRAMES_MAX - 1; i++)
			walk->frames[i] = LOAD(&walk->frames[i + 1]);
		walk->at.flags |= SAMPLE_GAP;
		depth--;
	}
	walk->frames[WITHIN(depth, FRAMES_MAX)] = place;
	walk->depth = depth + 1;
	return 0;
}

/** Move on to the caller, and note where its address lay. Returns 1 where the walk ends. */
__attribute__((noinline)) int leave_frame(struct task_state *me, uint64_t index)
{
	if (!me || unwind_to_caller(&me->walk.at, index))
		return 1;
	struct walk *walk = &me->walk;
	uint64_t slot = (walk->at.sp + walk->at.rule.pc - walk->first_sp) / 8 + 1;
	if (index < HASHED_FRAMES - 1 && walk->at.rule.pc && slot <= 0xffff)
		walk->memo.slots[index] = (uint16_t)slot;
	return 0;
}

static long walk_frame(uint64_t index, void *context)
{
	struct hook *hook = context;
	struct walk *walk = &hook->me->walk;
	struct sampler_shm *shm = hook->shm;
	uint32_t place = 0;

	// A function that calls itself: the frame before has been looked up, tested and kept.
	if (unwind_address(&walk->at) == walk->at.rule_pc && !walk->hash_only) {
		walk->at.flags |= SAMPLE_FOLDED;
		return leave_frame(hook->me, index) != 0;
	}
	int found = find_code(&walk->at, hook->me->space.number, hook->me->pid, hook->now);
	if (walk->at.module != SLOT_NONE)
		walk->hash =
			hash_mix(walk->hash, walk->at.linked + ((uint64_t)walk->at.module << 48));
	if (found == NOT_READY) {
		walk->ready = false;
		return 1;
	}

	struct chunk *chunk = &shm->chunks[WITHIN(found, CHUNKS_MAX)];
	if (found >= 0 && chunk->row_count && !walk->hash_only) {
		uint64_t at =
			(uint32_t)find_row(chunk->rows, chunk->row_count, sizeof(struct place_row),
					   (uint16_t)walk->at.linked);
		place = ((struct place_row *)table_row(shm, at))->place;
		if (walk->target && place_is_in(place, walk->target))
			walk->hit = true;
	}
	keep_frame(hook->me, place);
	return leave_frame(hook->me, index) != 0;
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
	struct task_state *first = state_of(task->group_leader);
	hook.me->space = claim_space(first ? &first->space : &hook.me->space);
	unwind_begin(&walk->at, registers, !hook.me->in_call);
	walk->first_sp = walk->at.sp;
	walk->memo = (struct memo){ 0 };
	walk->hash = walk->depth = walk->extra_count = 0;
	walk->target = target;
	walk->hash_only = hash_only;
	walk->ready = true;
	walk->hit = false;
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
	struct lock_use locks = { 0 };
	if (me->zones_at)
		bpf_probe_read_user(&locks, sizeof(locks), (void *)(me->zones_at - sizeof(locks)));
	walk->at.flags |= lock_use_flags(locks);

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
	struct scope_shm *scope = get_scope();
	if (!scope || !hook_init(&hook, own_state()))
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
	sample->program =
		(uint16_t)scope->spaces[WITHIN(hook.me->space.number, SPACES_MAX)].program;
	sample->flags = (uint8_t)(flags | walk->at.flags | (walk->at.whole ? 0 : SAMPLE_CUT));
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
