#include "causal/experiments/bpf_spaces.h"

#include "profile/outside/running.h"
#include "util/nomalloc/identity.h"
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

struct reading {
	struct spaces *spaces;
	struct layout *layout;
};

static void add_range(void *context, const struct running_code *code)
{
	const struct reading *reading = context;
	struct layout *layout = reading->layout;
	uint64_t address = 0;
	if (*code->path == '/' && !elf_address_of(code->path, code->offset, &address))
		return;
	uint32_t module =
		announce(reading->spaces->code, code->path, &code->file, code->is_program);
	if (module == SLOT_NONE || layout->ranges.count == RANGES_MAX) {
		reading->spaces->full = true;
		return;
	}
	VECTOR_PUSH(&layout->ranges,
		    (struct space_range){ code->start, code->end, code->start - address, module });
	layout->program = code->is_program ? module : layout->program;
}

/** False if the process is gone. */
static bool read_layout(struct spaces *spaces, pid_t pid, struct layout *ret)
{
	return running_list_code(pid, add_range, &(struct reading){ spaces, ret });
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
