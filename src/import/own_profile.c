/* The profile within a Chrome trace that lever exported; export/chrome_profile.c writes it. */
#include "import/chrome_profiles.h"

#include "trace/activity/fields.h"
#include "trace/args.h"
#include "trace/nomalloc/event.h"
#include "util/number.h"
#include "util/renumber.h"

#define ARGS_MAX 32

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
		wanted->has_number[i] = arg_whole_number(arg, &wanted->numbers[i]);
		if (arg->kind == ARG_TEXT && wanted->catalog)
			wanted->strings[i] = lvr_catalog_add_string(wanted->catalog, arg->text);
	}
}

static void find_args(struct str args, struct wanted_args *wanted)
{
	args_visit(args.size ? args.data : NULL, take_arg, wanted);
}

static int64_t within(int64_t number, int64_t least)
{
	return GREATER(least, LESSER(number, TIME_MAX / 2));
}

void own_profile_add_run(struct store *store, struct str args)
{
	enum { RECORDED, START, WALL, CPU, CORES, LACKS, TOOL, UNEVENNESS, WEIGHT, WEIGHT_UNIT };
	struct wanted_args wanted = { .catalog = &store->catalog,
				      .keys = { "recorded", "start_ns", "wall_ns", "cpu_ns",
						"cores", "lacks", "tool_ns", "unevenness", "weight",
						"weight_unit" } };
	find_args(args, &wanted);
	const int64_t *numbers = wanted.numbers;
	int64_t start = within(numbers[START], -TIME_MAX / 2);
	chrome_profiles_of(store)->own.present = true;
	store->activity.source.facts =
		(struct run_facts){ .recorded = numbers[RECORDED] & ACTIVITY_ALL,
				    .start = start,
				    .end = start + within(numbers[WALL], 0),
				    .cpu_ns = within(numbers[CPU], 0),
				    .cores = within(numbers[CORES], 0),
				    .lacks = within(numbers[LACKS], 0),
				    .tool_ns = within(numbers[TOOL], 0),
				    .unevenness = within(numbers[UNEVENNESS], 0) };
	store->catalog.weight =
		(struct sample_weight){ wanted.strings[WEIGHT],
					(uint32_t)LESSER(within(numbers[WEIGHT_UNIT], 0),
							 WEIGHT_BYTES) };
}

void own_profile_add_stack(struct store *store, struct str args)
{
	struct own_profile *profile = &chrome_profiles_of(store)->own;
	struct catalog *catalog = &store->catalog;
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
	find_args(args, &wanted);
	const int64_t *numbers = wanted.numbers;
	const uint32_t *strings = wanted.strings;
	struct site function = { strings[FUNCTION], strings[FUNCTION_FILE],
				 (uint32_t)numbers[FUNCTION_LINE], strings[MODULE] };
	struct stack_frame frame = { renumbered(&profile->stacks, (uint64_t)numbers[CALLER]),
				     lvr_catalog_add_site(catalog, function), strings[AT_FILE],
				     (uint32_t)numbers[AT_LINE], (uint32_t)numbers[FLAGS] };
	renumber(&profile->stacks, (uint64_t)numbers[ID], lvr_catalog_add_frame(catalog, frame));
}

void own_profile_add_track(struct store *store, struct str args, uint32_t track)
{
	enum { ID, NAME };
	struct own_profile *profile = &chrome_profiles_of(store)->own;
	struct wanted_args wanted = { .catalog = &store->catalog, .keys = { "id", "name" } };
	find_args(args, &wanted);
	// The threads before and after an exec have the same ids, and the later needs its own
	// track.
	if (lvr_intern_find(&profile->claimed, STR_OF(track)) != INTERN_NONE)
		track = store_add_unkeyed_track(store, *catalog_track(&store->catalog, track));
	intern_number(&profile->claimed, STR_OF(track));
	renumber(&profile->tracks, (uint64_t)wanted.numbers[ID], track + 1);
	catalog_track(&store->catalog, track)->name = wanted.strings[NAME];
}

static uint64_t value_of(const struct own_profile *profile, const struct wanted_args *wanted,
			 const struct activity_field *field, size_t i)
{
	switch (field->type) {
	case TYPE_STRING:
		return wanted->strings[i];
	case TYPE_STACK:
		return renumbered(&profile->stacks, (uint64_t)wanted->numbers[i]);
	case TYPE_TRACK:
		return renumbered(&profile->tracks, (uint64_t)wanted->numbers[i]);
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

bool own_profile_add_event(struct store *store, const char *name, int64_t time, struct str args)
{
	enum activity_kind kind = 0;
	while (kind < ACTIVITY_KINDS && strcmp(activity_layouts[kind].name, name) != 0)
		kind++;
	if (!store->profiles || !store->profiles->own.present || kind == ACTIVITY_KINDS)
		return false;
	const struct activity_layout *layout = &activity_layouts[kind];
	struct wanted_args wanted = { .catalog = &store->catalog };
	for (size_t i = 0; i < layout->count; i++)
		wanted.keys[i] = layout->fields[i].name;
	find_args(args, &wanted);

	struct activity event = activity_blank(kind);
	event.time = time;
	for (size_t i = 0; i < layout->count; i++)
		activity_set(&event, &layout->fields[i],
			     value_of(&store->profiles->own, &wanted, &layout->fields[i], i));
	activity_make_sane(&event);
	if (event.track != NO_TRACK)
		activity_list_add(&store->activity, &event);
	return event.track != NO_TRACK;
}
