#include "compile/trial/trial.h"

#include "compile/advice/outcomes.h"
#include "compile/advice/savings.h"
#include "compile/advice/steps.h"
#include "compile/run/process.h"
#include "compile/trial/check.h"
#include "compile/trial/patch.h"
#include "util/progress.h"

#include <math.h>

// Checking ends once this many edits that compile save more than any other could.
#define EDITS_WANTED 6
// Shares of the budget: for timing gcc's headers, and of what is left of it for timing one edit.
#define HEADERS_SHARE 0.1
#define TIMING_SHARE 0.25
// The model is good enough for an edit that saves less of the build than this.
#define TIMED_FROM_SHARE 0.02
// For each edit that --try asks for, it may go through this many that fail.
#define FAILURES_EACH 10

static bool is_candidate(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	return edit->action != ACTION_SPLIT && edit->parts.count &&
	       (edit->asked || (edit->cpu > 0 && !removal_is_of_own_header(whatif, edit)));
}

static size_t count_better(const whatif_edit_list *edits, size_t number)
{
	size_t count = 0;
	for (size_t i = 0; i < number; i++)
		count += edits->items[i].outcome == EDIT_COMPILES &&
			 edits->items[i].cpu >= edits->items[number].cpu;
	return count;
}

static void check_in_order(struct workshop *workshop, whatif_edit_list *edits)
{
	const struct build_whatif *whatif = workshop->whatif;
	whatif_edits_sort(edits);
	for (size_t i = 0; i < edits->count && !build_interrupted(); i++) {
		struct whatif_edit *edit = &edits->items[i];
		double share = edit->cpu / whatif->cpu, left = workshop_left(workshop);
		if (!(share >= TRIAL_LEAST_SHARE) || left <= 0 ||
		    count_better(edits, i) >= EDITS_WANTED)
			break;
		progress_advance((uint64_t)workshop->spent_ns);
		// Only of a removal is the model sure that the saving is small.
		bool timed = share >= TIMED_FROM_SHARE ||
			     (!edit->cuts.count && edit->traced >= TIMED_FROM_SHARE * whatif->cpu);
		if (is_candidate(whatif, edit))
			check_edit(workshop, edit, timed ? TIMING_SHARE * left : 0);
	}
}

struct error *trial_check_leading(struct build_whatif *whatif, const char *folder, size_t jobs,
				  int64_t budget_ns)
{
	CLEANUP(workshop_close) struct workshop workshop;
	struct error *err = workshop_open(&workshop, whatif, jobs, budget_ns);
	if (err)
		return err;
	progress_step("trying", "edits", (uint64_t)budget_ns);
	check_time_headers(&workshop, whatif, HEADERS_SHARE * (double)budget_ns);
	whatif_cost_by_lines(whatif);
	CLEANUP(whatif_edits_deinit) whatif_edit_list edits = { 0 };
	build_whatif_suggest(whatif, &edits);
	check_in_order(&workshop, &edits);
	return build_interrupted() ? error_failed("interrupted") :
				     whatif_outcomes_write(whatif, folder, &edits);
}

/** Edits that can all be made. */
struct bundle {
	struct whatif_edit removal; // All the removals, as one.
	struct strings cmake_lines;
	bool *edited, *rebuilt; // By unit: whether a removal touches it, or another kind of edit.
};

static void bundle_deinit(struct bundle *bundle)
{
	whatif_edit_deinit(&bundle->removal);
	strings_deinit(&bundle->cmake_lines);
	free(bundle->edited);
	free(bundle->rebuilt);
}

static void merge_removal(struct whatif_edit *into, const struct whatif_edit *edit)
{
	for (size_t i = 0; i < edit->cuts.count; i++)
		VECTOR_PUSH(&into->cuts, edit->cuts.items[i]);
	for (size_t i = 0; i < edit->additions.count; i++) {
		struct whatif_addition added = edit->additions.items[i];
		bool known = false;
		for (size_t j = 0; j < into->additions.count; j++)
			known |= into->additions.items[j].file == added.file &&
				 into->additions.items[j].header == added.header;
		if (known)
			continue;
		added.name = format("%s", added.name);
		VECTOR_PUSH(&into->additions, added);
	}
}

