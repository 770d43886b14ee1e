#include "profile/code_index.h"

#include "format/layout.h"
#include "symbols/demangle.h"
#include "symbols/spin_loops.h"
#include "symbols/system_code.h"
#include "symbols/unwinding.h"
#include "util/nomalloc/identity.h"
#include "util/number.h"

#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define JIT_PATH "[jit]"

/** A pattern that is no absolute path may match from any folder on. */
static bool matches_any(const struct strings *patterns, const char *path)
{
	for (size_t i = 0; i < patterns->count; i++) {
		AUTO_FREE char *within = format("%%/%s", patterns->items[i]);
		if (scope_matches(patterns->items[i], path) || scope_matches(within, path))
			return true;
	}
	return false;
}

static bool binary_is_in_scope(const struct code_index *code, const char *path, bool is_program)
{
	const struct strings *patterns = code->scope.binaries;
	if (!patterns || !patterns->count)
		return is_program || !is_system_library(path);
	for (size_t i = 0; i < patterns->count; i++) {
		if (is_program && strcmp(patterns->items[i], "MAIN") == 0)
			return true;
	}
	return matches_any(patterns, path);
}

static bool source_is_in_scope(const struct code_index *code, const char *path)
{
	const struct strings *patterns = code->scope.sources;
	if (patterns && patterns->count)
		return matches_any(patterns, path);
	return !is_system_source(path);
}

/** Every process has the same vDSO, so ours will do. */
static struct symbol_module load_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (image)
		lvr_write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize,
			  0);
	AUTO_FREE char *path = format("/proc/self/fd/%d", fd);
	struct symbol_module module = module_load_any(path);
	close(fd);
	return module;
}

struct code_module *code_index_module(struct code_index *code, uint32_t number)
{
	if (number >= MODULES_MAX || !LOAD(&code->shm->modules[number].ready))
		return NULL;
	struct code_module *module = &code->modules[number];
	const struct shm_module *announced = &code->shm->modules[number];
	if (module->path)
		return module;
	module->path = format("%.*s", PATH_MAX - 1, announced->path);
	struct str build_id = { announced->build_id,
				LESSER(announced->build_id_size, sizeof(announced->build_id)) };
	module->symbols = strcmp(module->path, VDSO_PATH) == 0 ?
				  load_vdso() :
			  announced->build_id_size == BUILD_ID_ANY ?
				  module_load_any(module->path) :
				  module_load(module->path, build_id, LONG_MAX);
	module->is_ours = scope_matches("%/liblever-%.so", module->path);
	// Experiments may try any code of a static program, but an answer names the user's own.
	module->has_libc = code->scope.describes_all && announced->is_program &&
			   program_is_static(module->path);
	module->in_scope =
		!module->is_ours && binary_is_in_scope(code, module->path, announced->is_program);
	return module;
}

static uint64_t identity_of(const char *text)
{
	return text && *text ? hash_identity(text, strlen(text), 0) : 0;
}

uint32_t code_index_add(struct code_index *code, struct code_target target, bool is_fixed)
{
	uint64_t key[] = { target.kind, target.line, identity_of(target.module),
			   identity_of(target.file), identity_of(target.name) };
	uint32_t id = is_fixed ? TARGET_FIXED : intern_number(&code->target_keys, STR_OF(key));
	if (id == code->targets.count)
		VECTOR_PUSH(&code->targets, (struct code_target){ 0 });
	const struct code_target *known = &code->targets.items[id];
	if (is_fixed && known->name && !code->also_fixed &&
	    (strcmp(known->name, target.name) != 0 ||
	     (known->file && target.file && strcmp(known->file, target.file) != 0)))
		code->also_fixed =
			format("%s%s%s", target.name, *target.name && target.file ? " in " : "",
			       target.file ? target.file : "");
	if (!known->name) {
		target.name = format("%s", target.name);
		target.file = target.file ? format("%s", target.file) : NULL;
		code->targets.items[id] = target;
	}
	return id;
}

uint32_t code_index_name(struct code_index *code, enum target_kind kind, const char *name,
			 bool in_scope)
{
	return code_index_add(
		code, (struct code_target){ kind, (char *)name, NULL, 0, in_scope, NULL, NULL },
		false);
}

