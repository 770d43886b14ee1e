#include "profile/agent/mapped.h"

#include "format/layout.h"
#include "profile/agent/agent.h"
#include "profile/agent/next.h"
#include "profile/agent/seccomp.h"
#include "runtime/modules.h"
#include "util/nomalloc/hash.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RANGES_MAX 1024
#define STRAYS_MAX 64
#define STRAY_BITS 20
#define STRAY_NS NS_PER_S
#define DISCOVERY_TRIES 100
#define DISCOVERY_PAUSE_NS 100000

/** Only ever added to, so that it can be read without the lock. An unloaded one is made empty. */
static struct module_range ranges[RANGES_MAX];
static uint32_t range_count, ranges_added;

/** Where code lately turned out to be in no file, as a JIT's is. Looking is slow. */
static struct stray {
	uintptr_t region;
	int64_t until;
} strays[STRAYS_MAX];

static uint32_t lock; // Never waited for long.
static uint32_t unloads, unloads_seen;
static uint32_t program = SLOT_NONE, pid;

/** What tells a file from others that have been at its path. `path` ends with a NUL. */
static uint64_t version_of(struct str path, struct str build_id)
{
	struct stat file;
	if (build_id.size || path.data[0] != '/' ||
	    NEXT(syscall)(SYS_newfstatat, AT_FDCWD, path.data, &file, 0) != 0)
		return lvr_hash(build_id.data, build_id.size, 0);
	uint64_t facts[] = { file.st_ino, (uint64_t)file.st_size, (uint64_t)file.st_mtim.tv_sec,
			     (uint64_t)file.st_mtim.tv_nsec };
	return lvr_hash(facts, sizeof(facts), 0);
}

static uint32_t announce(struct str path, struct str build_id, bool is_program)
{
	bool fresh;
	uint64_t key = lvr_hash(path.data, path.size, version_of(path, build_id));
	uint32_t slot = lvr_slot_claim(lvr_shm->module_keys, MODULES_MAX, key | 1, &fresh);
	if (fresh) {
		struct shm_module *module = &lvr_shm->modules[slot];
		module->is_program = is_program;
		module->build_id_size = (uint32_t)build_id.size;
		memcpy(module->build_id, build_id.data, build_id.size);
		memcpy(module->path, path.data, path.size);
		STORE(&module->ready, 1);
	}
	return slot;
}

static void add_range(struct module_range range)
{
	uint32_t at = 0;
	while (at < range_count && ranges[at].size)
		at++;
	if (range.module == SLOT_NONE || at == RANGES_MAX)
		return;
	ranges[at].start = range.start;
	ranges[at].bias = range.bias;
	ranges[at].module = range.module;
	STORE(&ranges[at].size, range.size);
	STORE(&range_count, GREATER(range_count, at + 1));
	FETCH_ADD(&ranges_added, 1);
}

static const struct module_range *find_range(uintptr_t address)
{
	for (uint32_t i = 0, count = LOAD(&range_count); i < count; i++) {
		if (address - ranges[i].start < LOAD(&ranges[i].size))
			return &ranges[i];
	}
	return NULL;
}

static void forget_unloaded(void)
{
	unloads_seen = LOAD(&unloads);
	for (uintptr_t start, end; lvr_modules_take_unloaded(&start, &end);) {
		for (uint32_t i = 0; i < range_count; i++) {
			if (ranges[i].start == start)
				STORE(&ranges[i].size, 0);
		}
	}
}

