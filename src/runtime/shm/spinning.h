/*
 * Telling that a thread spins: by the tool's marks on its stack's places, or, since JIT code has
 * none, by the instruction with which it tells the processor that it is waiting.
 */
#ifndef LEVER_RUNTIME_SHM_SPINNING_H
#define LEVER_RUNTIME_SHM_SPINNING_H

#include "runtime/shm/sampler_shm.h"

#define SPIN_CALLS_MAX 4 // How deep a loop may call to take its look.
#define CODE_AROUND_BYTES 16

/** Whether the stack, innermost first, is in a spin loop or in what one calls to look. */
static ALWAYS_INLINE bool stack_spins(const struct sampler_shm *shm, const uint32_t *places,
				      size_t depth)
{
	for (size_t i = 0; i <= SPIN_CALLS_MAX && i < depth; i++) {
		uint32_t mark = shm->places[WITHIN(places[i], PLACES_MAX)].spin;
		if (mark != SPIN_LOOKS)
			return mark == SPIN_LOOP || (mark == SPIN_CALLS && i);
	}
	return false;
}

/** The code on either side of the next instruction to run. */
union code_around {
	uint8_t bytes[2 * CODE_AROUND_BYTES];
	uint32_t words[2 * CODE_AROUND_BYTES / 4];
};

/** `pause` is so slow that most interrupts in its loop come just after it. */
static ALWAYS_INLINE bool spins_on_x86(const union code_around *code)
{
	return code->bytes[CODE_AROUND_BYTES - 2] == 0xf3 &&
	       code->bytes[CODE_AROUND_BYTES - 1] == 0x90;
}

/** `yield` takes no time, so an interrupt comes anywhere in its loop. Others use `wfe` or `isb`. */
static ALWAYS_INLINE bool spins_on_arm64(const union code_around *code)
{
	const uint32_t yield = 0xd503203f, wfe = 0xd503205f, isb = 0xd5033fdf;
	// After `isb`, this reads the clock instead: `mrs` of cntvct_el0, into any register.
	const uint32_t read_clock = 0xd53be040;
	bool hints = false, reads_clock = false;
	for (size_t i = 0; i < sizeof(code->words) / sizeof(*code->words); i++) {
		uint32_t word = code->words[i];
		hints |= (word == yield) | (word == wfe) | (word == isb);
		reads_clock |= (word & ~31u) == read_clock;
	}
	return hints && !reads_clock;
}

static ALWAYS_INLINE bool spins(const union code_around *code)
{
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
	return spins_on_arm64(code);
#else
	return spins_on_x86(code);
#endif
}

#endif
