#include "compile/advice/outcomes.h"

#include "compile/file.h"
#include "util/path.h"
#include "util/units.h"

/** What an edit is known by, however trying it has changed it. To be freed. */
static char *key_of(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	return format("%s %s", whatif_action_names[edit->action],
		      edit->targets.count ? whatif->targets.items[edit->targets.items[0]].name :
					    edit->target);
}

static json_t *file_to_json(const struct build_whatif *whatif, uint32_t file)
{
	return document_string(whatif_name(whatif, file));
}

static json_t *time_to_json(double ns)
{
	return json_integer(round_clamped(ns));
}

static json_t *edit_to_json(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	json_t *additions = json_array(), *headers = json_array(), *skipped = json_array();
	for (size_t i = 0; i < edit->additions.count; i++) {
		const struct whatif_addition *added = &edit->additions.items[i];
		document_append(additions,
				json_pack("[ooIo]", file_to_json(whatif, added->file),
					  file_to_json(whatif, added->header),
					  (json_int_t)added->line, document_string(added->name)));
	}
	for (size_t i = 0; i < edit->headers.count; i++)
		document_append(headers, file_to_json(whatif, edit->headers.items[i]));
	for (size_t i = 0; i < edit->skipped.count; i++)
		document_append(
			skipped,
			document_string(whatif->units.items[edit->skipped.items[i]].label.trace));
	json_t *object = json_object();
	document_set(object, "compiles",
		     edit->outcome == EDIT_UNTRIED ? json_null() :
						     json_boolean(edit->outcome == EDIT_COMPILES));
	document_set(object, "problem", document_string(edit->problem));
	document_set(object, "additions", additions);
	document_set(object, "headers", headers);
	document_set(object, "skipped", skipped);
	document_set(object, "timed_tus", json_integer((json_int_t)edit->timed_units));
	document_set(object, "cpu_saving_ns", time_to_json(edit->cpu));
	document_set(object, "once_ns", time_to_json(edit->once));
	return object;
}

struct error *whatif_outcomes_write(const struct build_whatif *whatif, const char *folder,
				    const whatif_edit_list *edits)
{
	json_t *timings = json_array(), *tried = json_object();
	for (size_t i = 0; i < whatif->timings.count; i++)
		document_append(timings,
				json_pack("[oo]",
					  file_to_json(whatif, whatif->timings.items[i].header),
					  time_to_json(whatif->timings.items[i].cpu)));
	for (const struct whatif_edit *edit = edits->items; edit < edits->items + edits->count;
	     edit++) {
		if (edit->outcome == EDIT_UNTRIED && !edit->problem)
			continue;
		AUTO_FREE char *key = key_of(whatif, edit);
		must(json_object_set_new_nocheck(tried, key, edit_to_json(whatif, edit)) == 0);
	}
	AUTO_JSON json_t *all =
		json_pack("{sososo}", "empty_source_ns", time_to_json(whatif->empty_cpu),
			  "timed_headers", timings, "edits", tried);
	AUTO_FREE char *path = path_join(folder, BUILD_OUTCOMES_FILE);
	return build_file_write_json(path, all, JSON_SPACED);
}

json_t *whatif_outcomes_read(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, BUILD_OUTCOMES_FILE);
	return document_try_json(path);
}

/** BUILD_NONE if the build has no file of that name. */
static uint32_t file_from_json(const struct build_whatif *whatif, const json_t *name)
{
	return json_is_string(name) ?
		       lvr_intern_find(&whatif->names, str_from(json_string_value(name))) :
		       BUILD_NONE;
}

static double time_from_json(const json_t *object, const char *key)
{
	return (double)json_integer_value(json_object_get(object, key));
}

