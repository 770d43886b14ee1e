#include "compile/analysis/compare.h"

#include "compile/analysis/batch.h"
#include "compile/analysis/options.h"
#include "util/number.h"
#include "util/path.h"
#include "util/units.h"

#include <math.h>

#define PAIRS_FOR_A_GUESS 8 // At the two checkouts' roots.

struct task {
	struct build_batch batch;
	struct build_diff diff;
	build_run_list sides[2];
	struct build_pair *pairs;
	char *roots[2];
	bool named_roots[2]; // By the user, and so for every run.
	size_t paired, left_out;
	struct intern added; // The sources of the units that only the current side has.
	// For each pair, or NULL: the source that was not rebuilt, and how the two commands differ.
	struct strings unbuilt, unlike;
};

static struct build_trace *load(struct batch_worker *worker, const struct task *task, int side,
				size_t run, struct build_place *ret_place)
{
	const struct build_file *first = task->pairs[worker->item].sides[side];
	if (!first || run >= task->sides[side].count)
		return NULL;
	const struct build_folder *folder = &task->sides[side].items[run];
	*ret_place = (struct build_place){
		folder->root && !task->named_roots[side] ? folder->root : task->roots[side],
		folder->build_dir,
	};
	return build_batch_load(worker, side, build_folder_find(folder, first->relative));
}

static void find_added(struct task *task)
{
	for (size_t i = 0; i < task->batch.items; i++) {
		CLEANUP(build_unit_deinit) struct build_unit unit = { 0 };
		if (!task->pairs[i].sides[0] &&
		    build_file_read_unit(task->pairs[i].sides[1], &unit))
			intern_number(&task->added, str_from(unit.source));
	}
}

/** A unit that only the baseline has may just have been up to date. Returns its source if so. */
static char *find_unbuilt(const struct task *task, const struct build_trace *trace,
			  const char *root)
{
	const char *source = build_trace_source(trace);
	if (!source || *source != '/' || task->sides[1].items[0].cleaned)
		return NULL;
	AUTO_FREE char *resolved = path_resolve(source);
	const char *within = path_within(resolved, root);
	if (!within || !path_has(task->roots[1], within))
		return NULL;
	AUTO_FREE char *current = path_join(task->roots[1], within);
	return lvr_intern_find(&task->added, str_from(current)) == INTERN_NONE ?
		       format("%s", within) :
		       NULL;
}

static char *find_unlike(struct build_trace *traces[2], const struct build_place places[2])
{
	AUTO_FREE char *how = build_options_differ(&traces[0]->unit, &traces[1]->unit, places);
	const char *source = traces[1]->unit.source;
	const char *within = how ? path_within(source, places[1].root) : NULL;
	return how ? format("%s, where %s", within ? within : source, how) : NULL;
}

static void work(struct batch_worker *worker)
{
	struct task *task = CONTAINER_OF(worker->batch, struct task, batch);
	for (size_t run = 0; run < GREATER(task->sides[0].count, task->sides[1].count); run++) {
		struct build_place places[2] = { 0 };
		struct build_trace *traces[2] = { load(worker, task, 0, run, &places[0]),
						  load(worker, task, 1, run, &places[1]) };
		// Half a trace would pass for a great improvement.
		if ((traces[0] && traces[0]->incomplete) || (traces[1] && traces[1]->incomplete)) {
			FETCH_ADD(&task->left_out, 1);
			return;
		}
		// So would one that is missing.
		if (!run && traces[0] && !task->pairs[worker->item].sides[1])
			task->unbuilt.items[worker->item] =
				find_unbuilt(task, traces[0], places[0].root);
		if (task->unbuilt.items[worker->item])
			return;
		if (!run && traces[0] && traces[1])
			task->unlike.items[worker->item] = find_unlike(traces, places);
		FETCH_ADD(&task->paired, !run && traces[0] && traces[1]);
		build_diff_add(&task->diff, &worker->state, run, traces, places);
	}
}

/** Where the same source has two paths, what they do not share is the two roots. */
static bool guess_from(const struct build_pair *pair, struct build_reader *reader, char *ret[2])
{
	char *paths[2] = { 0 };
	for (int side = 0; side < 2; side++) {
		AUTO_FREE char *warning = NULL;
		struct error *err = build_file_load(reader, pair->sides[side], false, &warning);
		const char *source = err ? NULL : build_trace_source(&reader->trace);
		paths[side] = source && *source == '/' ? path_resolve(source) : format("%s", "");
		error_destroy(err);
	}
	bool shared = false, same = strcmp(paths[0], paths[1]) == 0;
	for (char *a, *b; !same && (a = strrchr(paths[0], '/')) && (b = strrchr(paths[1], '/')) &&
			  a > paths[0] && b > paths[1] && strcmp(a, b) == 0;
	     shared = true)
		*a = *b = '\0';
	for (int side = 0; side < 2; side++) {
		if (shared && !ret[side])
			ret[side] = paths[side];
		else
			free(paths[side]);
	}
	return shared || same;
}