/** Learn which file `address` is in, if any. False if another thread is busy doing the like. */
static bool discover(uintptr_t address)
{
	struct stray *stray = &strays[(address >> STRAY_BITS) % STRAYS_MAX];
	int64_t now = lvr_monotonic_ns();
	if (stray->region == address >> STRAY_BITS && now < stray->until)
		return true;
	if (!SWAP_IF(&lock, 0, 1))
		return false;

	int cancel, saved = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (unloads_seen != LOAD(&unloads))
		forget_unloaded();
	const struct module *found = find_range(address) ? NULL : lvr_modules_find(address);
	if (found) {
		bool is_program = getauxval(AT_PHDR) - found->start < found->end - found->start;
		add_range((struct module_range){
			found->start, found->end - found->start, found->bias,
			announce(str_from(found->path),
				 (struct str){ found->build_id, found->build_id_size },
				 is_program) });
	}
	if (!find_range(address))
		*stray = (struct stray){ address >> STRAY_BITS, now + STRAY_NS };
	STORE(&lock, 0);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return true;
}

void lvr_range_discover(uintptr_t address)
{
	for (int tries = 0; !find_range(address) && !discover(address) && tries < DISCOVERY_TRIES;
	     tries++)
		lvr_futex_wait(&lock, 1, DISCOVERY_PAUSE_NS);
}

uint32_t lvr_ranges_version(void)
{
	return LOAD(&ranges_added);
}

bool lvr_range_at(uint32_t number, struct module_range *ret)
{
	if (number >= LOAD(&range_count))
		return false;
	ret->size = LOAD(&ranges[number].size);
	ret->start = ranges[number].start;
	ret->bias = ranges[number].bias;
	ret->module = ranges[number].module;
	return true;
}

/** The tool looks the address up in the process's perf map. */
static uint32_t number_stray(uintptr_t address)
{
	bool fresh;
	uint32_t slot = lvr_slot_claim(lvr_shm->stray_keys, STRAY_PLACES,
				       hash_mix(address, pid) | 1, &fresh);
	if (fresh)
		lvr_shm->stray_places[slot] = (struct stray_place){ address, pid };
	return slot == SLOT_NONE ? 0 : PLACE_FIRST_STRAY + slot;
}

bool lvr_locate(uintptr_t address, struct location *ret)
{
	static const struct chunk empty;
	struct sampler_shm *shm = lvr_shm;
	const struct module_range *range = find_range(address);
	if (UNLIKELY(!range) && !discover(address))
		return false;
	range = range ? range : find_range(address);
	*ret = (struct location){ .chunk = &empty };
	if (!range) {
		ret->stray = shm->numbers_strays ? number_stray(address) : 0;
		return true;
	}

	bool fresh;
	ret->module = range->module;
	ret->address = address - range->bias;
	uint32_t slot = lvr_slot_claim(shm->chunk_keys, CHUNKS_MAX,
				       chunk_key(ret->module, ret->address), &fresh);
	if (slot == SLOT_NONE)
		return true;
	if (UNLIKELY(fresh)) {
		STORE(&shm->requests[FETCH_ADD(&shm->request_count, 1) % CHUNKS_MAX], slot + 1);
		lvr_futex_bump(&shm->doorbell);
	}
	ret->chunk = &shm->chunks[slot];
	return LOAD(&ret->chunk->ready);
}

void lvr_stack_start(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (vdso)
		add_range((struct module_range){ (uintptr_t)vdso, vdso->e_shoff, (uintptr_t)vdso,
						 announce(STR(VDSO_PATH), STR(""), false) });
	pid = (uint32_t)getpid();
	// Done now, as the program may hide /proc later, or end before its first sample.
	discover(getauxval(AT_PHDR));
	const struct module_range *range = find_range(getauxval(AT_PHDR));
	program = range ? range->module : SLOT_NONE;
}

void lvr_stack_forked(void)
{
	lock = 0;
	pid = (uint32_t)getpid();
}

uint32_t lvr_stack_program(void)
{
	return program;
}

uint32_t lvr_unloads(void)
{
	return LOAD(&unloads);
}

void lvr_close_quietly(void *handle)
{
	NEXT(dlclose)(handle);
}

WRAPPER int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle), saved = errno;
	FETCH_ADD(&unloads, 1);
	if (lvr_shm && !LOAD(&lvr_halted) && SWAP_IF(&lock, 0, 1)) {
		forget_unloaded();
		STORE(&lock, 0);
	}
	errno = saved;
	return result;
}