void whatif_outcomes_recall_timings(struct build_whatif *whatif, const json_t *outcomes)
{
	const json_t *timings = json_object_get(outcomes, "timed_headers");
	whatif->empty_cpu = GREATER(time_from_json(outcomes, "empty_source_ns"), 0);
	for (size_t i = 0; i < json_array_size(timings); i++) {
		const json_t *timing = json_array_get(timings, i);
		uint32_t header = file_from_json(whatif, json_array_get(timing, 0));
		double cpu = (double)json_integer_value(json_array_get(timing, 1));
		if (header != BUILD_NONE)
			VECTOR_PUSH(&whatif->timings, (struct whatif_timing){ header, cpu });
	}
}

/** False if a name is of no file of the build, as under another --repo-root. */
static bool recall_files(const struct build_whatif *whatif, const json_t *kept,
			 struct whatif_edit *edit)
{
	const json_t *additions = json_object_get(kept, "additions"),
		     *headers = json_object_get(kept, "headers");
	for (size_t i = 0; i < json_array_size(additions); i++) {
		const json_t *each = json_array_get(additions, i);
		struct whatif_addition added = {
			file_from_json(whatif, json_array_get(each, 0)),
			file_from_json(whatif, json_array_get(each, 1)),
			(uint32_t)json_integer_value(json_array_get(each, 2)), NULL
		};
		const char *name = json_string_value(json_array_get(each, 3));
		if (added.file == BUILD_NONE || added.header == BUILD_NONE || !name)
			return false;
		added.name = format("%s", name);
		VECTOR_PUSH(&edit->additions, added);
	}
	if (edit->action != ACTION_PRECOMPILE)
		return true;
	for (size_t i = 0; i < json_array_size(headers); i++) {
		if (file_from_json(whatif, json_array_get(headers, i)) == BUILD_NONE)
			return false;
	}
	edit->headers.count = 0;
	for (size_t i = 0; i < json_array_size(headers); i++)
		VECTOR_PUSH(&edit->headers, file_from_json(whatif, json_array_get(headers, i)));
	precompile_name(whatif, edit);
	return true;
}

static void recall_edit(const struct build_whatif *whatif, const json_t *kept,
			struct whatif_edit *edit)
{
	const json_t *compiles = json_object_get(kept, "compiles"),
		     *skipped = json_object_get(kept, "skipped");
	const char *problem = document_text(kept, "problem");
	edit->problem = problem ? format("%s", problem) : NULL;
	if (json_is_false(compiles))
		edit->outcome = EDIT_FAILS;
	if (!json_is_true(compiles) || !recall_files(whatif, kept, edit))
		return;
	edit->outcome = EDIT_COMPILES;
	for (size_t i = 0; i < json_array_size(skipped); i++) {
		const char *trace = json_string_value(json_array_get(skipped, i));
		for (size_t j = 0; trace && j < edit->units.count; j++) {
			if (strcmp(whatif->units.items[edit->units.items[j]].label.trace, trace) ==
			    0)
				whatif_edit_skip(edit, edit->units.items[j]);
		}
	}
	whatif_edit_estimate(whatif, edit);
	edit->timed_units = (size_t)json_integer_value(json_object_get(kept, "timed_tus"));
	edit->once = time_from_json(kept, "once_ns");
	whatif_edit_correct(whatif, edit, time_from_json(kept, "cpu_saving_ns"));
}

void whatif_outcomes_recall(struct build_whatif *whatif, const json_t *outcomes,
			    whatif_edit_list *edits)
{
	const json_t *tried = json_object_get(outcomes, "edits");
	for (size_t i = 0; tried && i < edits->count; i++) {
		struct whatif_edit *edit = &edits->items[i];
		// Of those that the user names, only a unity build is sure to be the same edit.
		if (edit->action == ACTION_SPLIT || (edit->asked && edit->action != ACTION_UNITY))
			continue;
		AUTO_FREE char *key = key_of(whatif, edit);
		const json_t *kept = json_object_get(tried, key);
		if (kept)
			recall_edit(whatif, kept, edit);
		whatif->tried |= edit->outcome != EDIT_UNTRIED;
	}
}
