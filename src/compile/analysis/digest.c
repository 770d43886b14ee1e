#include "compile/analysis/digest.h"

#include "compile/analysis/symbol.h"
#include "util/number.h"

#define KIND(name) (1u << KIND_##name)
#define EVERY_EVENT UINT32_MAX

const char *const build_kind_names[KINDS] = { "tu",    "header", "template", "function",
					      "phase", "family", "detail" };

void build_digest_deinit(struct build_digest *digest)
{
	build_namer_deinit(&digest->namer);
	build_index_deinit(&digest->index);
	free(digest->items.items);
	free(digest->events.items);
	free(digest->file_items.items);
	free(digest->keys.items);
	free(digest->stack.items);
	free(digest->parents.items);
	free(digest->selves.items);
	lvr_buffer_deinit(&digest->scratch);
}

struct totals_key build_kind_key(enum build_kind kind, struct str name)
{
	return (struct totals_key){ STR(""), name, build_hash_pair(kind, build_hash(name)) };
}

static uint32_t add_item(struct build_digest *digest, enum build_kind kind, uint32_t key)
{
	uint32_t item = build_index_add(&digest->index, kind, key);
	if (item == digest->items.count)
		VECTOR_PUSH(&digest->items, (struct digest_item){ .includer = BUILD_NONE,
								  .family = BUILD_NONE,
								  .thread = BUILD_NONE });
	return item;
}

static uint32_t name_file(struct build_digest *digest, struct str path)
{
	return build_strings_add(
		digest->trace->strings,
		build_namer_canonical(&digest->namer, path, digest->trace->unit.directory));
}

/** KINDS for an event that is about nothing in particular. */
static enum build_kind kind_of(const struct build_event *event)
{
	switch (event->detail ? event->meaning.role : ROLE_OTHER) {
	case ROLE_HEADER:
		return KIND_HEADER;
	case ROLE_CLASS_TEMPLATE:
	case ROLE_FUNCTION_TEMPLATE:
		return KIND_TEMPLATE;
	case ROLE_FUNCTION_IR:
	case ROLE_FUNCTION_OPT:
	case ROLE_FUNCTION_PASS:
		return KIND_FUNCTION;
	case ROLE_BODY:
	case ROLE_CLASS_BODY:
		// clang gives no more than "operator()".
		return event->meaning.from_clang ? KIND_DETAIL : KIND_FUNCTION;
	default:
		return KINDS;
	}
}

static uint32_t key_of(struct build_digest *digest, const struct build_event *event,
		       enum build_kind kind)
{
	uint32_t *key = &digest->keys.items[event->detail];
	if (*key != BUILD_NONE)
		return *key;
	struct str detail = build_string(digest->trace, event->detail);
	if (kind == KIND_HEADER)
		return *key = name_file(digest, detail);
	struct str steady =
		digest->trace->compiler == COMPILER_CLANG ?
			build_symbol_without_places(detail, digest->namer.place.root,
						    !digest->for_comparison, &digest->scratch) :
			build_symbol_without_hashes(detail, &digest->scratch);
	return *key = steady.data == detail.data ?
			      event->detail :
			      build_strings_add(digest->trace->strings, steady);
}

/** Events come in order, so what an outer one of the same item covers is not counted again. */
static void count_event(struct digest_item *item, const struct build_event *event)
{
	if (item->thread != event->thread) {
		item->thread = event->thread;
		item->counted_until = event->start;
	}
	int64_t from = GREATER(event->start, item->counted_until);
	if (event->end > from) {
		item->total = build_add(item->total, event->end - from);
		item->counted_until = event->end;
	}
	item->count++;
}

static uint32_t item_of(struct build_digest *digest, const struct build_event *event,
			enum build_kind kind)
{
	if (kind == KINDS)
		return BUILD_NONE;
	uint32_t item = add_item(digest, kind, key_of(digest, event, kind));
	count_event(&digest->items.items[item], event);
	if (kind != KIND_TEMPLATE || !digest->with_families)
		return item;
	if (digest->items.items[item].family == BUILD_NONE) {
		struct str name =
			build_symbol_family(build_digest_name(digest, item), &digest->scratch);
		uint32_t family = add_item(digest, KIND_FAMILY,
					   build_strings_add(digest->trace->strings, name));
		digest->items.items[item].family = family;
	}
	count_event(&digest->items.items[digest->items.items[item].family], event);
	return item;
}