static uint32_t add_function(struct code_index *code, struct code_module *module,
			     const struct source_frame *frame)
{
	const char *base = strrchr(module->path, '/');
	base = base ? base + 1 : module->path;
	AUTO_FREE char *name = frame->function ? format("%s", frame->function) :
			       frame->entry    ? format("%s+0x%lx", base, frame->entry) :
						 format("[%s]", base);
	const char *file = frame->declared.file, *wanted = code->scope.fixed_function;
	bool by_source = code->scope.sources && code->scope.sources->count;
	bool in_scope = module->in_scope && (frame->function || frame->entry) &&
			(file ? source_is_in_scope(code, file) :
				!by_source && !is_standard_function(name) &&
					 !(module->has_libc && is_libc_function(name)));
	return code_index_add(code,
			      (struct code_target){ TARGET_FUNCTION, name, (char *)file,
						    frame->declared.line, in_scope,
						    code->scope.describes_all ? module->path : NULL,
						    frame->function ? NULL : module },
			      wanted && (function_is_named(name, wanted) ||
					 (!module->in_scope && function_is_variant(name, wanted))));
}

static uint32_t add_line(struct code_index *code, const struct code_module *module,
			 struct source_line at)
{
	const struct source_line *fixed = &code->scope.fixed_line;
	if (!at.file || !at.line)
		return 0;
	bool is_fixed =
		fixed->file && at.line == fixed->line && path_ends_with(at.file, fixed->file);
	bool in_scope = is_fixed || (module->in_scope && source_is_in_scope(code, at.file));
	if (!in_scope && !code->scope.describes_all)
		return 0;
	return code_index_add(code,
			      (struct code_target){ TARGET_LINE, "", (char *)at.file, at.line,
						    in_scope, NULL, NULL },
			      is_fixed);
}

struct table_maker {
	struct code_index *code;
	struct code_module *module;
	VECTOR(struct place_row) rows;
	struct map frames; // struct known_frame
	VECTOR(uint16_t) entries; // The offsets at which functions begin.
	uint32_t function; // The one that the last row's code is inlined into.
};

/** With inlining, a chunk's rows have the same few frames again and again. */
struct known_frame {
	uint64_t key;
	uint32_t line, function;
};

static struct known_frame targets_of(struct table_maker *maker, const struct source_frame *frame)
{
	// The paths stay where they are throughout a walk, but the names do not.
	struct str name = str_from(frame->function ? frame->function : "");
	uint64_t rest[] = { frame->entry, (uintptr_t)frame->declared.file, frame->declared.line,
			    (uintptr_t)frame->at.file, frame->at.line };
	struct known_frame *known =
		MAP_ADD(&maker->frames, struct known_frame,
			hash_identity(name.data, name.size, hash_identity(rest, sizeof(rest), 0)));
	must(known);
	if (!known->function) {
		known->line = add_line(maker->code, maker->module, frame->at);
		known->function = add_function(maker->code, maker->module, frame);
	}
	return *known;
}

static uint32_t add_place(struct code_index *code, struct place place)
{
	uint32_t number = intern_number(&code->places, STR_OF(place));
	code->full |= number >= PLACE_FIRST_STRAY;
	if (number >= PLACE_FIRST_STRAY)
		return 0;
	code->shm->places[number] = place;
	return number;
}

static void add_row(void *context, uint64_t address, const struct source_frame *frames,
		    size_t count)
{
	struct table_maker *maker = context;
	struct code_index *code = maker->code;
	uint32_t place = 0;
	for (size_t i = 0; i < count; i++) {
		struct known_frame frame = targets_of(maker, &frames[i]);
		if (!i && frame.function != maker->function)
			VECTOR_PUSH(&maker->entries, (uint16_t)address);
		maker->function = i ? maker->function : frame.function;
		place = add_place(code, (struct place){ .line = frame.line,
							.function = frame.function,
							.outer = place });
	}
	if (!maker->rows.count || VECTOR_LAST(&maker->rows).place != place)
		VECTOR_PUSH(&maker->rows, (struct place_row){ (uint16_t)address, place });
}

/** For libc's ways to take a look, such as sem_trywait(), and to pass the time; or 0. */
static enum spin_mark mark_by_name(const struct table_maker *maker, uint32_t function)
{
	const char *name = maker->code->targets.items[function].name;
	if (!function || maker->module->in_scope)
		return 0;
	return strstr(name, "sched_yield") ? SPIN_LOOP : strstr(name, "_try") ? SPIN_LOOKS : 0;
}

