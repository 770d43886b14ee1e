#include "profile/agent/raw_seccomp.h"

#include "profile/agent/agent.h"
#include "util/nomalloc/hash.h"

#include <link.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define SETUP_BYTES 96 // The code that sets a call's arguments lies within this much.
#define STUB_BYTES 128 // A function that only makes a system call does so within this much.

struct code {
	const uint8_t *start, *end;
};

static uint32_t word_at(const uint8_t *at)
{
	uint32_t word;
	memcpy(&word, at, sizeof(word));
	return word;
}

// The functions below look at the bytes from `at - BEFORE` to `at + AFTER`.
#ifdef __x86_64__
#define BEFORE 4
#define AFTER 5
#define STEP 1

/** `mov` of a constant, which is at `at`, to a register or to a variable on the stack. */
static bool loads(const uint8_t *at, uint32_t value)
{
	return word_at(at) == value &&
	       ((at[-1] & 0xf8) == 0xb8 || (at[-2] == 0xc7 && (at[-1] & 0xf8) == 0xc0) ||
		(at[-3] == 0xc7 && at[-2] == 0x45) || (at[-4] == 0xc7 && at[-2] == 0x24));
}

static const uint8_t *find_likely_load(const uint8_t *at, const uint8_t *end, uint32_t value)
{
	return memchr(at, (uint8_t)value, (size_t)(end - at));
}

static bool enters_kernel(const uint8_t *at)
{
	return at[0] == 0x0f && at[1] == 0x05;
}

/** How far a `call` or a `jmp` goes; 0 for any other instruction. */
static ptrdiff_t leap_of(const uint8_t *at)
{
	return at[0] == 0xe8 || at[0] == 0xe9 ? 5 + (ptrdiff_t)(int32_t)word_at(at + 1) : 0;
}
#else
#define BEFORE 0
#define AFTER 4
#define STEP 4

/** `movz` to any register, of either width. */
static bool loads(const uint8_t *at, uint32_t value)
{
	return (word_at(at) & 0x7fffffe0) == (0x52800000 | value << 5);
}

static const uint8_t *find_likely_load(const uint8_t *at, const uint8_t *end, uint32_t value)
{
	while (at < end && !loads(at, value))
		at += STEP;
	return at < end ? at : NULL;
}

static bool enters_kernel(const uint8_t *at)
{
	return word_at(at) == 0xd4000001;
}

/** How far a `bl` or a `b` goes; 0 for any other instruction. */
static ptrdiff_t leap_of(const uint8_t *at)
{
	return (word_at(at) & 0x7c000000) == 0x14000000 ? (int32_t)(word_at(at) << 6) >> 4 : 0;
}
#endif

static struct code around(struct code all, const uint8_t *at, ptrdiff_t before, ptrdiff_t after)
{
	return (struct code){ at - LESSER(before, at - all.start),
			      at + LESSER(after, all.end - at) };
}

static bool has_load(struct code part, uint32_t value)
{
	for (const uint8_t *at = part.start; at < part.end; at += STEP) {
		if (loads(at, value))
			return true;
	}
	return false;
}

static bool has_system_call(struct code part)
{
	for (const uint8_t *at = part.start; at < part.end; at += STEP) {
		if (enters_kernel(at))
			return true;
	}
	return false;
}

/** Whether a system call follows `from`: in place, or in a function of the same file. */
static bool leads_to_kernel(struct code all, const uint8_t *from)
{
	struct code next = around(all, from, 0, SETUP_BYTES);
	for (const uint8_t *at = next.start; at < next.end; at += STEP) {
		ptrdiff_t leap = leap_of(at);
		if (leap && leap >= all.start - at && leap < all.end - at &&
		    has_system_call(around(all, at + leap, 0, STUB_BYTES)))
			return true;
	}
	return has_system_call(next);
}

/** Whether the code makes that system call, with `argument` among its arguments unless it is 0. */
static bool makes_call(struct code all, uint32_t number, uint32_t argument)
{
	for (const uint8_t *at = all.start;
	     at < all.end && (at = find_likely_load(at, all.end, number)); at += STEP) {
		if (loads(at, number) && leads_to_kernel(all, at) &&
		    (!argument || has_load(around(all, at, SETUP_BYTES, SETUP_BYTES), argument)))
			return true;
	}
	return false;
}

static bool is_system_library(const char *path)
{
	return strncmp(path, "/lib", 4) == 0 || strncmp(path, "/usr/lib", 8) == 0;
}

static int search_file(struct dl_phdr_info *file, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	// A build starts its compiler many times, and that is large.
	uint64_t key = lvr_hash(file->dlpi_phdr, file->dlpi_phnum * sizeof(*file->dlpi_phdr), 0);
	uint64_t *searched = &lvr_shm->searched[key % MODULES_MAX];
	if (is_system_library(file->dlpi_name) || LOAD(searched) == key)
		return 0;
	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *part = &file->dlpi_phdr[i];
		if (part->p_type != PT_LOAD || (part->p_flags & (PF_R | PF_X)) != (PF_R | PF_X) ||
		    part->p_filesz < BEFORE + AFTER)
			continue;
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		const uint8_t *start = (const uint8_t *)(file->dlpi_addr + part->p_vaddr);
		struct code all = { start + BEFORE, start + part->p_filesz - AFTER };
		if (makes_call(all, SYS_seccomp, 0) || makes_call(all, SYS_prctl, PR_SET_SECCOMP))
			return 1;
	}
	STORE(searched, key);
	return 0;
}

bool lvr_has_raw_seccomp(void)
{
	return dl_iterate_phdr(search_file, NULL);
}
