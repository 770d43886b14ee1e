#include "symbols/perf_map.h"

#include "util/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REREAD_NS (2 * NS_PER_MS)
#define BLOCK_BITS 12
#define CODE_BYTES_MAX (64u << 20) // Of one function.
#define STAT_FIELD_START 22 // See proc(5).
#define GONE_AGE_MAX_S 60 // Samples are read well within this of their process's end.

struct jit_function {
	uint64_t start, size;
	char *name;
};

/** The functions that overlap one block of addresses, the latest last. */
struct jit_block {
	uint64_t number;
	VECTOR(uint32_t) functions;
};

struct perf_map {
	uint64_t pid;
	// Where the process itself would find the file, which may be in a container.
	char *inner_path;
	uid_t owner;
	time_t started; // An older file was left by another process with this pid.
	int64_t read_at;
	ino_t inode;
	off_t offset; // After the last whole line.
	VECTOR(struct jit_function) functions;
	struct map blocks;
};

static void forget_functions(struct perf_map *map)
{
	for (size_t i = 0; i < map->functions.count; i++)
		free(map->functions.items[i].name);
	for (uint32_t i = 0; i < map->blocks.count; i++)
		free(MAP_ROWS(&map->blocks, struct jit_block)[i].functions.items);
	lvr_map_clear(&map->blocks);
	map->functions.count = 0;
	map->offset = 0;
}

void perf_maps_deinit(struct perf_maps *maps)
{
	for (uint32_t i = 0; i < maps->processes.count; i++) {
		struct perf_map *map = &MAP_ROWS(&maps->processes, struct perf_map)[i];
		forget_functions(map);
		free(map->functions.items);
		free(map->inner_path);
		lvr_map_deinit(&map->blocks);
	}
	lvr_map_deinit(&maps->processes);
}

static time_t start_of(uint64_t pid)
{
	char text[1024];
	AUTO_FREE char *path = format("/proc/%lu/stat", pid);
	// The second field is the name, in parentheses. It may hold any character.
	const char *at = lvr_read_text(path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	for (int field = 2; at && field < STAT_FIELD_START; field++)
		at = strchr(at + 1, ' ');
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	// Each of the three clocks is rounded to a second.
	time_t age =
		at ? up.tv_sec - strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK) + 2 : GONE_AGE_MAX_S;
	return time(NULL) - age;
}

/** The pid that a process has in its own namespace. */
static uint64_t inner_pid(uint64_t pid)
{
	char text[4096];
	AUTO_FREE char *path = format("/proc/%lu/status", pid);
	char *line = lvr_read_text(path, text, sizeof(text)) ? strstr(text, "\nNSpid:\t") : NULL;
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtoull(strrchr(line, '\t'), NULL, 10);
}

static void meet_process(struct perf_map *map)
{
	AUTO_FREE char *folder = format("/proc/%lu", map->pid);
	struct stat status;
	map->owner = stat(folder, &status) == 0 ? status.st_uid : geteuid();
	map->started = start_of(map->pid);
	map->inner_path = format("%s/root/tmp/perf-%lu.map", folder, inner_pid(map->pid));
}

static void add_function(struct perf_map *map, const char *line)
{
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16), size = strtoull(size_text, &name, 16);
	if (!size || size > CODE_BYTES_MAX || start + size < start || *name != ' ' || !name[1])
		return;
	uint32_t number = (uint32_t)map->functions.count;
	VECTOR_PUSH(&map->functions, (struct jit_function){ start, size, format("%s", name + 1) });
	for (uint64_t at = start >> BLOCK_BITS; at <= (start + size - 1) >> BLOCK_BITS; at++) {
		struct jit_block *block = MAP_ADD(&map->blocks, struct jit_block, at);
		must(block);
		VECTOR_PUSH(&block->functions, number);
	}
}

/** -1 unless the file is the process's own: anyone can write to /tmp. */
static int open_map(const struct perf_map *map, struct stat *ret)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	AUTO_FREE char *path = format("/tmp/perf-%lu.map", map->pid);
	int fd = open(map->inner_path, flags);
	fd = fd >= 0 ? fd : open(path, flags);
	if (fd < 0 ||
	    (fstat(fd, ret) == 0 && S_ISREG(ret->st_mode) &&
	     (ret->st_uid == map->owner || !ret->st_uid) && ret->st_mtime >= map->started))
		return fd;
	close(fd);
	return -1;
}

static void read_more(struct perf_map *map)
{
	struct stat status;
	int fd = open_map(map, &status);
	if (fd < 0)
		return;
	if (status.st_ino != map->inode || status.st_size < map->offset)
		forget_functions(map);
	map->inode = status.st_ino;
	FILE *file = fdopen(fd, "r");
	must(file);
	fseeko(file, map->offset, SEEK_SET);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	for (ssize_t size;
	     (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
		map->offset += size;
		line[size - 1] = '\0';
		add_function(map, line);
	}
	fclose(file);
}

const char *perf_maps_find(struct perf_maps *maps, uint32_t pid, uint64_t address)
{
	struct perf_map *map = MAP_ADD(&maps->processes, struct perf_map, pid);
	must(map);
	if (!map->inner_path && maps->is_past) {
		map->owner = geteuid();
		map->inner_path = format("/tmp/perf-%u.map", pid);
		read_more(map);
	} else if (!map->inner_path) {
		meet_process(map);
	}
	if (!maps->is_past && lvr_monotonic_ns() - map->read_at >= REREAD_NS) {
		read_more(map);
		map->read_at = lvr_monotonic_ns();
	}
	const struct jit_block *block =
		MAP_FIND(&map->blocks, struct jit_block, address >> BLOCK_BITS);
	for (size_t i = block ? block->functions.count : 0; i-- > 0;) {
		const struct jit_function *function =
			&map->functions.items[block->functions.items[i]];
		if (address - function->start < function->size)
			return function->name;
	}
	return NULL;
}