/** Split the rows, so that spin loops have places of their own. */
static void mark_spin_loops(struct table_maker *maker, uint64_t start)
{
	AUTO_FREE uint8_t *marks = allocate(CHUNK_BYTES, sizeof(*marks));
	struct spin_search search =
		spin_search_module(&maker->module->symbols, start, CHUNK_BYTES, marks);
	spin_hints_mark(&search);
	// The system's own code is large, and gives hints where it spins.
	bool is_searched = !is_system_program(maker->module->path);
	if (is_searched)
		spin_loops_mark(&search);
	for (size_t i = 0; is_searched && i < maker->entries.count; i++)
		spin_looks_mark(&search, maker->entries.items[i]);
	AUTO_FREE struct place_row *rows = maker->rows.items;
	size_t count = maker->rows.count;
	memset(&maker->rows, 0, sizeof(maker->rows));
	for (size_t i = 0; i < count; i++) {
		struct place marked = code_index_place(maker->code, rows[i].place);
		VECTOR_PUSH(&maker->rows, rows[i]);
		uint32_t end = i + 1 < count ? rows[i + 1].offset : CHUNK_BYTES;
		enum spin_mark whole = mark_by_name(maker, marked.function);
		if (whole)
			memset(marks + rows[i].offset, (int)whole, end - rows[i].offset);
		for (uint32_t at = rows[i].offset; marked.function && at < end; at++) {
			if (marks[at] == marked.spin)
				continue;
			marked.spin = marks[at];
			maker->rows.count -= at == rows[i].offset;
			uint32_t place = add_place(maker->code, marked);
			VECTOR_PUSH(&maker->rows, (struct place_row){ (uint16_t)at, place });
		}
	}
}

/** Returns how many of them it had room for: all or none. */
static uint32_t post_table(struct code_index *code, const void *rows, size_t count, size_t size,
			   uint32_t *ret_offset)
{
	code->full |= count * size > TABLE_BYTES - code->table_bytes;
	if (!count || count * size > TABLE_BYTES - code->table_bytes)
		return 0;
	*ret_offset = code->table_bytes;
	memcpy(code->shm->tables + *ret_offset, rows, count * size);
	code->table_bytes += (uint32_t)(count * size);
	return (uint32_t)count;
}

/** False if its module has not been announced yet. */
static bool make_chunk(struct code_index *code, uint32_t slot)
{
	uint64_t key = LOAD(&code->shm->chunk_keys[slot]);
	uint64_t start = key << 16 >> 16 << CHUNK_BITS;
	struct code_module *module = code_index_module(code, (uint32_t)(key >> 48) - 1);
	if (!module)
		return false;

	struct chunk *chunk = &code->shm->chunks[slot];
	struct rules rules = { 0 };
	struct table_maker maker = { .code = code, .module = module };
	// The debug information of the system's libraries is slow to load, and of no use here.
	bool deep = !module->is_ours && (module->in_scope || (code->scope.fixed_line.file &&
							      !is_system_library(module->path)));
	unwinding_rules(&module->symbols, start, deep, &rules);
	// Our agents get a place with no function, which is not the unknown one.
	if (module->is_ours)
		VECTOR_PUSH(&maker.rows,
			    (struct place_row){
				    (uint16_t)start,
				    add_place(code, (struct place){ .spin = SPIN_LOOKS }) });
	else
		lines_walk(&module->symbols, start, deep, add_row, &maker);
	if (!module->is_ours)
		mark_spin_loops(&maker, start);
	chunk->rule_count =
		post_table(code, rules.items, rules.count, sizeof(struct rule), &chunk->rules);
	chunk->row_count = post_table(code, maker.rows.items, maker.rows.count,
				      sizeof(struct place_row), &chunk->rows);
	free(rules.items);
	free(maker.rows.items);
	free(maker.entries.items);
	lvr_map_deinit(&maker.frames);
	STORE(&chunk->ready, 1);
	lvr_futex_bump(&code->shm->answers);
	return true;
}

