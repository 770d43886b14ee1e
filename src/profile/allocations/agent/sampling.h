/*
 * Chooses the blocks to log, and knows them again when they are freed.
 *
 * A thread has a *sampler* for each of a few kinds of call, told apart by size and by caller. One
 * logs every block until logging takes too much of the thread's time. It then cuts the bytes that
 * it is asked for into *strides*, and logs the block that a random byte of each stride falls in. So
 * rare calls stay exact beside frequent ones, and the estimates have no bias.
 */
#ifndef LEVER_PROFILE_ALLOCATIONS_AGENT_SAMPLING_H
#define LEVER_PROFILE_ALLOCATIONS_AGENT_SAMPLING_H

#include "profile/allocations/agent/agent.h"

#define SIZE_CLASSES 8 // Each is four times the one before.
#define CALLER_BITS 4

/** Starts zeroed, and then logs every block. */
struct block_sampler {
	uint32_t until_chosen; // Bytes before the chosen one.
	uint32_t after_chosen; // From that one to the stride's end.
	// Since the stride's length was last reviewed:
	uint32_t reviewed_us; // The time of that.
	uint32_t thread_cost_us; // What the thread's logging had cost by then.
	uint32_t cost_ns; // What this sampler's has since.
	uint8_t bits, next_bits; // A stride has 2^bits bytes.
};

extern HIDDEN THREAD_LOCAL struct block_sampler lvr_samplers[SIZE_CLASSES << CALLER_BITS];

void lvr_block_sample(struct block_sampler *sampler, struct frame caller, void *block, size_t size);

/** Returns `block`, which the allocator has just given and which may be NULL. */
static ALWAYS_INLINE void *block_allocated(struct frame caller, void *block, size_t size)
{
	if (UNLIKELY(!block || is_allocators_call(caller.pc)))
		return block;
	uint64_t weight = allocation_weight(size);
	unsigned size_class =
		LESSER((unsigned)(60 - __builtin_clzll(weight - 1) + 1) / 2, SIZE_CLASSES - 1);
	// The stack pointer tells apart the callers of a wrapper such as `new`.
	uint64_t hash = (caller.pc + (caller.sp << 16)) * 0x9e3779b97f4a7c15ull;
	struct block_sampler *sampler =
		&lvr_samplers[size_class << CALLER_BITS | hash >> (64 - CALLER_BITS)];
	if (LIKELY(weight <= sampler->until_chosen && !(weight >> sampler->bits)))
		sampler->until_chosen -= (uint32_t)weight;
	else
		lvr_block_sample(sampler, caller, block, size);
	return block;
}

// Logged blocks are marked in a bitmap, with a bit for every 8 bytes. It has a part for each GiB.
#define MARK_BITS 3
#define PART_BITS 30
#define PARTS (1u << (48 - PART_BITS))

extern HIDDEN uint64_t *lvr_mark_parts[PARTS];

/** The word with the block's mark; or NULL if no block near it was ever marked. */
static ALWAYS_INLINE uint64_t *mark_word(uintptr_t address)
{
	uint64_t *part = LOAD(&lvr_mark_parts[(address >> PART_BITS) % PARTS]);
	return part ? &part[address % (1u << PART_BITS) >> MARK_BITS >> 6] : NULL;
}

static ALWAYS_INLINE uint64_t mark_bit(uintptr_t address)
{
	return 1ull << (address >> MARK_BITS) % 64;
}

void lvr_block_forget(uintptr_t address);

/** Call it before the allocator has the block back, and can give it to another thread. */
static ALWAYS_INLINE void block_freeing(const void *block)
{
	const uint64_t *word = mark_word((uintptr_t)block);
	if (word && UNLIKELY(__atomic_load_n(word, __ATOMIC_RELAXED) & mark_bit((uintptr_t)block)))
		lvr_block_forget((uintptr_t)block);
}

#endif
