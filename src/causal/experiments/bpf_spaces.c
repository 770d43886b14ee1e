#include "causal/experiments/bpf_spaces.h"

#include "util/nomalloc/hash.h"
#include "util/nomalloc/proc.h"

#include <stdio.h>
#include <sys/stat.h>

#define SETTLE_NS NS_PER_S

static uint32_t announce(struct code_index *code, const char *path, const struct stat *file,
			 bool is_program)
{
	bool fresh;
	uint64_t identity[] = { file->st_dev, file->st_ino, (uint64_t)file->st_mtime };
	uint32_t slot = lvr_slot_claim(code->shm->module_keys, MODULES_MAX,
				       lvr_hash(identity, sizeof(identity), 0) | 1, &fresh);
	if (fresh) {
		struct shm_module *module = &code->shm->modules[slot];
		snprintf(module->path, sizeof(module->path), "%s", path);
		module->is_program = is_program;
		module->build_id_size = BUILD_ID_ANY;
		STORE(&module->ready, 1);
	}
	return slot;
}

uint32_t spaces_add_program(struct code_index *code, const char *path)
{
	struct stat file;
	AUTO_FREE char *whole = realpath(path, NULL);
	return whole && stat(whole, &file) == 0 ? announce(code, whole, &file, true) : SLOT_NONE;
}

static bool same_file(const char *path, const struct stat *file)
{
	struct stat other;
	return stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/** Fill in the module and the bias of a mapping. False if it is of no file that can be read. */
static bool identify(struct code_index *code, pid_t pid, const char *path, uint64_t offset,
		     struct space_range *range, bool *ret_is_program)
{
	struct stat file = { 0 };
	if (strcmp(path, VDSO_PATH) == 0) {
		range->module = announce(code, path, &file, false);
		range->bias = range->start;
		return range->module != SLOT_NONE;
	}
	// In a container, the path means another file, or none, to us.
	AUTO_FREE char *inside = format("/proc/%d/root%s", pid, path);
	AUTO_FREE char *program = format("/proc/%d/exe", pid);
	if (str_ends_with(str_from(path), STR(" (deleted)"))) {
		free(inside);
		inside = format("/proc/%d/map_files/%lx-%lx", pid, range->start, range->end);
	}
	if (*path != '/' || stat(inside, &file) != 0 || !S_ISREG(file.st_mode))
		return false;
	path = same_file(path, &file) ? path : inside;
	*ret_is_program = same_file(program, &file);
	uint64_t address;
	if (!elf_address_of(path, offset, &address))
		return false;
	range->bias = range->start - address;
	range->module = announce(code, path, &file, *ret_is_program);
	return range->module != SLOT_NONE;
}

static void add_range(struct space *space, struct space_range range)
{
	uint32_t count = LESSER(space->count, SPACE_RANGES_MAX), at = 0;
	while (at < count &&
	       (space->ranges[at].end <= range.start || space->ranges[at].start >= range.end))
		at++;
	if (at == SPACE_RANGES_MAX)
		return;
	space->ranges[at] = range;
	STORE(&space->count, GREATER(count, at + 1));
}

void spaces_read(struct code_index *code, pid_t pid, struct space *space)
{
	AUTO_FREE char *name = format("/proc/%d/maps", pid);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	uint32_t key = LOAD(&space->key);
	bool found = false;
	FILE *maps = fopen(name, "re");
	while (maps && getline(&line, &capacity, maps) > 0) {
		line[strcspn(line, "\n")] = '\0';
		struct mapping mapping = lvr_proc_parse_mapping(line);
		struct space_range range = { .start = mapping.start, .end = mapping.end };
		bool is_program = false;
		if (!mapping.executable ||
		    !identify(code, pid, mapping.path, mapping.offset, &range, &is_program) ||
		    LOAD(&space->key) != key)
			continue;
		add_range(space, range);
		space->program = is_program ? range.module : space->program;
		found |= space->missing >= range.start && space->missing < range.end;
	}
	if (maps)
		fclose(maps);
	if (!found && maps)
		space->settled_until = lvr_monotonic_ns() + SETTLE_NS;
}

bool spaces_serve(struct code_index *code, struct bpf_shm *kernel)
{
	bool any = false;
	// Each is on a page of its own, so looking at all would hold a core up for a while.
	uint32_t used = LESSER(LOAD(&kernel->spaces_taken), SPACES_MAX - 1) + 1;
	for (struct space *space = kernel->spaces; space < kernel->spaces + used; space++) {
		uint32_t pid = LOAD(&space->wanted);
		if (!pid)
			continue;
		spaces_read(code, (pid_t)pid, space);
		STORE(&space->wanted, 0);
		any = true;
	}
	return any;
}
