#include "causal/experiments/bpf_spaces.h"

#include "util/nomalloc/identity.h"
#include "util/nomalloc/proc.h"
#include "util/number.h"

#include <stdio.h>
#include <sys/stat.h>

static uint32_t announce(struct code_index *code, const char *path, const struct stat *file,
			 bool is_program)
{
	uint64_t facts[] = { file->st_dev, file->st_ino, (uint64_t)file->st_size,
			     (uint64_t)file->st_mtim.tv_sec, (uint64_t)file->st_mtim.tv_nsec };
	return code_index_announce(code, hash_identity(facts, sizeof(facts), 0), path, NULL,
				   is_program);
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

/**
 * Fill in the module, which may be SLOT_NONE, and the bias of a mapping. False if it is of no file
 * that can be read.
 */
static bool identify(struct code_index *code, pid_t pid, const char *path, uint64_t offset,
		     struct space_range *range, bool *ret_is_program)
{
	struct stat file = { 0 };
	if (strcmp(path, VDSO_PATH) == 0) {
		range->module = announce(code, path, &file, false);
		range->bias = range->start;
		return true;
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
	return true;
}

/** False if the process is gone. */
static bool read_layout(struct spaces *spaces, pid_t pid, struct layout *ret)
{
	AUTO_FREE char *name = format("/proc/%d/maps", pid);
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	FILE *maps = fopen(name, "re");
	if (!maps)
		return false;
	while (getline(&line, &capacity, maps) > 0) {
		line[strcspn(line, "\n")] = '\0';
		struct mapping mapping = lvr_proc_parse_mapping(line);
		struct space_range range = { .start = mapping.start, .end = mapping.end };
		bool is_program = false;
		if (!mapping.executable ||
		    !identify(spaces->code, pid, mapping.path, mapping.offset, &range, &is_program))
			continue;
		if (range.module == SLOT_NONE || ret->ranges.count == RANGES_MAX) {
			spaces->full = true;
			continue;
		}
		VECTOR_PUSH(&ret->ranges, range);
		ret->program = is_program ? range.module : ret->program;
	}
	fclose(maps);
	return true;
}

bool spaces_add_process(struct spaces *spaces, pid_t pid)
{
	struct layout layout = { 0 };
	read_layout(spaces, pid, &layout);
	free(layout.ranges.items);
	return layout.ranges.count > 0;
}

static void update(struct spaces *spaces, pid_t pid, struct space *space)
{
	struct layout layout = { .program = space->program };
	uint32_t key = LOAD(&space->key);
	if (read_layout(spaces, pid, &layout))
		layout_post(&layout, spaces->scope, space, key);
	free(layout.ranges.items);
}

bool spaces_serve(struct spaces *spaces)
{
	// A process takes a new space with each library that it opens, and leaves the old one's
	// request behind. So only its newest is served; another that is still in use will ask
	// again.
	CLEANUP(lvr_intern_deinit) struct intern served = { 0 };
	uint32_t newest = LOAD(&spaces->scope->spaces_taken);
	for (uint32_t age = 0; age < LESSER(newest, SPACES_MAX); age++) {
		struct space *space = &spaces->scope->spaces[(newest - age) % SPACES_MAX];
		uint32_t pid = LOAD(&space->wanted), before = intern_count(&served);
		if (!pid)
			continue;
		if (intern_number(&served, STR_OF(pid)) == before)
			update(spaces, (pid_t)pid, space);
		STORE(&space->wanted, 0);
	}
	return intern_count(&served) > 0;
}