static bool is_of(const struct build_digest *digest, size_t event, uint32_t kinds)
{
	return kinds >> digest->events.items[event].kind & 1;
}

/**
 * Give each moment to the event of these kinds that began last, in `selves`, and find their
 * `parents`. No time is counted twice even where events overlap in part, as clang's headers do.
 */
static void sweep(struct build_digest *digest, uint32_t kinds)
{
	const struct build_event *events = digest->trace->events.items;
	size_t count = digest->events.count;
	int64_t *selves = digest->selves.items, now = 0;
	digest->stack.count = 0;
	for (size_t i = 0; i <= count; i++) {
		if (i < count && !is_of(digest, i, kinds))
			continue;
		while (digest->stack.count) {
			uint32_t top = VECTOR_LAST(&digest->stack);
			bool within = i < count && events[top].thread == events[i].thread &&
				      events[top].end > events[i].start;
			int64_t until = within ? events[i].start : events[top].end;
			selves[top] += GREATER(until - now, 0);
			now = GREATER(now, until);
			if (within)
				break;
			digest->stack.count--;
		}
		if (i == count)
			break;
		digest->parents.items[i] =
			digest->stack.count ? VECTOR_LAST(&digest->stack) : BUILD_NONE;
		selves[i] = 0;
		now = events[i].start;
		VECTOR_PUSH(&digest->stack, (uint32_t)i);
	}
}

static void add_phases(struct build_digest *digest)
{
	sweep(digest, EVERY_EVENT);
	int64_t covered = 0;
	for (size_t i = 0; i < digest->events.count; i++) {
		const struct build_event *event = &digest->trace->events.items[i];
		uint32_t parent = digest->parents.items[i];
		uint8_t phase = event->meaning.phase ? event->meaning.phase :
				parent != BUILD_NONE ? digest->events.items[parent].phase :
				event->meaning.role == ROLE_FUNCTION_OPT ? PHASE_OPTIMIZE :
				event->meaning.role			 ? PHASE_PARSE :
									   PHASE_OTHER;
		digest->events.items[i].phase = phase;
		digest->phases[phase] = build_add(digest->phases[phase], digest->selves.items[i]);
		covered = build_add(covered, digest->selves.items[i]);
		int64_t *sum = event->meaning.role == ROLE_PENDING ? &digest->in_pending :
			       event->meaning.role == ROLE_FRONTEND && event->meaning.phase ?
								     &digest->in_frontend :
								     NULL;
		if (sum)
			*sum = build_add(*sum, event->end - event->start);
	}
	digest->phases[PHASE_OTHER] += GREATER(digest->total - covered, 0);
}

static void add_selves(struct build_digest *digest, uint32_t among, uint32_t kinds)
{
	sweep(digest, among);
	for (size_t i = 0; i < digest->events.count; i++) {
		if (!is_of(digest, i, kinds))
			continue;
		uint32_t number = digest->events.items[i].item, parent = digest->parents.items[i];
		struct digest_item *item = &digest->items.items[number];
		int64_t self = digest->selves.items[i];
		item->self = build_add(item->self, self);
		if (item->family != BUILD_NONE)
			digest->items.items[item->family].self =
				build_add(digest->items.items[item->family].self, self);
		if (kinds != KIND(HEADER))
			continue;
		digest->in_headers = build_add(digest->in_headers, self);
		// Items are numbered as they are met, so an includer before it cannot lead back to
		// it.
		if (parent != BUILD_NONE && item->includer == BUILD_NONE &&
		    digest->events.items[parent].item < number)
			item->includer = digest->events.items[parent].item;
	}
}

