#include "runtime/shm/sampler_shm.h"

#include "util/nomalloc/hash.h"
#include "util/nomalloc/out.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open // Older headers lack these, which have one number everywhere.
#define SYS_pidfd_open 434
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

#define PROBES_MAX 256

uint32_t lvr_slot_claim(uint64_t *keys, uint32_t count, uint64_t key, bool *ret_fresh)
{
	uint32_t first = (uint32_t)(key * 0x9e3779b97f4a7c15ull >> 40);
	*ret_fresh = false;
	for (uint32_t probe = 0; probe < LESSER(count, PROBES_MAX); probe++) {
		uint32_t slot = (first + probe) & (count - 1);
		if (!LOAD(&keys[slot]))
			*ret_fresh = SWAP_IF(&keys[slot], 0, key);
		if (LOAD(&keys[slot]) == key)
			return slot;
	}
	return SLOT_NONE;
}

static bool is_bpf_map(int fd)
{
	static const char expected[] = "anon_inode:bpf-map";
	char path[32], link[sizeof(expected)];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, link, sizeof(link)) == sizeof(link) - 1 &&
	       memcmp(link, expected, sizeof(link) - 1) == 0;
}

/** The kernel engine's memory is a BPF map. No path opens that, so a descriptor is inherited. */
static int open_inherited(char *where)
{
	int number = (int)strtol(where, &where, 10);
	if (is_bpf_map(number))
		return fcntl(number, F_DUPFD_CLOEXEC, 0);
	// A parent has closed it. With the privileges, it can be had from the tool.
	int tool =
		*where == ':' ? (int)syscall(SYS_pidfd_open, strtol(where + 1, NULL, 10), 0) : -1;
	if (tool < 0)
		return -1;
	int fd = (int)syscall(SYS_pidfd_getfd, tool, number, 0);
	close(tool);
	if (fd < 0 || is_bpf_map(fd))
		return fd;
	close(fd);
	return -1;
}

static int open_named(const char *path)
{
	// Once the tool is gone, the path may lead to anything.
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
			       status.st_size == sizeof(struct sampler_shm) ?
		       open(path, O_RDWR | O_CLOEXEC) :
		       -1;
}

struct sampler_shm *lvr_shm_join(void)
{
	char *where = secure_getenv(SHM_VARIABLE);
	uint64_t id = where ? strtoull(where, &where, 16) : 0;
	if (!id || *where++ != ':')
		return NULL;
	int fd = *where == '/' ? open_named(where) : open_inherited(where);
	if (fd < 0)
		return NULL;
	struct sampler_shm *shm =
		mmap(NULL, sizeof(*shm), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (shm == MAP_FAILED)
		return NULL;
	if (shm->id != id || shm->size != sizeof(*shm) || shm_is_closed(shm)) {
		munmap(shm, sizeof(*shm));
		return NULL;
	}
	madvise(shm, sizeof(*shm), MADV_DONTDUMP);
	return shm;
}

static void label_write(struct label *label, const char *name, size_t size)
{
	memcpy(label->text, name, lvr_utf8_shorten((struct str){ name, size }, LABEL_MAX - 1));
	STORE(&label->ready, 1);
}

uint32_t lvr_experiments_point(struct experiment_shm *experiments, enum point_kind kind,
			       const char *name, size_t size)
{
	bool fresh;
	uint32_t slot = lvr_slot_claim(experiments->point_keys, POINTS_MAX,
				       lvr_hash(name, size, kind) | 1, &fresh);
	if (fresh) {
		experiments->points[slot].kind = kind;
		label_write(&experiments->point_names[slot], name, size);
	}
	if (slot == SLOT_NONE)
		STORE(&experiments->excess_points, 1);
	return slot;
}

uint32_t lvr_experiments_zone(struct experiment_shm *experiments, const char *name, size_t size)
{
	bool fresh;
	uint32_t slot = lvr_slot_claim(experiments->zone_keys, ZONES_MAX,
				       lvr_hash(name, size, 0) | 1, &fresh);
	if (fresh)
		label_write(&experiments->zone_names[slot], name, size);
	if (slot == SLOT_NONE)
		STORE(&experiments->excess_zones, 1);
	return slot;
}
