#include "import/chrome_profile.h"

#include "trace/activity/fields.h"
#include "trace/args.h"
#include "trace/nomalloc/event.h"
#include "util/number.h"

#define ARGS_MAX 32

/** A row of a map. */
struct renumbered {
	uint64_t in_file;
	uint32_t in_catalog;
};

/** The args that are looked for. A text's value is its number in the catalog. */
struct wanted_args {
	struct catalog *catalog;
	const char *keys[ARGS_MAX];
	int64_t numbers[ARGS_MAX];
	uint32_t strings[ARGS_MAX];
	bool has_number[ARGS_MAX];
};

static void take_arg(void *context, const struct arg *arg)
{
	struct wanted_args *wanted = context;
	for (size_t i = 0; i < ARGS_MAX && wanted->keys[i]; i++) {
		if (!str_equal(arg->key, str_from(wanted->keys[i])))
			continue;
		wanted->has_number[i] = arg->kind == ARG_INTEGER;
		wanted->numbers[i] = arg->kind == ARG_INTEGER ? arg->integer : 0;
		if (arg->kind == ARG_TEXT && wanted->catalog)
			wanted->strings[i] = lvr_catalog_add_string(wanted->catalog, arg->text);
	}
}

static void renumber(struct map *map, int64_t in_file, uint32_t in_catalog)
{
	struct renumbered *row = MAP_ADD(map, struct renumbered, (uint64_t)in_file);
	must(row);
	row->in_catalog = in_catalog;
}

static uint32_t look_up(const struct map *map, int64_t in_file)
{
	const struct renumbered *row =
		in_file ? MAP_FIND(map, struct renumbered, (uint64_t)in_file) : NULL;
	return row ? row->in_catalog : 0;
}

static int64_t within(int64_t number, int64_t least)
{
	return GREATER(least, LESSER(number, TIME_MAX / 2));
}

void chrome_profile_add_run(struct chrome_profile *profile, const char *args)
{
	enum { RECORDED, START, WALL, CPU, CORES };
	struct wanted_args wanted = { .keys = { "recorded", "start_ns", "wall_ns", "cpu_ns",
						"cores" } };
	args_visit(args, take_arg, &wanted);
	const int64_t *numbers = wanted.numbers;
	int64_t start = within(numbers[START], -TIME_MAX / 2);
	profile->present = true;
	profile->list.source.facts =
		(struct run_facts){ .recorded = numbers[RECORDED] & ACTIVITY_ALL,
				    .start = start,
				    .end = start + within(numbers[WALL], 0),
				    .cpu_ns = within(numbers[CPU], 0),
				    .cores = within(numbers[CORES], 0) };
}

void chrome_profile_add_stack(struct chrome_profile *profile, struct catalog *catalog,
			      const char *args)
{
	enum {
		ID,
		CALLER,
		FUNCTION,
		MODULE,
		FUNCTION_FILE,
		FUNCTION_LINE,
		AT_FILE,
		AT_LINE,
		FLAGS
	};
	struct wanted_args wanted = { .catalog = catalog,
				      .keys = { "id", "caller", "function", "module",
						"function_file", "function_line", "file", "line",
						"flags" } };
	args_visit(args, take_arg, &wanted);
	const int64_t *numbers = wanted.numbers;
	const uint32_t *strings = wanted.strings;
	struct site function = { strings[FUNCTION], strings[FUNCTION_FILE],
				 (uint32_t)numbers[FUNCTION_LINE], strings[MODULE] };
	struct stack_frame frame = { look_up(&profile->stacks, numbers[CALLER]),
				     lvr_catalog_add_site(catalog, function), strings[AT_FILE],
				     (uint32_t)numbers[AT_LINE], (uint32_t)numbers[FLAGS] };
	renumber(&profile->stacks, numbers[ID], lvr_catalog_add_frame(catalog, frame));
}

bool chrome_profile_has_track(const struct chrome_profile *profile, uint32_t track)
{
	return lvr_intern_find(&profile->claimed, STR_OF(track)) != INTERN_NONE;
}

void chrome_profile_add_track(struct chrome_profile *profile, struct catalog *catalog,
			      const char *args, uint32_t track)
{
	enum { ID, NAME };
	struct wanted_args wanted = { .catalog = catalog, .keys = { "id", "name" } };
	args_visit(args, take_arg, &wanted);
	intern_number(&profile->claimed, STR_OF(track));
	renumber(&profile->tracks, wanted.numbers[ID], track + 1);
	catalog_track(catalog, track)->name = wanted.strings[NAME];
}