static void settle_roots(struct task *task, const struct build_compared sides[2])
{
	for (int side = 0; side < 2; side++) {
		const char *noted = task->sides[side].items[0].root;
		task->roots[side] = sides[side].root ? path_resolve(sides[side].root) : NULL;
		task->named_roots[side] = task->roots[side];
		if (!task->roots[side] && noted)
			task->roots[side] = format("%s", noted);
	}
	struct build_reader *reader = build_reader_create();
	for (size_t i = 0, tried = 0; i < task->batch.items && tried < PAIRS_FOR_A_GUESS &&
				      !(task->roots[0] && task->roots[1]);
	     i++) {
		if (task->pairs[i].sides[0] && task->pairs[i].sides[1])
			tried += guess_from(&task->pairs[i], reader, task->roots) ?
					 PAIRS_FOR_A_GUESS :
					 1;
	}
	build_reader_destroy(reader);
	if (!task->roots[1])
		task->roots[1] = path_checkout(".");
	if (!task->roots[0])
		task->roots[0] = format("%s", task->roots[1]);
}

/** How many pairs have a note, and the first note. */
static size_t count_notes(const struct strings *notes, const char **ret_first)
{
	size_t count = 0;
	for (size_t i = 0; i < notes->count; i++) {
		if (notes->items[i] && !count++)
			*ret_first = notes->items[i];
	}
	return count;
}

/** Add the warnings and the table. Returns what the gate says. */
static struct error *conclude(struct task *task, const struct build_diff_options *options,
			      struct result *result)
{
	if (task->left_out)
		result_warn(result, "left out %zu translation unit%s with an incomplete trace",
			    task->left_out, plural(task->left_out));
	const char *first = NULL;
	size_t unlike = count_notes(&task->unlike, &first);
	if (unlike)
		result_warn(result,
			    "the two sides differ in compiler or flags for %zu translation unit%s, "
			    "such as %s",
			    unlike, plural(unlike), first);
	size_t unbuilt = count_notes(&task->unbuilt, &first);
	if (unbuilt)
		result_warn(result,
			    "left out %zu translation unit%s still there but not rebuilt, such as "
			    "%s; clean first, as with 'lever build run --clean \"make clean\"'",
			    unbuilt, unbuilt == 1 ? " that is" : "s that are", first);
	if (!task->paired && !task->left_out && !unbuilt)
		result_warn(result, "no trace has the same relative path on both sides, so every "
				    "translation unit counts as added or removed");
	size_t gated;
	AUTO_FREE char *tripped = build_diff_tabulate(&task->diff, options, result, &gated);
	if (!isfinite(options->gate))
		return NULL;
	if (tripped)
		return error_failed("worse by more than %g%%: %s", options->gate * 100, tripped);
	if (task->left_out || task->batch.incomplete)
		return error_failed(
			"--fail-over cannot vouch for a build with an incomplete trace");
	if (unbuilt)
		return error_failed("--fail-over cannot vouch for sources that were not rebuilt");
	return gated && task->paired ? NULL :
				       error_failed("--fail-over has nothing to judge; check the "
						    "folders and the filters");
}

struct error *build_compare(const struct build_compared sides[2],
			    const struct build_diff_options *options, struct result *result,
			    struct error **ret_gate)
{
	struct task task = { .batch = { .work = work,
					.finish = build_diff_free_state,
					.with_includes = true,
					.known_only = true } };
	struct error *err = NULL;
	for (int side = 0; side < 2 && !err; side++)
		err = build_runs_open(sides[side].path, &task.sides[side]);
	build_diff_init(&task.diff, task.sides[0].count, task.sides[1].count);
	if (!err) {
		task.pairs = build_folders_pair(task.sides[0].items, task.sides[1].items,
						&task.batch.items);
		VECTOR_FILL(&task.unbuilt, task.batch.items, 0);
		VECTOR_FILL(&task.unlike, task.batch.items, 0);
		settle_roots(&task, sides);
		find_added(&task);
		err = build_batch_run(&task.batch, result);
	}
	for (int side = 0; side < 2 && !err; side++)
		err = build_batch_check(&task.batch, side, sides[side].path);
	*ret_gate = err ? NULL : conclude(&task, options, result);

	for (int side = 0; side < 2; side++) {
		build_runs_deinit(&task.sides[side]);
		free(task.roots[side]);
	}
	strings_deinit(&task.unbuilt);
	strings_deinit(&task.unlike);
	lvr_intern_deinit(&task.added);
	free(task.pairs);
	build_diff_deinit(&task.diff);
	return err;
}
