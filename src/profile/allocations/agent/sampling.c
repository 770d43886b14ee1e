#include "profile/allocations/agent/sampling.h"

#include <errno.h>
#include <sys/mman.h>

// A sampler's stride is reviewed when its logging has cost this much, or after this long.
#define REVIEW_COST_NS NS_PER_MS
#define REVIEW_US 200000
// The stride is doubled if the thread's logging took more than the first of these shares of its
// time, and halved if less than the second.
#define SHARE_MAX 0.04
#define SHARE_MIN 0.01
#define LATER_COST_NS 100 // Of a block's note when it is freed, and of the tool's work on both.
#define COST_MAX_NS 20000 // In a longer note, another task had the core, or the stack was new.
#define STRIDE_BITS_MAX 31
#define PART_BYTES ((1u << PART_BITS >> MARK_BITS) / 8)
#define LATE_FREES 256

THREAD_LOCAL struct block_sampler lvr_samplers[SIZE_CLASSES << CALLER_BITS];
uint64_t *lvr_mark_parts[PARTS];

static THREAD_LOCAL uint64_t thread_cost_ns, dice;

/** Blocks that a thread freed when it could not log, as at its very end. Another logs them. */
static uintptr_t late_frees[LATE_FREES];
static uint32_t has_late_frees;

static bool note_free(uintptr_t address)
{
	return lvr_allocation_note(
		(struct frame){ 0 },
		(struct allocation_note){ .op = NOTE_FREED, .address = address });
}

static void put_off_free(uintptr_t address)
{
	for (size_t i = 0;
	     i < LATE_FREES && (LOAD(&late_frees[i]) || !SWAP_IF(&late_frees[i], 0, address));)
		i++;
	STORE(&has_late_frees, 1);
}

__attribute__((destructor)) static void note_late_frees(void)
{
	if (LIKELY(!LOAD(&has_late_frees)) || !SWAP_IF(&has_late_frees, 1, 0))
		return;
	for (size_t i = 0; i < LATE_FREES; i++) {
		uintptr_t address = LOAD(&late_frees[i]);
		if (address && SWAP_IF(&late_frees[i], address, 0) && !note_free(address)) {
			put_off_free(address);
			return;
		}
	}
}

void lvr_block_forget(uintptr_t address)
{
	__atomic_fetch_and(mark_word(address), ~mark_bit(address), __ATOMIC_RELAXED);
	if (!note_free(address))
		put_off_free(address);
}

static bool mark(uintptr_t address)
{
	uint64_t **part = &lvr_mark_parts[(address >> PART_BITS) % PARTS];
	if (UNLIKELY(!LOAD(part))) {
		int saved = errno;
		uint64_t *fresh =
			lvr_allocator.mmap(NULL, PART_BYTES, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (fresh != MAP_FAILED && !SWAP_IF(part, NULL, fresh))
			lvr_allocator.munmap(fresh, PART_BYTES);
		errno = saved;
	}
	uint64_t *word = mark_word(address);
	if (word)
		__atomic_fetch_or(word, mark_bit(address), __ATOMIC_RELAXED);
	return word;
}

/** Go on by `weight` bytes, less than a stride. Returns the length of the strides chosen in them.
 */
static uint64_t advance(struct block_sampler *sampler, uint64_t weight, int64_t now)
{
	uint64_t chosen = 0, until = sampler->until_chosen;
	while (until < weight) {
		// A sampler that has logged everything so far has no stride under way.
		chosen += sampler->after_chosen ? 1ull << sampler->bits : 0;
		sampler->bits = sampler->next_bits;
		dice = hash_mix(dice + 1, (uint64_t)now);
		uint64_t stride = 1ull << sampler->bits, place = dice >> 32 & (stride - 1);
		until += sampler->after_chosen + place;
		sampler->after_chosen = (uint32_t)(stride - place);
	}
	sampler->until_chosen = (uint32_t)(until - weight);
	return chosen;
}

static void review(struct block_sampler *sampler, uint64_t weight, int64_t now)
{
	uint32_t now_us = (uint32_t)(now / 1000), cost_us = (uint32_t)(thread_cost_ns / 1000);
	uint32_t elapsed_us = now_us - sampler->reviewed_us;
	if (sampler->cost_ns < REVIEW_COST_NS && elapsed_us < REVIEW_US)
		return;
	double share = (double)(cost_us - sampler->thread_cost_us) / GREATER(elapsed_us, 1);
	unsigned weight_bits = 64 - (unsigned)__builtin_clzll(weight);
	if (share > SHARE_MAX && sampler->cost_ns >= REVIEW_COST_NS)
		sampler->next_bits = (uint8_t)LESSER(GREATER(sampler->next_bits + 1u, weight_bits),
						     STRIDE_BITS_MAX);
	else if (share < SHARE_MIN && sampler->next_bits)
		sampler->next_bits--;
	sampler->reviewed_us = now_us;
	sampler->thread_cost_us = cost_us;
	sampler->cost_ns = 0;
}

void lvr_block_sample(struct block_sampler *sampler, struct frame caller, void *block, size_t size)
{
	int64_t start = lvr_monotonic_ns();
	uint64_t weight = allocation_weight(size);
	struct allocation_note note = { NOTE_ALLOCATED, (uintptr_t)block, size, 0 };
	// A block that is as long as a stride stands for itself, and takes no part in the strides.
	if (weight < 1ull << (sampler->after_chosen ? sampler->bits : sampler->next_bits)) {
		note.other = advance(sampler, weight, start);
		if (!note.other)
			return;
	} else if (sampler->next_bits != sampler->bits) {
		sampler->until_chosen = sampler->after_chosen = 0;
	}
	note_late_frees();
	if (!lvr_allocation_note(caller, note))
		return;
	// Without a mark, it would seem to leak.
	if (!mark(note.address))
		note_free(note.address);

	int64_t end = lvr_monotonic_ns();
	uint32_t cost_ns = (uint32_t)LESSER(end - start, COST_MAX_NS) + LATER_COST_NS;
	thread_cost_ns += cost_ns;
	sampler->cost_ns += cost_ns;
	review(sampler, weight, end);
}
