#include "symbols/lines.h"

#include "symbols/source_names.h"
#include "symbols/unwinding.h"

#include <dwarf.h>

#define INLINE_DEPTH_MAX 64
#define NESTING_MAX 256

/** A function, or one inlined call of one. Numbered from 1. */
struct scope {
	char *name;
	uint32_t outer;
	struct source_line declared, called;
};

/** What is known of each byte of the chunk. Inner scopes are painted over outer ones. */
struct canvas {
	struct symbol_module *module;
	uint64_t start; // Without the bias.
	VECTOR(struct scope) scopes;
	struct die_families families;
	struct strings paths;
	struct intern seen; // libdw's pointers to those paths.
	struct pixel {
		uint32_t scope;
		struct source_line at;
	} * pixels;
};

/** Drop "." and "..", which differ between the units that include one header. */
static void tidy_path(char *path)
{
	char *to = path;
	for (const char *from = path; *from;) {
		size_t size = strcspn(from + 1, "/") + 1;
		char *slash = memrchr(path, '/', (size_t)(to - path));
		if (size == 3 && strncmp(from, "/..", 3) == 0 && slash && *path == '/')
			to = slash;
		else if (!(*from == '/' && (size == 1 || (size == 2 && from[1] == '.'))))
			to = (char *)memmove(to, from, size) + size;
		from += size;
	}
	*to = '\0';
}

static const char *keep_path(struct canvas *canvas, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	uint32_t id = lvr_intern_add(&canvas->seen, STR_OF(file));
	must(id != INTERN_NONE);
	if (id == canvas->paths.count) {
		VECTOR_PUSH(&canvas->paths, unit_path(unit, file));
		tidy_path(VECTOR_LAST(&canvas->paths));
	}
	return canvas->paths.items[id];
}

static void paint(struct canvas *canvas, uint64_t from, uint64_t to, uint32_t scope,
		  const struct source_line *at)
{
	from = GREATER(from, canvas->start);
	for (to = LESSER(to, canvas->start + CHUNK_BYTES); from < to; from++) {
		if (at)
			canvas->pixels[from - canvas->start].at = *at;
		else
			canvas->pixels[from - canvas->start].scope = scope;
	}
}

/** Returns its number, or 0 if it has no code in the chunk. */
static uint32_t paint_scope(struct canvas *canvas, Dwarf_Die *unit, Dwarf_Die *die, uint32_t outer)
{
	uint32_t number = 0;
	Dwarf_Addr base, from, to;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &from, &to)) > 0;) {
		if (!from || to <= canvas->start || from >= canvas->start + CHUNK_BYTES)
			continue;
		if (!number) {
			const struct span *symbol = spans_find(&canvas->module->functions,
							       from + canvas->module->dwarf_bias);
			struct scope scope = { source_name(&canvas->families, die,
							   symbol ? symbol->name : NULL),
					       outer, source_declaration(&canvas->families, die),
					       die_line(die, DW_AT_call_file, DW_AT_call_line) };
			scope.declared.file = keep_path(canvas, unit, scope.declared.file);
			scope.called.file = keep_path(canvas, unit, scope.called.file);
			VECTOR_PUSH(&canvas->scopes, scope);
			number = (uint32_t)canvas->scopes.count;
		}
		paint(canvas, from, to, number, NULL);
	}
	return number;
}

static bool may_hold_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
}

static void paint_scopes(struct canvas *canvas, Dwarf_Die *unit, Dwarf_Die *parent, uint32_t outer,
			 int nesting)
{
	Dwarf_Die die;
	for (int end = dwarf_child(parent, &die); !end && nesting < NESTING_MAX;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		uint32_t scope = outer;
		if (tag == DW_TAG_subprogram)
			scope = paint_scope(canvas, unit, &die, 0);
		else if (tag == DW_TAG_inlined_subroutine && outer)
			scope = paint_scope(canvas, unit, &die, outer);
		if (may_hold_code(tag))
			paint_scopes(canvas, unit, &die, scope, nesting + 1);
	}
}

/** The unit that has the functions: another one, if the debug information is split. */
static Dwarf_Die full_unit(struct symbol_module *module, Dwarf_Die *unit)
{
	uint8_t type = 0;
	Dwarf_Die split = { 0 };
	Dwarf_Attribute name;
	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return *unit;
	if (!split.addr && (dwarf_attr(unit, DW_AT_dwo_name, &name) ||
			    dwarf_attr(unit, DW_AT_GNU_dwo_name, &name)))
		module->missing_split_unit = dwarf_formstring(&name);
	return split.addr ? split : *unit;
}

