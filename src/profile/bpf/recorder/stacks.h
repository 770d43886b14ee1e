/*
 * Gives the current task's stack an id, in the cheapest of three ways: from a memo; by a walk,
 * whose addresses go to the tool; or, while a table is missing, by sending the tool a copy.
 */
#ifndef LEVER_PROFILE_BPF_RECORDER_STACKS_H
#define LEVER_PROFILE_BPF_RECORDER_STACKS_H

#include "profile/bpf/recorder/state.h"

#define CODE_TABLES struct recorder_shm
#define get_tables() get_shm()
#define ask_tool() (void)0 // The copy that follows does.
#include "profile/bpf/unwind.h"

#define PAGE_BYTES 4096
#define NO_MEMO 0xffff

/** Read the return address in a slot, and add it to a hash. */
struct summing {
	struct scratch *scratch;
	struct stack_memo *memo;
	uint64_t sum;
};

static long add_far_slot(uint64_t index, void *context)
{
	struct summing *summing = context;
	uint64_t word = 0, number = summing->memo->near_count + index;
	if (number >= MEMO_FRAMES)
		return 1;
	peek(summing->scratch->first.sp + summing->memo->slots[number] * 8ull, &word);
	summing->sum = hash_mix(summing->sum, word);
	return 0;
}

/** What `memo->returns` would be now. Reading user memory is slow, so near slots share one read. */
__attribute__((noinline)) uint64_t sum_returns(struct scratch *scratch, struct stack_memo *memo)
{
	if (!scratch || !memo)
		return 0;
	struct summing summing = { scratch, memo, 0 };
	uint64_t near = memo->near_count, last = near - 1;
	if (last < MEMO_FRAMES)
		bpf_probe_read_user(scratch->window,
				    (WITHIN(memo->slots[last], WINDOW_WORDS) + 1) * 8,
				    (const void *)scratch->first.sp);
	for (uint64_t i = 0; i < MEMO_FRAMES && i < LOAD(&memo->near_count); i++)
		summing.sum = hash_mix(summing.sum,
				       scratch->window[WITHIN(memo->slots[i], WINDOW_WORDS)]);
	if (memo->count > memo->near_count)
		bpf_loop(memo->count - memo->near_count, add_far_slot, &summing, 0);
	return summing.sum;
}

/** Note where the walk has just found a return address. */
INLINE void note_slot(struct scratch *scratch)
{
	struct stack_memo *memo = &scratch->memo;
	uint64_t count = memo->count,
		 slot = (scratch->at.sp +
			 (scratch->at.rule.kind == RULE_UNKNOWN ? -8 : scratch->at.rule.pc) -
			 scratch->first.sp) /
			8;
	if (!scratch->at.rule.pc && scratch->at.rule.kind != RULE_UNKNOWN)
		return; // It was in the link register, which is part of the key.
	if (count >= MEMO_FRAMES || slot > 0xffff) {
		memo->count = NO_MEMO;
		return;
	}
	memo->slots[count] = (uint16_t)slot;
	memo->count++;
	memo->near_count += slot < WINDOW_WORDS;
}

/** Add the walk's frame to the record, and leave it. Returns 1 where the walk ends. */
__attribute__((noinline)) int keep_frame(struct scratch *scratch, uint64_t index, uint32_t space)
{
	if (!scratch)
		return 1;
	struct stack_report *record = &scratch->stack;
	uint64_t address = unwind_address(&scratch->at);
	if ((address != scratch->at.rule_pc &&
	     find_code(&scratch->at, space, record->head.pid, record->head.time) == NOT_READY) ||
	    scratch->at.rule.kind == RULE_SIGNAL) {
		scratch->needs_copy = true;
		return 1;
	}
	record->addresses[index < INNER_FRAMES ? WITHIN(index, INNER_FRAMES) :
						 INNER_FRAMES + WITHIN(index, OUTER_FRAMES)] =
		address;
	record->depth = (uint32_t)index + 1;
	record->head.stack = hash_mix(record->head.stack, address);
	if (unwind_to_caller(&scratch->at, index))
		return 1;
	note_slot(scratch);
	return 0;
}

struct walking {
	struct scratch *scratch;
	uint32_t space;
};

static long walk_frame(uint64_t index, void *context)
{
	struct walking *walking = context;
	return keep_frame(walking->scratch, index, walking->space) != 0;
}

static long copy_page(uint64_t index, void *context)
{
	struct scratch *scratch = ((struct walking *)context)->scratch;
	struct copy_report *copy = &scratch->copy;
	uint64_t done = copy->size, from = copy->sp + done;
	uint64_t size = LESSER(PAGE_BYTES - from % PAGE_BYTES, scratch->top - from);
	(void)index;
	__asm__ volatile("" : "+r"(size), "+r"(done));
	if (!size || size > PAGE_BYTES || done > COPY_BYTES - PAGE_BYTES ||
	    bpf_probe_read_user(copy->bytes + done, size, (const void *)from) != 0)
		return 1;
	copy->size += size;
	return 0;
}

/** Make a copy_report of the registers in `scratch->first`, with no bytes yet. */
INLINE void begin_copy(struct scratch *scratch, struct space_claim space)
{
	struct copy_report *copy = &scratch->copy;
	copy->head.type = REPORT_COPY;
	copy->head.stack =
		hash_mix(hash_mix(copy->head.tid, copy->head.time), scratch->first.sp) | 1;
	copy->space = space;
	copy->pc = unwind_address(&scratch->first);
	copy->sp = scratch->first.sp;
	copy->fp = scratch->first.fp;
	copy->link = scratch->first.link;
	copy->size = 0;
}