static uint64_t value_of(const struct chrome_profile *profile, const struct wanted_args *wanted,
			 const struct activity_field *field, size_t i)
{
	switch (field->type) {
	case TYPE_STRING:
		return wanted->strings[i];
	case TYPE_STACK:
		return look_up(&profile->stacks, wanted->numbers[i]);
	case TYPE_TRACK:
		return look_up(&profile->tracks, wanted->numbers[i]);
	case TYPE_CPU:
		return (uint64_t)wanted->numbers[i] + wanted->has_number[i];
	case TYPE_CHOICE:
		for (uint64_t choice = 0; field->choices[choice]; choice++) {
			if (strcmp(field->choices[choice],
				   catalog_string(wanted->catalog, wanted->strings[i]).data) == 0)
				return choice;
		}
		return 0;
	default:
		return (uint64_t)wanted->numbers[i];
	}
}

bool chrome_profile_add_event(struct chrome_profile *profile, struct catalog *catalog,
			      const char *name, int64_t time, const char *args)
{
	enum activity_kind kind = 0;
	while (kind < ACTIVITY_KINDS && strcmp(activity_layouts[kind].name, name) != 0)
		kind++;
	if (!profile->present || kind == ACTIVITY_KINDS)
		return false;
	const struct activity_layout *layout = &activity_layouts[kind];
	struct wanted_args wanted = { .catalog = catalog };
	for (size_t i = 0; i < layout->count; i++)
		wanted.keys[i] = layout->fields[i].name;
	args_visit(args, take_arg, &wanted);

	struct activity event = activity_blank(kind);
	event.time = time;
	for (size_t i = 0; i < layout->count; i++)
		activity_set(&event, &layout->fields[i],
			     value_of(profile, &wanted, &layout->fields[i], i));
	activity_make_sane(&event);
	if (event.track != NO_TRACK)
		activity_list_add(&profile->list, &event);
	return event.track != NO_TRACK;
}

static uint32_t adopt_string(const struct catalog *own, struct catalog *into, uint32_t id)
{
	return lvr_catalog_add_string(into, catalog_string(own, id));
}

/** What each of its stacks is in the other catalog. To be freed. */
static uint32_t *adopt_stacks(const struct catalog *own, struct catalog *into)
{
	uint32_t *stacks = allocate(catalog_stack_count(own), sizeof(*stacks));
	for (uint32_t stack = 1; stack < catalog_stack_count(own); stack++) {
		struct stack_frame frame = *catalog_frame(own, stack);
		const struct site *function = catalog_site(own, frame.function);
		frame.function = lvr_catalog_add_site(
			into,
			(struct site){ adopt_string(own, into, function->name),
				       adopt_string(own, into, function->file), function->line,
				       adopt_string(own, into, function->category) });
		frame.caller = stacks[frame.caller];
		frame.file = adopt_string(own, into, frame.file);
		stacks[stack] = lvr_catalog_add_frame(into, frame);
	}
	return stacks;
}

struct activity_source *chrome_profile_adopt(struct chrome_profile *profile,
					     const struct catalog *own, struct catalog *into,
					     uint32_t first_track)
{
	if (!profile->present)
		return NULL;
	AUTO_FREE uint32_t *stacks = adopt_stacks(own, into);
	for (size_t at = 0; at < BUFFER_COUNT(&profile->list.events, struct activity); at++) {
		struct activity *event = &BUFFER_ITEMS(&profile->list.events, struct activity)[at];
		const struct activity_layout *layout = &activity_layouts[event->kind];
		for (const struct activity_field *field = layout->fields;
		     field < layout->fields + layout->count; field++) {
			uint64_t value = activity_get(event, field);
			if (value && field->type == TYPE_STRING)
				activity_set(event, field,
					     adopt_string(own, into, (uint32_t)value));
			else if (value && field->type == TYPE_STACK)
				activity_set(event, field, stacks[value]);
			else if (value && field->type == TYPE_TRACK)
				activity_set(event, field, value + first_track);
		}
	}
	return activity_list_finish(&profile->list);
}

void chrome_profile_deinit(struct chrome_profile *profile)
{
	activity_list_deinit(&profile->list);
	lvr_map_deinit(&profile->stacks);
	lvr_map_deinit(&profile->tracks);
	lvr_intern_deinit(&profile->claimed);
}