struct row {
	Dwarf_Addr address;
	struct source_line at;
	bool ends;
};

static struct row row_at(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	struct row row = { .at.file = dwarf_linesrc(line, NULL, NULL) };
	int number = 0;
	dwarf_lineaddr(line, &row.address);
	dwarf_lineno(line, &number);
	dwarf_lineendsequence(line, &row.ends);
	row.at.line = (uint32_t)number;
	return row;
}

static void paint_unit(struct canvas *canvas, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count = 0;
	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		count = 0;
	struct row last = { .ends = true };
	for (size_t i = 0; i < count; i++) {
		struct row row = row_at(lines, i);
		if (!last.ends && row.address > canvas->start &&
		    last.address < canvas->start + CHUNK_BYTES) {
			last.at.file = keep_path(canvas, unit, last.at.file);
			const struct span *owner = spans_find(&canvas->module->units, last.address);
			if (owner && owner->unit.addr == unit->addr)
				paint(canvas, last.address, LESSER(row.address, owner->end), 0,
				      &last.at);
		}
		// Line 0 is code that the compiler merged; the line before is the best guess.
		if (!row.at.line && !last.ends && !row.ends)
			row.at = row_at(lines, i - 1).at;
		last = row;
	}
	Dwarf_Die full = full_unit(canvas->module, unit);
	paint_scopes(canvas, unit, &full, 0, 0);
}

/** Each unit once, though it may have many ranges. */
static void for_each_unit(struct symbol_module *module, uint64_t from, uint64_t to,
			  void (*visit)(void *context, Dwarf_Die *unit), void *context)
{
	const struct spans *units = module_units(module);
	CLEANUP(lvr_intern_deinit) struct intern done = { 0 };
	for (struct span *span = units->items; span && span < units->items + units->count; span++) {
		uint32_t before = intern_count(&done);
		if (span->end > from && span->start < to &&
		    lvr_intern_add(&done, STR_OF(span->unit.addr)) == before)
			visit(context, &span->unit);
	}
}

static void visit_painting(void *canvas, Dwarf_Die *unit)
{
	paint_unit(canvas, unit);
}

static void visit_pixel(const struct canvas *canvas, uint64_t address, struct pixel pixel,
			struct source_frame bare, lines_visitor *visit, void *context)
{
	struct source_frame frames[INLINE_DEPTH_MAX], *first = frames + INLINE_DEPTH_MAX;
	for (uint32_t number = pixel.scope;
	     number && number <= canvas->scopes.count && first > frames;) {
		const struct scope *scope = &canvas->scopes.items[number - 1];
		*--first = (struct source_frame){ scope->name, 0, scope->declared, pixel.at };
		pixel.at = scope->called;
		number = scope->outer;
	}
	if (!pixel.scope) {
		bare.at = pixel.at;
		*--first = bare;
	}
	visit(context, address, first, (size_t)(frames + INLINE_DEPTH_MAX - first));
}

void lines_walk(struct symbol_module *module, uint64_t start, bool deep, lines_visitor *visit,
		void *context)
{
	static const struct pixel blank[2];
	struct canvas canvas = { .module = module };
	if (deep && module_units(module)->count) {
		canvas.pixels = allocate(CHUNK_BYTES, sizeof(struct pixel));
		canvas.start = start - module->dwarf_bias;
		for_each_unit(module, canvas.start, canvas.start + CHUNK_BYTES, visit_painting,
			      &canvas);
	}

	struct source_frame bare = { 0 };
	AUTO_FREE char *name = NULL;
	const struct span *symbol = NULL;
	uint64_t unnamed = 0, unnamed_end = 0, end = module_code(module).end;
	for (uint32_t i = 0; i < CHUNK_BYTES && (!i || start + i < end); i++) {
		const struct pixel *pixel = canvas.pixels ? &canvas.pixels[i] : &blank[1];
		bool changed = !i || pixel->scope != pixel[-1].scope ||
			       pixel->at.line != pixel[-1].at.line ||
			       pixel->at.file != pixel[-1].at.file;
		if (!pixel->scope && (!symbol || start + i >= symbol->end)) {
			const struct span *found = spans_find(&module->functions, start + i);
			if (!found && start + i >= unnamed_end)
				unnamed = unwinding_function(module, start + i, &unnamed_end);
			uint64_t entry = found ? 0 : unnamed;
			changed |= found != symbol || entry != bare.entry;
			if (found != symbol) {
				free(name);
				name = found ? symbol_plain_name(found->name) : NULL;
			}
			symbol = found;
			bare = (struct source_frame){ .function = name, .entry = entry };
		}
		if (changed)
			visit_pixel(&canvas, start + i, *pixel, bare, visit, context);
		if (canvas.pixels)
			continue;
		// With symbols alone, nothing changes within a function.
		uint64_t next = symbol ? symbol->end :
					 LESSER(spans_next_start(&module->functions, start + i),
						unnamed_end);
		i = (uint32_t)LESSER(next - start, CHUNK_BYTES) - 1;
	}

	for (size_t i = 0; i < canvas.scopes.count; i++)
		free(canvas.scopes.items[i].name);
	free(canvas.scopes.items);
	die_families_deinit(&canvas.families);
	strings_deinit(&canvas.paths);
	lvr_intern_deinit(&canvas.seen);
	free(canvas.pixels);
}

