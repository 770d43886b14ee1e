#include "import/profiles/samples.h"

#include "symbols/demangle.h"
#include "symbols/system_code.h"
#include "trace/activity/fields.h"
#include "trace/activity/stack.h"
#include "util/path.h"
#include "util/units.h"

/** The libraries that come with the languages whose profiles lever only reads. */
static bool is_runtime_code(const char *function, const char *file)
{
	static const char *const files[] = { "node:%", "internal/%.js", "/usr/local/go/src/%",
					     "/usr/share/go-%", "<frozen %" };
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (scope_matches(files[i], file))
			return true;
	}
	return scope_matches("runtime.%", function);
}

static bool is_own(const struct catalog *catalog, struct named_code code)
{
	const char *function = catalog_string(catalog, code.function).data;
	const char *module = catalog_string(catalog, code.module).data;
	const char *file = catalog_string(catalog, code.file).data;
	// A module may be named without its folder, and then only its name can tell.
	AUTO_FREE char *path = format("%s%s", *module == '/' || *module == '[' ? "" : "/", module);
	return (*module || *file) && !(code.flags & FRAME_KERNEL) &&
	       !(*module && is_system_library(path)) && !is_system_source(file) &&
	       !is_standard_function(function) && !is_runtime_code(function, file);
}

struct stack_frame samples_frame(struct store *store, struct named_code code)
{
	struct catalog *catalog = &store->catalog;
	struct site function = { code.function, code.file, code.function_line, code.module };
	if (!code.function && code.module) {
		const char *module = path_name(catalog_string(catalog, code.module).data);
		function.name = catalog_add_formatted(
			catalog, format(*module == '[' ? "%s" : "[%s]", module));
	} else if (!code.function) {
		function.name = store_string(store, STR(FUNCTION_UNKNOWN));
	}
	bool has_line = code.file && code.line;
	return (struct stack_frame){ .function = lvr_catalog_add_site(catalog, function),
				     .file = has_line ? code.file : 0,
				     .line = has_line ? code.line : 0,
				     .flags =
					     code.flags | (is_own(catalog, code) ? FRAME_OWN : 0) };
}

struct stack_frame samples_placeholder(struct store *store, const char *name)
{
	struct site function = { .name = store_string(store, str_from(name)) };
	return (struct stack_frame){ .function = lvr_catalog_add_site(&store->catalog, function),
				     .flags = strcmp(name, FUNCTION_KERNEL) == 0 ? FRAME_KERNEL :
										   0 };
}

uint32_t samples_symbol(struct store *store, struct str symbol)
{
	if (!symbol.size || *symbol.data != '_')
		return store_string(store, symbol);
	AUTO_FREE char *whole = format("%.*s", (int)symbol.size, symbol.data);
	return catalog_add_formatted(&store->catalog, demangle(whole));
}

uint32_t samples_stack(struct store *store, struct frames *frames)
{
	if (!frames->count)
		return samples_call(store, 0, samples_placeholder(store, FUNCTION_UNKNOWN));
	uint32_t stack = 0;
	while (frames->count)
		stack = samples_call(store, stack, frames->items[--frames->count]);
	return stack;
}

uint32_t samples_only_track(struct store *store)
{
	uint32_t track = store_thread(store, 0, 0);
	catalog_track(&store->catalog, track)->name = store_string(store, STR("all threads"));
	store->activity.source.facts.lacks |= LACKS_THREADS;
	return track;
}

static void note_recorded(struct store *store, enum activity_kind kind)
{
	struct run_facts *facts = &store->activity.source.facts;
	facts->recorded |= ACTIVITY_BIT(kind);
	facts->lacks |= facts->end > facts->start ? 0 : LACKS_WALL_TIME;
}

void samples_span(struct store *store, int64_t start, int64_t end)
{
	struct run_facts *facts = &store->activity.source.facts;
	bool is_first = facts->end <= facts->start;
	if (end <= start)
		return;
	facts->start = is_first ? start : LESSER(facts->start, start);
	facts->end = is_first ? end : GREATER(facts->end, end);
	facts->lacks &= ~LACKS_WALL_TIME;
}

bool samples_weigh_by(struct store *store, struct str name, enum weight_unit unit)
{
	struct sample_weight weight = { store_string(store, name),
					name.size ? unit : WEIGHT_COUNT };
	if (store->activity.source.counts[ACTIVITY_SAMPLE])
		return sample_weights_match(store->catalog.weight, weight);
	store->catalog.weight = weight;
	note_recorded(store, ACTIVITY_SAMPLE);
	return true;
}

static int64_t sane(int64_t number)
{
	return GREATER(0, LESSER(number, ACTIVITY_NUMBER_MAX));
}

void samples_add(struct store *store, struct weighed_sample sample)
{
	bool is_time = !store->catalog.weight.name;
	activity_list_add(
		&store->activity,
		&(struct activity){ .kind = ACTIVITY_SAMPLE,
				    .time = GREATER(sample.time, -TIME_MAX + ACTIVITY_NUMBER_MAX),
				    .ns = is_time ? sane(sample.weight) : 0,
				    .track = sample.track,
				    .stack = sample.stack,
				    .sample = { .cpu = sample.cpu,
						.count = GREATER(sane(sample.count), 1),
						.weight = is_time ? 0 : sane(sample.weight) } });
}

void samples_add_heap(struct store *store, struct heap_sample sample)
{
	int64_t bytes = sane(GREATER(sample.bytes, sample.in_use_bytes));
	note_recorded(store, ACTIVITY_ALLOCATION);
	store->activity.source.facts.lacks |= LACKS_PEAK | LACKS_TIMES;
	if (!bytes && sample.count <= 0)
		return;
	activity_list_add(&store->activity,
			  &(struct activity){
				  .kind = ACTIVITY_ALLOCATION,
				  .track = sample.track,
				  .stack = sample.stack,
				  .allocation = { .count = sane(sample.count),
						  .bytes = bytes,
						  .freed_bytes = bytes - sane(sample.in_use_bytes),
						  .estimated = sample.estimated } });
}

struct error *samples_conclude(struct store *store, struct input *input,
			       struct skipped_lines skipped)
{
	if (input->damage)
		strings_add(&store->warnings, "%s", input->damage);
	if (skipped.count)
		strings_add(&store->warnings,
			    "skipped %s line%s that could not be understood, from line %s on",
			    show_count((int64_t)skipped.count).text, plural(skipped.count),
			    show_count((int64_t)skipped.first).text);
	store->incomplete |= input->damage != NULL;
	store->why_empty = "the profile has no samples";
	return input_take_error(input);
}
