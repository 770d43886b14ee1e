/* The section about a replay: what each fix would gain, and the critical path. */
#include "causal/replay/whatif.h"
#include "report/draft.h"

#define TOP_TARGETS 200
// Waits and calls by which threads meet. The replay of more takes gigabytes.
#define REPLAYED_MAX 4000000

/** Move the table of that name, if there is one, to another result. */
static void move_table(struct result *from, const char *name, struct result *to)
{
	size_t kept = 0;
	for (size_t i = 0; i < from->tables.count; i++) {
		struct table *table = from->tables.items[i];
		if (strcmp(table->name, name) == 0)
			VECTOR_PUSH(&to->tables, table);
		else
			from->tables.items[kept++] = table;
	}
	from->tables.count = kept;
}

/** The first trace that a replay applies to, or NULL; and how many there are. */
static struct trace *find_profiled(const struct merge *merge, size_t *ret_count)
{
	struct trace *first = NULL;
	for (size_t i = 0; i < merge->parts.count; i++) {
		if (whatif_applies(merge->parts.items[i].trace) && !(*ret_count)++)
			first = merge->parts.items[i].trace;
	}
	return first;
}

void draft_add_gains(struct report_draft *draft, struct result *warnings, struct replayed *ret)
{
	static const struct command_line line = { "whatif", TOP_TARGETS, .shared = { "top" } };
	struct whole *traces = &draft->inputs.traces;
	size_t count = 0;
	const struct trace *trace = find_profiled(&traces->merge, &count);
	if (!trace)
		return;
	if (activity_count(trace->activity, ACTIVITY_BIT(ACTIVITY_WAIT) |
						    ACTIVITY_BIT(ACTIVITY_SYNC)) > REPLAYED_MAX) {
		result_warn(warnings,
			    "%s: too long to replay for a report; 'lever whatif' gives its gains",
			    trace->path);
		return;
	}

	CLEANUP(result_deinit) struct result result = { 0 };
	struct whatif_options options = { .top = draft_top(draft, line.top), .every_span = true };
	struct error *err = whatif_tabulate(trace, &traces->catalog, &options, &result);
	if (err) {
		result_warn(warnings, "no gains: %s", err->message);
		error_destroy(err);
		return;
	}
	move_table(&result, "path_spans", &ret->spans);

	const struct report_input input = { .path = trace->path };
	struct report_section *section = draft_begin(draft, SECTION_GAINS, &input, 1, NULL);
	section->result = result;
	result = (struct result){ 0 };
	report_end_analysis(section, draft_spell(draft, &line, &input, 1));
	if (count > 1)
		strings_add(
			&section->notes,
			"This is of the first of %zu profiles alone. 'lever whatif' replays any other.",
			count);
	if (view_options_are_set(&traces->options))
		result_warn(&section->result,
			    "--from, --until and --thread do not apply to the gains, which are of "
			    "the whole trace");
	ret->trace = trace;
}