void code_index_serve(struct code_index *code)
{
	// A request whose process died while making it is skipped, and looked at again each time.
	bool all_done = true;
	for (uint32_t i = code->requests_done;
	     i < LESSER(LOAD(&code->shm->request_count), CHUNKS_MAX); i++) {
		uint32_t slot = LOAD(&code->shm->requests[i]) - 1;
		all_done &= slot < CHUNKS_MAX &&
			    (code->shm->chunks[slot].ready || make_chunk(code, slot));
		code->requests_done += all_done;
	}
}

uint32_t code_index_announce(struct code_index *code, uint64_t key, const char *path,
			     const struct str *build_id, bool is_program)
{
	bool fresh;
	uint32_t slot = lvr_slot_claim(code->shm->module_keys, MODULES_MAX, key | 1, &fresh);
	code->full |= slot == SLOT_NONE;
	if (!fresh)
		return slot;
	struct shm_module *module = &code->shm->modules[slot];
	snprintf(module->path, sizeof(module->path), "%s", path);
	module->is_program = is_program;
	module->build_id_size = build_id ? (uint32_t)build_id->size : BUILD_ID_ANY;
	if (build_id)
		memcpy(module->build_id, build_id->data, build_id->size);
	STORE(&module->ready, 1);
	return slot;
}

const struct chunk *code_index_chunk(struct code_index *code, uint64_t key)
{
	bool fresh;
	uint32_t slot = lvr_slot_claim(code->shm->chunk_keys, CHUNKS_MAX, key, &fresh);
	code->full |= slot == SLOT_NONE;
	if (slot == SLOT_NONE || (!code->shm->chunks[slot].ready && !make_chunk(code, slot)))
		return NULL;
	return &code->shm->chunks[slot];
}

struct code_facts code_index_look_up(struct code_index *code, uint32_t module, uint64_t address)
{
	const struct chunk *chunk =
		module == SLOT_NONE ? NULL : code_index_chunk(code, chunk_key(module, address));
	return chunk ? chunk_facts(code->shm, chunk, address) : (struct code_facts){ 0 };
}

uint32_t code_index_look_up_jit(struct code_index *code, uint32_t pid, uint64_t address)
{
	const char *symbol = perf_maps_find(&code->perf_maps, pid, address);
	if (!symbol)
		return 0;
	AUTO_FREE char *name = demangle(symbol);
	struct code_target target = { TARGET_FUNCTION, name, .in_scope = true, .module = JIT_PATH };
	return add_place(code, (struct place){ .function = code_index_add(code, target, false) });
}

uint32_t code_index_resolve(struct code_index *code, uint32_t place)
{
	if (place - PLACE_FIRST_STRAY >= STRAY_PLACES)
		return place;
	struct stray_place stray = code->shm->stray_places[place - PLACE_FIRST_STRAY];
	return code_index_look_up_jit(code, stray.pid, stray.address);
}

struct place code_index_place(const struct code_index *code, uint32_t number)
{
	struct place place = { 0 };
	if (number && number < intern_count(&code->places))
		memcpy(&place, intern_get(&code->places, number).data, sizeof(place));
	return place;
}

void code_index_init(struct code_index *code, struct sampler_shm *shm, struct scope_options scope)
{
	modules_bound_downloads();
	*code = (struct code_index){ .scope = scope,
				     .shm = shm,
				     .modules = allocate(MODULES_MAX, sizeof(*code->modules)) };
	shm->numbers_strays = scope.describes_all;
	intern_number(&code->places, STR("unknown"));
	intern_number(&code->target_keys, STR("none"));
	intern_number(&code->target_keys, STR("fixed"));
	while (code->targets.count <= TARGET_FIXED)
		VECTOR_PUSH(&code->targets, (struct code_target){ 0 });
}

void code_index_deinit(struct code_index *code)
{
	for (size_t i = 0; i < MODULES_MAX; i++) {
		module_deinit(&code->modules[i].symbols);
		free(code->modules[i].path);
	}
	for (size_t i = 0; i < code->targets.count; i++) {
		free(code->targets.items[i].name);
		free(code->targets.items[i].file);
	}
	perf_maps_deinit(&code->perf_maps);
	free(code->also_fixed);
	free(code->modules);
	free(code->targets.items);
	lvr_intern_deinit(&code->target_keys);
	lvr_intern_deinit(&code->places);
}
