#include "causal/experiments/build_watch.h"

#include "symbols/system_code.h"
#include "util/nomalloc/identity.h"
#include "util/number.h"
#include "util/path.h"

// One of the system's programs with less of the samples than this is a shell or the like, which one
// run happens to catch and another does not.
#define SYSTEM_PROGRAM_SHARE 0.1

void build_watch_deinit(struct build_watch *watch)
{
	program_build_deinit(&watch->build);
	lvr_intern_deinit(&watch->paths);
	free(watch->files.items);
}

/** From its build id; or, as some linkers leave that out, from all that it loads. */
static uint64_t hash_code(Dwfl_Module *module)
{
	const unsigned char *id;
	GElf_Addr unused;
	Elf *elf = dwfl_module_getelf(module, &unused);
	int id_size = dwfl_module_build_id(module, &id, &unused);
	if (id_size > 0)
		return hash_identity(id, (size_t)id_size, 0);
	uint64_t hash = 0;
	size_t size = 0;
	const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
	GElf_Phdr part;
	for (int i = 0; bytes && gelf_getphdr(elf, i, &part); i++) {
		if (part.p_type == PT_LOAD && part.p_offset <= size &&
		    part.p_filesz <= size - part.p_offset)
			hash = hash_identity(bytes + part.p_offset, part.p_filesz, hash);
	}
	return hash;
}

/** Without the version that may follow ".so". */
static uint64_t hash_library_name(const char *path)
{
	const char *name = path_name(path), *version = strstr(name, ".so.");
	return hash_identity(name, version ? (size_t)(version - name) + 3 : strlen(name), 0) >> 16 |
	       1;
}

bool build_watch_update(struct build_watch *watch, const struct sample_counts *counts)
{
	bool changed = false;
	for (uint32_t i = 0; i < MODULES_MAX; i++) {
		const struct code_module *module = &counts->code->modules[i];
		if (watch->seen[i] || !module->in_scope || !module->symbols.module)
			continue;
		bool is_program = counts->code->shm->modules[i].is_program;
		if (is_program && is_system_program(module->path) &&
		    counts->program_ns[i] < SYSTEM_PROGRAM_SHARE * counts->totals.cpu_ns)
			continue;
		watch->seen[i] = changed = true;
		// A file that is rebuilt between two --runs takes the place of the old one.
		uint32_t id = intern_number(&watch->paths, str_from(module->path));
		if (id == watch->files.count)
			VECTOR_PUSH(&watch->files, (struct program_file){ 0 });
		watch->files.items[id] =
			(struct program_file){ is_program ? 0 : hash_library_name(module->path),
					       hash_code(module->symbols.module) >> 16 | 1 };
	}
	if (!changed)
		return false;
	watch->build.files.count = 0;
	for (size_t i = 0; i < watch->files.count; i++)
		program_build_add(&watch->build, watch->files.items[i]);
	return true;
}