/** The graph has the headers that were too quick for clang to write, and all of gcc's. */
static void add_includes(struct build_digest *digest)
{
	const struct build_includes *includes = &digest->trace->includes;
	VECTOR_FILL(&digest->file_items, includes->files.count, 0xff);
	uint32_t *items = digest->file_items.items;
	for (uint32_t i = 1; i < includes->files.count; i++) {
		uint32_t key = name_file(digest, intern_get(&includes->paths, i));
		items[i] = build_index_find(&digest->index, KIND_HEADER, key);
		if (items[i] != BUILD_NONE ||
		    (digest->in_headers && digest->trace->compiler == COMPILER_NVCC))
			continue;
		items[i] = add_item(digest, KIND_HEADER, key);
		digest->items.items[items[i]].count = 1;
		digest->items.items[items[i]].includer = items[includes->files.items[i].includer];
	}
	for (size_t i = includes->files.count; i-- > 0;) {
		const struct build_included *file = &includes->files.items[i];
		digest->lines += file->lines;
		if (items[i] == BUILD_NONE)
			continue;
		struct digest_item *item = &digest->items.items[items[i]];
		item->own_lines = file->lines;
		item->lines += file->lines;
		if (items[file->includer] != BUILD_NONE)
			digest->items.items[items[file->includer]].lines += item->lines;
	}
}

/** Whether the trace has a header within another than the one that included it. */
static bool is_misnested(const struct build_digest *digest)
{
	const struct build_includes *includes = &digest->trace->includes;
	const uint32_t *items = digest->file_items.items;
	for (size_t i = 1; i < includes->files.count; i++) {
		const struct digest_item *item = &digest->items.items[items[i]];
		if (item->count == 1 && item->includer != items[includes->files.items[i].includer])
			return true;
	}
	return false;
}

/**
 * Where a header ends in a template, clang 14 and 15 end its event only with the next header's.
 * The preprocessor's graph is right, so add the self times up along that.
 */
static void renest_headers(struct build_digest *digest)
{
	const struct build_includes *includes = &digest->trace->includes;
	const uint32_t *items = digest->file_items.items;
	for (size_t i = 1; i < includes->files.count; i++) {
		struct digest_item *item = &digest->items.items[items[i]];
		item->includer = items[includes->files.items[i].includer];
		item->total = item->self;
	}
	for (size_t i = includes->files.count; i-- > 1;) {
		const struct digest_item *item = &digest->items.items[items[i]];
		if (item->includer != BUILD_NONE)
			digest->items.items[item->includer].total =
				build_add(digest->items.items[item->includer].total, item->total);
	}
}

static uint32_t name_unit(struct build_digest *digest)
{
	struct build_trace *trace = digest->trace;
	const char *source = build_trace_source(trace);
	if (source && trace->sources.count > 1) {
		AUTO_FREE char *name =
			format("%s and %zu more",
			       build_namer_canonical(&digest->namer, str_from(source), NULL).data,
			       trace->sources.count - 1);
		return build_strings_add(trace->strings, str_from(name));
	}
	return source ? name_file(digest, str_from(source)) :
			build_strings_add(trace->strings, str_from(trace->relative));
}

/** CMake keeps a target's objects, and so clang's traces, in CMakeFiles/TARGET.dir. */
static uint32_t name_program(struct build_digest *digest)
{
	static const char mark[] = "CMakeFiles/";
	struct build_trace *trace = digest->trace;
	const char *path = trace->unit.object ? trace->unit.object : trace->relative;
	const char *start = strstr(path, mark), *end = start ? strstr(start, ".dir/") : NULL;
	if (end) {
		AUTO_FREE char *target = format(
			"%.*s", (int)(end - start - (ptrdiff_t)strlen(mark)), start + strlen(mark));
		return build_strings_add(trace->strings, str_from(target));
	}
	for (uint32_t i = 0; i < digest->items.count; i++) {
		if (build_digest_kind(digest, i) != KIND_FUNCTION)
			continue;
		const char *name = build_digest_name(digest, i).data;
		if (strcmp(name, "main") == 0 || strncmp(name, "main [", 6) == 0)
			return digest->name;
	}
	return BUILD_NONE;
}