/**
 * The first thread's stack ends at `start_stack`. libc keeps each other's descriptor just above its
 * stack, and tells the kernel of a word in that.
 */
INLINE uint64_t top_of_stack(struct task_struct *task, uint64_t sp)
{
	uint64_t first = BPF_CORE_READ(task, mm, start_stack) + 8,
		 other = (uint64_t)BPF_CORE_READ(task, clear_child_tid);
	return LESSER(first > sp ? first : UINT64_MAX, other > sp ? other : UINT64_MAX);
}

/** Walk or copy the stack. Returns the size of the record. */
__attribute__((noinline)) int read_stack(struct scratch *scratch, uint32_t space, uint32_t key)
{
	if (!scratch)
		return 0;
	struct walking walking = { scratch, space };
	struct stack_report *record = &scratch->stack;
	scratch->at = scratch->first;
	scratch->memo.count = scratch->memo.near_count = 0;
	scratch->needs_copy = record->head.flags & REPORT_32_BIT;
	record->head.stack = hash_mix(key, 1); // Another space may have other code at an address.
	if (!scratch->needs_copy)
		bpf_loop(STEPS_MAX, walk_frame, &walking, 0);
	if (!scratch->needs_copy) {
		record->head.stack |= 1;
		record->flags = scratch->at.flags | (scratch->at.whole ? 0 : SAMPLE_CUT);
		return offsetof(struct stack_report, addresses) +
		       LESSER(record->depth, INNER_FRAMES + OUTER_FRAMES) * 8;
	}
	begin_copy(scratch, (struct space_claim){ space, key });
	scratch->top = top_of_stack(bpf_get_current_task_btf(), scratch->first.sp);
	bpf_loop(COPY_BYTES / PAGE_BYTES, copy_page, &walking, 0);
	return (int)(offsetof(struct copy_report, bytes) + scratch->copy.size);
}

/** libc has no rule for the instruction that makes a thread, as it would be wrong for one of the
 * two. */
INLINE void leave_clone(struct unwinding *first, struct pt_regs *registers,
			const struct task_state *me)
{
#ifdef __TARGET_ARCH_x86
	uint8_t class = me->record.call.class;
	if (class == CLASS_VFORK) {
		first->pc = registers->di; // It has taken its return address off the stack.
		first->exact = false;
	} else if (class == CLASS_CLONE3 || (class == CLASS_CLONE && me->arguments[1])) {
		peek(first->sp, &first->pc);
		first->sp += 8;
		first->exact = false;
	}
#else
	(void)first, (void)registers, (void)me;
#endif
}

/**
 * Leave the id of the current task's stack in `scratch->head`. Returns the size of the record that
 * has to be written for it, or 0. Memos serve only system calls, which come from few places.
 */
__attribute__((noinline)) int identify_stack(struct task_state *me, struct scratch *scratch,
					     int64_t now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct recorder_shm *shm = get_shm();
	if (!me || !scratch || !shm)
		return 0;
	struct pt_regs *registers = (struct pt_regs *)bpf_task_pt_regs(task);
	struct task_state *leader = task->pid == task->tgid ? 0 : any_state_of(task->group_leader);
	struct space_claim space = claim_space(leader ? &leader->space : &me->space);
	scratch->head = head_of(me, REPORT_STACK, now);
	scratch->head.flags = IS_32_BIT(registers) ? REPORT_32_BIT : 0;
	unwind_begin(&scratch->first, registers, !me->in_call);
	if (!me->in_call)
		return read_stack(scratch, space.number, space.key);

	leave_clone(&scratch->first, registers, me);
	uint64_t key = hash_mix(hash_mix(scratch->first.pc, scratch->first.sp),
				scratch->first.link ^ (uint64_t)space.key << 32 ^ shm->memo_epoch);
	uint64_t set = WITHIN(key >> 40, MEMO_SETS) * MEMO_WAYS;
	for (uint64_t way = 0; way < MEMO_WAYS; way++) {
		struct stack_memo *memo = &me->memos[set + way];
		if (me->memo_keys[set + way] == key &&
		    sum_returns(scratch, memo) == memo->returns) {
			scratch->head.stack = memo->stack;
			return 0;
		}
	}

	int size = read_stack(scratch, space.number, space.key);
	if (!scratch->needs_copy && scratch->memo.count != NO_MEMO) {
		// The sum becomes an OR, across which the verifier of Linux 6.1 forgets all bounds.
		uint64_t slot = WITHIN(set + me->next_way++ % MEMO_WAYS, MEMO_SETS * MEMO_WAYS);
		scratch->memo.stack = scratch->head.stack;
		scratch->memo.returns = sum_returns(scratch, &scratch->memo);
		me->memos[slot] = scratch->memo;
		me->memo_keys[slot] = key;
	}
	return size;
}

/** The id of the current task's stack, or 0. That of a system call is taken only once. */
INLINE uint64_t take_stack(void *context, struct task_state *me, enum level level, int64_t now)
{
	if (me->in_call && me->call_stack)
		return me->call_stack;
	struct scratch *scratch = get_scratch(level);
	if (!scratch || me->busy || bpf_get_current_task_btf()->flags & PF_EXITING)
		return 0;
	STORE(&me->busy, true);
	uint32_t size = (uint32_t)identify_stack(me, scratch, now);
	if (size)
		OUTPUT(context, &scratch->copy, size);
	me->call_stack = scratch->head.stack;
	STORE(&me->busy, false);
	return scratch->head.stack;
}

#endif
