#include "causal/experiments/bpf_trap.h"

#include "util/nomalloc/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BATCHES 5
#define BATCH_CALLS 20
#define CODE_BYTES 8

#ifdef __x86_64__
static const unsigned char trial_code[TRAP_KINDS][CODE_BYTES] = {
	[TRAP_EMULATED] = { 0x55, 0x5d, 0xc3 }, // push %rbp; pop %rbp; ret
	[TRAP_STEPPED] = { 0x48, 0x85, 0xff, 0xc3 }, // test %rdi, %rdi; ret
};

static size_t marker_size(const unsigned char *code)
{
	return memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; // endbr64
}

/** Pushes of a register, direct calls and jumps, and nop. */
static bool is_emulated(const unsigned char *code)
{
	return (code[code[0] == 0x41] & 0xf8) == 0x50 || code[0] == 0xe8 || code[0] == 0xe9 ||
	       code[0] == 0xeb || code[0] == 0x90 || (code[0] & 0xf0) == 0x70 ||
	       (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}
#else
static const uint32_t trial_code[TRAP_KINDS][CODE_BYTES / 4] = {
	[TRAP_EMULATED] = { 0x14000001, 0xd65f03c0 }, // b .+4; ret
	[TRAP_STEPPED] = { 0xaa0003e0, 0xd65f03c0 }, // mov x0, x0; ret
};

static size_t marker_size(const unsigned char *code)
{
	return memcmp(code, "\x5f\x24\x03\xd5", 4) == 0 ? 4 : 0; // bti c
}

/** Branches, adr and adrp. */
static bool is_emulated(const unsigned char *code)
{
	return (code[3] & 0x7c) == 0x14 || (code[3] & 0x7c) == 0x34 || code[3] == 0x54 ||
	       code[3] == 0xd6 || (code[3] & 0x1f) == 0x10;
}
#endif

enum trap_kind trap_choose(const char *path, uint64_t *offset)
{
	unsigned char code[CODE_BYTES] = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		lvr_read(fd, code, sizeof(code), *offset);
		close(fd);
	}
	*offset += marker_size(code);
	return is_emulated(code + marker_size(code)) ? TRAP_EMULATED : TRAP_STEPPED;
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/** By the median of some batches. The sanitizer would look for a signature before the function. */
__attribute__((no_sanitize("undefined"))) void trap_time(struct trap *trap)
{
	void (*function)(void) = (void (*)(void))trap->code;
	int64_t times[BATCHES];
	for (size_t i = 0; i < BATCHES; i++) {
		int64_t start = lvr_monotonic_ns();
		for (size_t call = 0; call < BATCH_CALLS; call++)
			function();
		times[i] = lvr_monotonic_ns() - start;
	}
	qsort(times, BATCHES, sizeof(*times), by_time);
	int64_t median = times[BATCHES / 2];
	trap->ns = (double)median / BATCH_CALLS;
}

static int set_in(int fd, struct trap *trap, struct loaded *loaded, enum trap_kind kind)
{
	if (write(fd, trial_code[kind], CODE_BYTES) < 0)
		return errno;
	// lever is not in scope, so its visits count for no point.
	AUTO_FREE char *path = format("/proc/self/fd/%d", fd);
	int error = loaded_probe(loaded, path, 0, 0);
	if (error)
		return error;
	void *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code == MAP_FAILED)
		return errno;
	trap->code = code;
	trap_time(trap);
	return 0;
}

int trap_set(struct trap *trap, struct loaded *loaded, enum trap_kind kind)
{
	int fd = memfd_create("lever-uprobe", MFD_CLOEXEC);
	if (fd < 0)
		return errno;
	int error = set_in(fd, trap, loaded, kind);
	close(fd);
	return error;
}

void trap_deinit(struct trap *trap)
{
	if (trap->code)
		munmap(trap->code, CODE_BYTES);
}
