#include "compile/analysis/options.h"

#include "compile/command.h"
#include "util/number.h"
#include "util/path.h"

#define SHOWN_MAX 120

/** The compiler, and each option with its value; but for those that only name outputs. */
static void collect(const struct build_unit *unit, struct intern *ret)
{
	char *const *words = unit->arguments.items;
	intern_number(ret, str_from(path_name(words[0])));
	for (size_t i = 1, size; i < unit->arguments.count; i += size) {
		size = build_option_size(words + i, unit->arguments.count - i);
		if (words[i][0] != '-' || strchr("oM", words[i][1]) ||
		    strstr(words[i], "-time-trace") || strncmp(words[i], "-ftime-trace", 12) == 0)
			continue;
		AUTO_FREE char *option = format("%s%s%s", words[i], size == 2 ? " " : "",
						size == 2 ? words[i + 1] : "");
		intern_number(ret, str_from(option));
	}
}

/** The options that only `own` has, without the names of either side's folders. */
static void keep_lone(const struct intern *own, const struct intern *other,
		      const struct build_place places[2], struct intern *ret)
{
	for (uint32_t i = 0; i < intern_count(own); i++) {
		if (lvr_intern_find(other, intern_get(own, i)) != INTERN_NONE)
			continue;
		AUTO_FREE char *option = format("%s", intern_get(own, i).data);
		// The baseline's come first, since its checkout may be within the current one.
		for (int turn = 0; turn < 4; turn++) {
			const struct build_place *place = &places[turn / 2];
			const char *folder = turn % 2 ? place->build_dir : place->root;
			if (!folder)
				continue;
			AUTO_FREE char *before = option;
			option = path_rebase(before, folder, turn % 2 ? "build" : ".", NULL, NULL);
		}
		intern_number(ret, str_from(option));
	}
}

static char *list_missing(const struct intern *own, const struct intern *other)
{
	char *list = format("%s", "");
	for (uint32_t i = 0; i < intern_count(own) && strlen(list) <= SHOWN_MAX; i++) {
		if (lvr_intern_find(other, intern_get(own, i)) != INTERN_NONE)
			continue;
		struct str option = intern_get(own, i);
		bool fits = !*list || strlen(list) + option.size <= SHOWN_MAX;
		format_append(&list, "%s%s", *list ? " " : "", fits ? option.data : "...");
		if (str_ends_with(str_from(list), STR("...")))
			break;
	}
	return list;
}

char *build_options_differ(const struct build_unit *baseline, const struct build_unit *current,
			   const struct build_place places[2])
{
	if (!baseline->arguments.count || !current->arguments.count)
		return NULL;
	struct intern all[2] = { 0 }, lone[2] = { 0 };
	collect(baseline, &all[0]);
	collect(current, &all[1]);
	for (int side = 0; side < 2; side++)
		keep_lone(&all[side], &all[!side], places, &lone[side]);
	AUTO_FREE char *went = list_missing(&lone[0], &lone[1]);
	AUTO_FREE char *came = list_missing(&lone[1], &lone[0]);
	for (int side = 0; side < 2; side++) {
		lvr_intern_deinit(&all[side]);
		lvr_intern_deinit(&lone[side]);
	}
	if (*went && *came)
		return format("'%s' became '%s'", went, came);
	if (*went || *came)
		return format("only the %s has '%s'", *went ? "baseline" : "current side",
			      *went ? went : came);
	return baseline->compiler != current->compiler ?
		       format("%s is another compiler", path_name(current->arguments.items[0])) :
		       NULL;
}
