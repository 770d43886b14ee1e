#include "import/profiles/code_files.h"

#include "symbols/system_code.h"
#include "symbols/unwinding.h"
#include "util/number.h"
#include "util/path.h"
#include "util/units.h"

#include <ctype.h>
#include <sys/stat.h>

#define FILES_NAMED_MAX 3 // In the warning.
#define PAGE_BYTES 4096

/** A row of a map. */
struct place_in_file {
	uint64_t offset;
	struct stack_frame frame;
	struct rule rule;
	bool has_frame, has_rule;
};

/** A row of a map. */
struct function_in_file {
	uint64_t entry;
	struct stack_frame frame;
	const char *alias; // The best of its names, if it has several;
	int alias_rank; // and how good that is.
};

struct build_id build_id_parse(struct str text)
{
	struct build_id id = { .size = 0 };
	for (; id.size < BUILD_ID_MAX && 2 * id.size + 1 < text.size; id.size++) {
		char pair[] = { text.data[2 * id.size], text.data[2 * id.size + 1], '\0' };
		if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
			return (struct build_id){ .size = 0 };
		id.bytes[id.size] = (char)strtoul(pair, NULL, 16);
	}
	return id;
}

char *build_id_cache_path(const struct build_id *id, const char *name)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char *path = folder ? format("%s/.build-id/", folder) :
			      format("%s/.debug/.build-id/", home ? home : "");
	for (size_t i = 0; i < id->size; i++)
		format_append(&path, "%02x%s", (uint8_t)id->bytes[i], i ? "" : "/");
	format_append(&path, "/%s", name);
	return path;
}

static int64_t written_at(const struct stat *status)
{
	return status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec;
}

int64_t input_written_at(const struct input *input)
{
	struct stat status;
	return fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode) ? written_at(&status) :
									   INT64_MAX;
}

struct profiled_file *code_files_add(struct code_files *files, struct str path, struct build_id id)
{
	uint32_t key[] = { store_string(files->store, path),
			   store_string(files->store, (struct str){ id.bytes, id.size }) };
	struct profiled_file **file = KEYED(&files->files, &files->keys, key);
	if (!*file) {
		*file = allocate(1, sizeof(**file));
		**file = (struct profiled_file){ .path = key[0], .build_id = id };
		files->store->held_bytes += sizeof(**file);
	}
	return *file;
}

/** With no build id, this is all that tells a library from another machine's. */
static bool ends_alike(const struct profiled_file *file)
{
	uint64_t last_page;
	if (!file->code_end)
		return true;
	return module_address_of(&file->module, file->code_end - PAGE_BYTES, &last_page) &&
	       module_code(&file->module).end - last_page <= PAGE_BYTES;
}

static void open_file(const struct code_files *files, struct profiled_file *file)
{
	const char *path = catalog_string(&files->store->catalog, file->path).data;
	struct str id = { file->build_id.bytes, file->build_id.size };
	struct stat status;
	file->is_opened = true;
	if (id.size) {
		AUTO_FREE char *copy =
			build_id_cache_path(&file->build_id, *path == '[' ? "vdso" : "elf");
		file->module = module_load(path, id, 0);
		if (!file->module.module)
			file->module = module_load(copy, id, 0);
	} else if (!files->is_other_host && stat(path, &status) == 0 &&
		   written_at(&status) <= files->recorded_at) {
		file->module = module_load_any(path);
		if (!ends_alike(file))
			module_deinit(&file->module);
	}
}

/** As perf has it, so that both name a function alike; but no name of an obsolete version is best.
 */
static int rank_alias(const char *name, const GElf_Sym *symbol)
{
	const int length_ranks = 1 << 16, underscore_ranks = 16;
	int binding = GELF_ST_BIND(symbol->st_info);
	bool is_obsolete = strchr(name, '@') && !strstr(name, "@@");
	int kind = is_obsolete || !symbol->st_size ? 0 :
		   binding == STB_WEAK		   ? 1 :
		   binding == STB_LOCAL		   ? 2 :
						     3;
	int underscores = (int)LESSER(strspn(name, "_"), (size_t)underscore_ranks - 1);
	return ((kind + 1) * underscore_ranks - underscores) * length_ranks +
	       (int)strnlen(name, (size_t)length_ranks - 1);
}