/** A template's instance, or a function of the standard library, is the same in every program. */
static void mark_own_functions(struct build_digest *digest)
{
	digest->program = name_program(digest);
	for (uint32_t i = 0; digest->program != BUILD_NONE && i < digest->items.count; i++) {
		if (build_digest_kind(digest, i) != KIND_FUNCTION)
			continue;
		struct str name = build_digest_name(digest, i);
		struct str scope = strchr(name.data, '<') ? STR("std") : build_symbol_scope(name);
		digest->items.items[i].of_program =
			!str_equal(scope, STR("std")) && strncmp(scope.data, "__", 2) != 0;
	}
}

static void hash_items(struct build_digest *digest)
{
	for (uint32_t i = 0; i < digest->items.count; i++) {
		const struct build_identity *identity = &digest->index.list.items[i];
		struct digest_item *item = &digest->items.items[i];
		item->hash = build_hash_pair(identity->group,
					     build_string_hash(digest->trace, identity->key));
		if (item->of_program)
			item->hash = build_hash_pair(
				item->hash, build_string_hash(digest->trace, digest->program));
	}
}

/** Compilers write the inner of two events first, so of two with one span the later is outer. */
static void order_outer_first(struct build_trace *trace)
{
	if (trace->outer_first)
		return;
	trace->outer_first = true;
	struct build_event *events = trace->events.items;
	for (size_t first = 0, end; first < trace->events.count; first = end) {
		for (end = first + 1; end < trace->events.count &&
				      events[end].start == events[first].start &&
				      events[end].end == events[first].end &&
				      events[end].thread == events[first].thread;)
			end++;
		for (size_t a = first, b = end - 1; a < b; a++, b--) {
			struct build_event inner = events[a];
			events[a] = events[b];
			events[b] = inner;
		}
	}
}

void build_digest_take(struct build_digest *digest, struct build_trace *trace)
{
	const uint32_t itemised = KIND(HEADER) | KIND(TEMPLATE) | KIND(FUNCTION) | KIND(DETAIL);
	size_t count = trace->events.count;
	digest->trace = trace;
	digest->total = build_add(0, GREATER(trace->end - trace->start, 0));
	digest->in_headers = digest->in_frontend = digest->in_pending = 0;
	digest->lines = digest->items.count = 0;
	memset(digest->phases, 0, sizeof(digest->phases));
	build_index_clear(&digest->index);
	VECTOR_FILL(&digest->keys, trace->strings->list.count, 0xff);
	VECTOR_RESERVE(&digest->events, count);
	digest->events.count = count;
	VECTOR_FILL(&digest->parents, count, 0);
	VECTOR_FILL(&digest->selves, count, 0);

	order_outer_first(trace);
	for (size_t i = 0; i < count; i++) {
		enum build_kind kind = kind_of(&trace->events.items[i]);
		digest->events.items[i] =
			(struct digest_event){ .item = item_of(digest, &trace->events.items[i],
							       kind),
					       .kind = (uint8_t)kind };
	}
	add_phases(digest);
	add_selves(digest, KIND(HEADER), KIND(HEADER));
	add_selves(digest, KIND(TEMPLATE), KIND(TEMPLATE));
	add_selves(digest, itemised, KIND(FUNCTION));
	for (size_t i = 0; i < count; i++) {
		digest->events.items[i].own = digest->selves.items[i];
		digest->events.items[i].parent = digest->parents.items[i];
	}
	add_includes(digest);
	if (trace->compiler == COMPILER_CLANG && is_misnested(digest))
		renest_headers(digest);
	digest->name = name_unit(digest);
	mark_own_functions(digest);
	hash_items(digest);
}

static struct build_label *label_at(struct build_label *first, size_t index, size_t stride)
{
	return (struct build_label *)(void *)((char *)first + index * stride);
}

void build_labels_distinguish(struct build_label *first, size_t count, size_t stride)
{
	CLEANUP(lvr_intern_deinit) struct intern names = { 0 };
	AUTO_FREE size_t *uses = allocate(count, sizeof(size_t));
	for (size_t i = 0; i < count; i++)
		uses[intern_number(&names, str_from(label_at(first, i, stride)->name))]++;
	for (size_t i = 0; i < count; i++) {
		struct build_label *label = label_at(first, i, stride);
		if (uses[intern_number(&names, str_from(label->name))] > 1)
			format_append(&label->name, " (%s)", label->trace);
	}
}
