#include "cli/answer.h"

#include "causal/replay/whatif.h"
#include "cli/shared/print.h"
#include "export/text.h"
#include "gpu/gpu.h"
#include "import/import.h"
#include "trace/finding.h"
#include "util/path.h"
#include "zones/summary.h"

#define FINDINGS_MAX 6
#define TOP_FIXES 3
#define TOP_FUNCTIONS 8
#define TOP_OF_OTHERS 5
#define SUBJECT_WIDTH_MAX 60
#define REST_WIDTH_MAX 200 // It may have other names in it.
// A replay takes a microsecond or two and some 300 bytes for each wait and meeting. The answer has
// one only where that is over at once, or adds little to the run's time; and never where it is very
// large.
#define REPLAY_EVENTS_ALWAYS 100000
#define REPLAY_EVENTS_A_SECOND 20000
#define REPLAY_EVENTS_MAX 500000

struct task {
	struct import import;
	struct summary summary;
	struct result *result;
	bool lacks_gains;
};

static bool is_quick_to_replay(const struct activity_source *activity)
{
	int64_t events = (int64_t)activity_count(activity, ACTIVITY_BIT(ACTIVITY_WAIT) |
								   ACTIVITY_BIT(ACTIVITY_SYNC));
	return events <= REPLAY_EVENTS_ALWAYS ||
	       (events <= REPLAY_EVENTS_MAX &&
		events * (NS_PER_S / REPLAY_EVENTS_A_SECOND) <= activity_wall_ns(activity));
}

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err = summary_add_trace(&task->summary, trace, NULL);
	task->lacks_gains = !is_quick_to_replay(trace->activity);
	if (!err && !task->lacks_gains)
		whatif_add_fixes(trace, import->catalog, TOP_FIXES, task->result);
	trace_destroy(trace);
	return err;
}

/** Gains come first and remarks last. Causes and costs are weighed against each other. */
static int rank_of(enum finding_tone tone)
{
	return tone == TONE_GAIN ? 0 : tone == TONE_NEUTRAL ? 2 : 1;
}

static int by_importance(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(rank_of(a->tone), rank_of(b->tone));
	return order ? order : COMPARE(b->weight, a->weight);
}

static void append_finding(char **text, size_t number, const struct finding *finding)
{
	AUTO_FREE char *subject = text_escape(str_from(finding->subject), ESCAPE_ALL);
	AUTO_FREE char *shortened = text_shorten(subject, SUBJECT_WIDTH_MAX, "..");
	AUTO_FREE char *whole_rest = text_escape(str_from(finding->rest), ESCAPE_ALL);
	AUTO_FREE char *rest = text_shorten(whole_rest, REST_WIDTH_MAX, "..");
	format_append(text, "\n%zu. %s %s: %s%s%s", number, finding->figure.text,
		      finding->measure ? finding->measure : "", finding->lead ? finding->lead : "",
		      shortened, rest);
	if (finding->where.file && finding->where.line)
		format_append(text, " (%s:%lld)", path_name(finding->where.file),
			      (long long)finding->where.line);
}

/** That a function is hot adds nothing to what fixing it would gain. */
static bool is_repeated(const struct finding *findings, size_t number)
{
	const struct finding *last = &findings[number];
	for (const struct finding *other = findings; other < last && last->tone == TONE_COST;
	     other++) {
		if (other->tone == TONE_GAIN &&
		    str_equal(str_from(other->within ? other->within : other->subject),
			      str_from(last->subject)))
			return true;
	}
	return false;
}

/** A zone's time is its functions' and its waits' once more, so zones give no finding here. */
static void append_findings(struct result *result)
{
	VECTOR(struct finding) all = { 0 };
	for (size_t i = 0; i < result->tables.count; i++) {
		const struct table *table = result->tables.items[i];
		for (size_t j = 0; j < table->findings.count && strcmp(table->name, "zones") != 0;
		     j++) {
			if (!table->findings.items[j].minor)
				VECTOR_PUSH(&all, table->findings.items[j]);
		}
	}
	VECTOR_SORT(&all, by_importance);
	format_append(&result->headline, "%s", all.count ? "\n\nWhat to fix first:" : "");
	for (size_t i = 0, shown = 0; i < all.count && shown < FINDINGS_MAX; i++) {
		if (!is_repeated(all.items, i))
			append_finding(&result->headline, ++shown, &all.items[i]);
	}
	free(all.items);
}

static void keep_to_a_screen(struct result *result)
{
	static const char *const left_out[] = { "fixes",  "lines",    "libraries",
						"states", "counters", "marks" };
	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++) {
		struct table *table = result_table(result, left_out[i]);
		if (table)
			table->for_programs = true;
	}
	for (size_t i = 0; i < result->tables.count; i++)
		result->tables.items[i]->omitted = 0;
}

struct error *answer_print(const char *path)
{
	CLEANUP(result_deinit) struct result result = { 0 }, reading = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct task task = { .import = { .catalog = &catalog, .result = &reading, .take = take },
			     .result = &result };
	summary_init(&task.summary, &catalog, 0);
	struct error *err = import_paths(&task.import, (char *[]){ (char *)path }, 1);
	if (!err) {
		summary_tabulate(&task.summary, &(struct zones_options){ .top = TOP_FUNCTIONS },
				 TOP_OF_OTHERS, &result);
		append_findings(&result);
		keep_to_a_screen(&result);
		err = print_result(&result, &(struct print_options){ .on_stderr = true });
	}
	summary_deinit(&task.summary);
	if (err)
		return err;
	AUTO_FREE char *quoted = shell_quote(path);
	if (task.lacks_gains)
		say("the threads met too often for a quick replay; for the gain of each fix, run lever whatif %s",
		    quoted);
	say("next: lever %s %s, or lever report %s",
	    gpu_may_have_work(&catalog) ? "gpu" : "summary", quoted, quoted);
	return NULL;
}