static void choose_aliases(struct profiled_file *file)
{
	const struct spans *functions = &file->module.functions;
	int count = file->module.module ? dwfl_module_getsymtab(file->module.module) : 0;
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(file->module.module, i, &symbol,
							   &address, NULL, NULL, NULL);
		const struct span *last = name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC ?
						  spans_find(functions, address) :
						  NULL;
		if (!last || last == functions->items || last[-1].start != address)
			continue;
		struct function_in_file *function =
			MAP_ADD(&file->functions, struct function_in_file, address);
		must(function);
		if (rank_alias(name, &symbol) > function->alias_rank) {
			function->alias = name;
			function->alias_rank = rank_alias(name, &symbol);
		}
	}
}

static struct place_in_file *place_of(struct code_files *files, struct profiled_file *file,
				      uint64_t offset)
{
	if (!file->is_opened) {
		open_file(files, file);
		choose_aliases(file);
	}
	// All the code of a file that cannot be read is alike.
	struct place_in_file *place =
		MAP_ADD(&file->places, struct place_in_file, file->module.module ? offset : 0);
	must(place);
	return place;
}

/** The debug information of the system's libraries is slow to load, and of little use. */
static bool wants_lines(const struct code_files *files, const struct profiled_file *file)
{
	return !is_system_library(catalog_string(&files->store->catalog, file->path).data);
}

static uint32_t file_string(struct store *store, char *path)
{
	uint32_t string = path ? catalog_add_formatted(&store->catalog, path_tidy(path)) : 0;
	free(path);
	return string;
}

/** `symbol` is NULL for a function that only the call frame information knows of. */
static struct stack_frame function_at(struct code_files *files, struct profiled_file *file,
				      uint64_t entry, const char *symbol)
{
	struct store *store = files->store;
	struct function_in_file *function =
		MAP_ADD(&file->functions, struct function_in_file, entry);
	must(function);
	if (function->frame.function)
		return function->frame;
	struct named_code code = { .module = file->path };
	symbol = function->alias ? function->alias : symbol;
	if (symbol)
		code.function = samples_symbol(store, (struct str){ symbol, strcspn(symbol, "@") });
	else if (entry)
		code.function = catalog_add_formatted(
			&store->catalog,
			format("%s+0x%lx",
			       path_name(catalog_string(&store->catalog, file->path).data), entry));
	if (symbol && wants_lines(files, file))
		code.file = file_string(
			store, module_line_at(&file->module, entry, true, &code.function_line));
	return function->frame = samples_frame(store, code);
}

struct stack_frame code_files_frame(struct code_files *files, struct profiled_file *file,
				    uint64_t offset)
{
	struct place_in_file *place = place_of(files, file, offset);
	if (place->has_frame)
		return place->frame;
	uint64_t address = 0, unused;
	bool is_code = module_address_of(&file->module, offset, &address);
	const struct span *symbol = is_code ? spans_find(&file->module.functions, address) : NULL;
	uint64_t entry = symbol	 ? symbol->start :
			 is_code ? unwinding_function(&file->module, address, &unused) :
				   0;
	place->has_frame = true;
	place->frame = function_at(files, file, entry, symbol ? symbol->name : NULL);
	if (symbol && wants_lines(files, file))
		place->frame.file =
			file_string(files->store, module_line_at(&file->module, address, false,
								 &place->frame.line));
	return place->frame;
}

struct rule code_files_rule(struct code_files *files, struct profiled_file *file, uint64_t offset)
{
	struct place_in_file *place = place_of(files, file, offset);
	uint64_t address;
	if (!place->has_rule && module_address_of(&file->module, offset, &address))
		place->rule = unwinding_rule(&file->module, address, wants_lines(files, file));
	place->has_rule = true;
	return place->rule;
}

void code_files_deinit(struct code_files *files)
{
	AUTO_FREE char *names = NULL;
	size_t missing = 0;
	for (size_t i = 0; i < files->files.count; i++) {
		struct profiled_file *file = files->files.items[i];
		const char *path = catalog_string(&files->store->catalog, file->path).data;
		if (file->is_opened && !file->module.module && *path != '[' &&
		    missing++ < FILES_NAMED_MAX)
			format_append(&names, "%s%s", names ? ", " : "", path);
		module_deinit(&file->module);
		lvr_map_deinit(&file->places);
		lvr_map_deinit(&file->functions);
		free(file);
	}
	if (missing)
		strings_add(
			&files->store->warnings,
			"found no names for the code in %zu file%s (%s%s): this machine lacks the build that was profiled; "
			"read it where it was recorded, or convert it there with 'lever export'",
			missing, plural(missing), names, missing > FILES_NAMED_MAX ? ", ..." : "");
	lvr_intern_deinit(&files->keys);
	free(files->files.items);
}