struct search {
	struct canvas paths;
	struct source_line wanted;
	struct line_search *found;
	bool in_unit;
	const void *instances[LINE_COPIES_MAX]; // Of each address.
};

static bool consider(struct search *search, Dwarf_Die *unit, struct source_line at)
{
	struct line_search *found = search->found;
	if (!at.file || !at.line ||
	    !path_ends_with(keep_path(&search->paths, unit, at.file), search->wanted.file))
		return false;
	found->has_file = search->in_unit = true;
	found->has_line |= at.line == search->wanted.line;
	if (at.line < search->wanted.line)
		found->before = GREATER(found->before, at.line);
	if (at.line > search->wanted.line && (!found->after || at.line < found->after))
		found->after = at.line;
	return at.line == search->wanted.line;
}

/** The function, or the inlined copy of one, that the address is in. */
static const void *instance_at(struct symbol_module *module, Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Die full = full_unit(module, unit), *scopes = NULL;
	int count = dwarf_getscopes(&full, address, &scopes), i = 0;
	while (i + 1 < count && dwarf_tag(&scopes[i]) == DW_TAG_lexical_block)
		i++;
	const void *instance = count > 0 ? scopes[i].addr : unit->addr;
	free(scopes);
	return instance;
}

static void note_start(struct search *search, const void *instance, Dwarf_Addr address)
{
	struct line_search *found = search->found;
	bool known = found->address_count == LINE_COPIES_MAX;
	address += search->paths.module->dwarf_bias;
	for (size_t i = 0; i < found->address_count; i++)
		known |= search->instances[i] == instance || found->addresses[i] == address;
	if (known)
		return;
	search->instances[found->address_count] = instance;
	found->addresses[found->address_count++] = address;
}

static void search_calls(struct search *search, Dwarf_Die *unit, Dwarf_Die *parent,
			 const void *instance, int nesting)
{
	Dwarf_Die die;
	for (int end = dwarf_child(parent, &die); !end && nesting < NESTING_MAX;
	     end = dwarf_siblingof(&die, &die)) {
		Dwarf_Addr base, start, stop;
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine &&
		    consider(search, unit, die_line(&die, DW_AT_call_file, DW_AT_call_line)) &&
		    (dwarf_entrypc(&die, &start) == 0 ||
		     dwarf_ranges(&die, 0, &base, &start, &stop) > 0))
			note_start(search, instance, start);
		if (may_hold_code(dwarf_tag(&die)))
			search_calls(search, unit, &die,
				     dwarf_tag(&die) == DW_TAG_lexical_block ? instance : die.addr,
				     nesting + 1);
	}
}

static void search_unit(void *context, Dwarf_Die *unit)
{
	struct search *search = context;
	Dwarf_Lines *lines;
	size_t count = 0;
	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		return;
	search->in_unit = false;
	for (size_t i = 0; i < count; i++) {
		struct row row = row_at(lines, i);
		bool is_statement = false;
		dwarf_linebeginstatement(dwarf_onesrcline(lines, i), &is_statement);
		if (!row.ends && consider(search, unit, row.at) && is_statement)
			note_start(search, instance_at(search->paths.module, unit, row.address),
				   row.address);
	}
	Dwarf_Die full = full_unit(search->paths.module, unit);
	if (search->in_unit)
		search_calls(search, unit, &full, NULL, 0);
}

void lines_search(struct symbol_module *module, struct source_line wanted, struct line_search *ret)
{
	struct search search = { .paths.module = module, .wanted = wanted, .found = ret };
	for_each_unit(module, 0, UINT64_MAX, search_unit, &search);
	strings_deinit(&search.paths.paths);
	lvr_intern_deinit(&search.paths.seen);
}

char *line_search_nearest(const struct line_search *search)
{
	if (search->before && search->after)
		return format("%u and %u", search->before, search->after);
	return format("%u", search->before ? search->before : search->after);
}