/** Each of two includes may be needless only while the other is there. */
static bool compile_together(struct workshop *workshop, const struct whatif_edit *first,
			     const struct whatif_edit *second)
{
	CLEANUP(whatif_edit_deinit)
	struct whatif_edit both = whatif_edit_blank(ACTION_REMOVE_INCLUDE);
	merge_removal(&both, first);
	merge_removal(&both, second);
	whatif_edit_estimate(workshop->whatif, &both);
	check_edit_as_it_is(workshop, &both);
	return both.outcome == EDIT_COMPILES;
}

/** False if it does not go with those that are there, or changes no file. */
static bool bundle_add(struct bundle *bundle, struct workshop *workshop,
		       const struct whatif_edit *edit)
{
	bool edited = false, rebuilt = false;
	for (size_t i = 0; i < edit->parts.count; i++) {
		edited |= bundle->edited[edit->parts.items[i].unit];
		rebuilt |= bundle->rebuilt[edit->parts.items[i].unit];
	}
	if (rebuilt ||
	    (edited && !(edit->cuts.count && compile_together(workshop, &bundle->removal, edit))))
		return false;
	if (!edit->cuts.count && !whatif_cmake_lines(workshop->whatif, edit, &bundle->cmake_lines))
		return false;
	merge_removal(&bundle->removal, edit);
	for (size_t i = 0; i < edit->parts.count; i++)
		(edit->cuts.count ? bundle->edited : bundle->rebuilt)[edit->parts.items[i].unit] =
			true;
	return true;
}

/** The edits are in the order of their rows. */
static void write_patches(struct workshop *workshop, whatif_edit_list *edits,
			  struct trial_patch *ret)
{
	const struct build_whatif *whatif = workshop->whatif;
	CLEANUP(bundle_deinit)
	struct bundle bundle = { .edited = allocate(whatif->units.count, sizeof(bool)),
				 .rebuilt = allocate(whatif->units.count, sizeof(bool)) };
	for (size_t i = 0, row = 0; i < edits->count; i++) {
		struct whatif_edit *edit = &edits->items[i];
		if (!edit->just_tried || edit->outcome != EDIT_COMPILES)
			continue;
		row++;
		CLEANUP(strings_deinit) struct strings lines = { 0 };
		whatif_cmake_lines(whatif, edit, &lines);
		edit->patch = patch_write(whatif, edit, &lines);
		if (edit->measured > 0 && bundle_add(&bundle, workshop, edit))
			format_append(&ret->rows, "%s%zu", ret->rows ? ", " : "", row);
	}
	ret->text = patch_write(whatif, &bundle.removal, &bundle.cmake_lines);
}

struct error *trial_measure_first(struct build_whatif *whatif, whatif_edit_list *edits,
				  size_t count, size_t jobs, struct trial_patch *ret)
{
	CLEANUP(workshop_close) struct workshop workshop;
	struct error *err = workshop_open(&workshop, whatif, jobs, INT64_MAX);
	if (err)
		return err;
	progress_step("trying", "edits", count);
	whatif_edits_sort(edits);
	for (size_t i = 0, made = 0, failed = 0;
	     i < edits->count && made < count && failed < FAILURES_EACH * count &&
	     !build_interrupted();
	     i++) {
		struct whatif_edit *edit = &edits->items[i];
		if (!is_candidate(whatif, edit) || (edit->outcome == EDIT_FAILS && !edit->asked))
			continue;
		if (edit->outcome != EDIT_COMPILES)
			check_edit(&workshop, edit, 0);
		if (edit->outcome == EDIT_COMPILES)
			check_measure(&workshop, edit);
		edit->just_tried = true;
		*(edit->outcome == EDIT_COMPILES ? &made : &failed) += 1;
		whatif->tried |= edit->outcome != EDIT_UNTRIED;
		progress_advance(made);
	}
	whatif_edits_sort(edits);
	write_patches(&workshop, edits, ret);
	return build_interrupted() ? error_failed("interrupted") : NULL;
}
