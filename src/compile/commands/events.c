#include "compile/cccl/events.h"
#include "cli/shared/share.h"
#include "compile/analysis/batch.h"
#include "compile/cccl/event_files.h"
#include "compile/commands/build.h"
#include "export/text.h"
#include "util/path.h"
#include "util/units.h"

#include <math.h>

#define DEFAULT_FILTER "file-processing"
#define DEFAULT_TOP 15

static const struct flag flags[] = {
	{ "filter", 'f', "NAME",
	  "A built-in filter, or a regex to find in events' names and details (default: file-processing)" },
	{ "inclusive", 'i', NULL, "Rank by an event's whole time (the default)" },
	{ "exclusive", 'e', NULL, "Rank by its time less its children's" },
	{ "top", 'n', "N", "Keep this many rows (default: 15)" },
	{ "sort", 0, "total|avg|avg-root-tu|max", "What to rank by (default: total)" },
	{ "output-dir", 'o', "DIR", "Where to write (default: TRACES/event_reports)" },
	{ "output-csv", 0, "FILE", "The CSV's exact path; not with a baseline or slices" },
	{ "repo-root", 0, "DIR", "Name files relative to this (default: the checkout)" },
	{ "baseline-dir", 0, "DIR", "Compare with the traces here" },
	{ "baseline-repo-root", 0, "DIR", "The baseline's checkout (default: the repo root)" },
	{ "threshold", 0, "SECONDS", "List only the changes that are larger (default: 0)" },
	{ "exclusive-scope", 0, "auto|all|same-filter",
	  "Which children to subtract (auto: same-filter for file-processing, else all)" },
	{ "scope-filter", 0, "REGEX",
	  "Keep only the symbols in these namespaces; '' keeps all (default: cuda, thrust, cub and cccl)" },
	{ "tag", 0, "TEXT", "Add this to the files' names" },
	{ "slices", 0, "FILE", "Make every report that this JSON file lists" },
	{ "list-filters", 0, NULL, "List the built-in filters" },
	{ 0 },
};

/** Starts zeroed. */
struct request {
	build_slice_list slices;
	json_t *file; // What the slices borrow from, with --slices.
	char *id, *title; // And without.
	const char *tag;
};

static void request_deinit(struct request *request)
{
	build_slices_deinit(&request->slices);
	json_decref(request->file);
	free(request->id);
	free(request->title);
}

static const char *text_or(const struct arguments *arguments, const char *name,
			   const char *fallback)
{
	const char *text = arguments_get(arguments, name);
	return text ? text : fallback;
}

static struct error *read_slice_flags(const struct arguments *arguments, struct build_slice *ret)
{
	const char *top = arguments_get(arguments, "top"),
		   *threshold = text_or(arguments, "threshold", "0");
	uint64_t count = DEFAULT_TOP;
	char *end;
	*ret = (struct build_slice){
		.filter = text_or(arguments, "filter", DEFAULT_FILTER),
		.scope_filter = text_or(arguments, "scope-filter", SLICE_DEFAULT_SCOPE),
		.exclusive = arguments_get(arguments, "exclusive"),
		.scope = (enum slice_scope)arguments_choice(arguments, "exclusive-scope",
							    SCOPE_AUTO),
		.sort = (enum slice_sort)arguments_choice(arguments, "sort", SORT_TOTAL),
		.threshold_s = strtod(threshold, &end),
		.parent = SLICE_NONE,
	};
	if (ret->exclusive && arguments_get(arguments, "inclusive"))
		return error_usage("--inclusive and --exclusive do not go together");
	if (top && (!parse_count(top, INT64_MAX, &count) || !count))
		return error_usage("--top: '%s' is not a whole number above 0", top);
	if (*end || end == threshold || !isfinite(ret->threshold_s) || ret->threshold_s < 0)
		return error_usage("--threshold: '%s' is not a number of seconds, 0 or more",
				   threshold);
	ret->top = (int64_t)count;
	return NULL;
}

/** The first option that a file of slices would overrule, or NULL. */
static const char *overruled_flag(const struct build_slice *slice, const char *tag)
{
	return strcmp(slice->filter, DEFAULT_FILTER) != 0	     ? "filter" :
	       slice->exclusive					     ? "exclusive" :
	       slice->top != DEFAULT_TOP			     ? "top" :
	       slice->sort != SORT_TOTAL			     ? "sort" :
	       slice->threshold_s != 0				     ? "threshold" :
	       slice->scope != SCOPE_AUTO			     ? "exclusive-scope" :
	       strcmp(slice->scope_filter, SLICE_DEFAULT_SCOPE) != 0 ? "scope-filter" :
	       tag						     ? "tag" :
								       NULL;
}

static struct error *read_slices(const char *path, struct request *request)
{
	struct error *err = document_read_json(path, ERROR_USAGE, &request->file);
	if (err)
		return err;
	AUTO_FREE char *where = format("%s: slices", path);
	return build_slices_parse(json_is_object(request->file) ?
					  json_object_get(request->file, "slices") :
					  request->file,
				  where, &request->slices);
}

static struct error *read_request(const struct arguments *arguments, struct request *ret)
{
	const char *file = arguments_get(arguments, "slices"), *tag = text_or(arguments, "tag", "");
	bool baseline = arguments_get(arguments, "baseline-dir");
	struct build_slice slice;
	struct error *err = read_slice_flags(arguments, &slice);
	if (err)
		return err;
	ret->tag = *tag ? tag : NULL;
	if (arguments_get(arguments, "output-csv") && (baseline || file))
		return error_usage("--output-csv names one file, but %s several; use --output-dir",
				   file ? "slices make" : "a comparison makes");
	if (file && overruled_flag(&slice, ret->tag))
		return error_usage("--%s does not go with --slices; set it in each slice",
				   overruled_flag(&slice, ret->tag));
	if (file)
		return read_slices(file, ret);
	if (slice.threshold_s != 0 && !baseline)
		return error_usage("--threshold needs a baseline to compare with");

	slice.id = ret->id = build_slug(*tag ? tag : slice.filter);
	err = build_slices_add(&ret->slices, slice, "--filter", "--scope-filter");
	const struct build_filter *builtin = ret->slices.items[0].builtin;
	ret->slices.items[0].title = ret->title =
		*tag || builtin ? format("%s", *tag ? tag : builtin->title) :
				  format("Events that match %s", slice.filter);
	return err;
}

struct error *build_events_check(const struct arguments *arguments)
{
	CLEANUP(request_deinit) struct request request = { 0 };
	return read_request(arguments, &request);
}

/** The name that shares the most with `typed`, among those that it could be a slip for. */
static const char *likely_filter(const char *typed)
{
	AUTO_FREE char *slug = build_slug(typed);
	for (char *c = slug; (c = strchr(c, '_'));)
		*c = '-';
	const char *best = NULL;
	size_t best_gap = SIZE_MAX;
	for (const struct build_filter *filter = build_filters; filter->name; filter++) {
		size_t gap = (size_t)labs((long)strlen(slug) - (long)strlen(filter->name));
		if (gap < best_gap && (is_near_miss(slug, filter->name) ||
				       (strlen(slug) > 4 && strstr(filter->name, slug)))) {
			best = filter->name;
			best_gap = gap;
		}
	}
	return best;
}

static char *explain_no_rows(const struct build_events *events, size_t number, int side)
{
	const struct build_slice *slice = &events->slices->items[number];
	size_t hidden = events->reports[number].hidden[side];
	const char *likely = slice->builtin ? NULL : likely_filter(slice->filter);
	AUTO_FREE char *fact = format("no event in the %straces matches '%s'",
				      !events->places[0].root ? "" :
				      side		      ? "current " :
								"baseline ",
				      slice->filter);
	if (hidden)
		return format("%s: the scope filter hid all %s that did; turn it off with "
			      "--scope-filter '', or name your own namespaces in it",
			      fact, show_count((int64_t)hidden).text);
	if (likely)
		return format("%s, which was taken as a regex; did you mean '%s'?", fact, likely);
	if (events->only_gcc)
		return format(
			"%s: gcc writes no trace, so only total-compilation and host-compiler "
			"have events",
			fact);
	if (slice->builtin && slice->builtin->roles == 1u << ROLE_HEADER)
		return format("%s, which takes only the headers within %s; see --%srepo-root", fact,
			      events->places[side].root, side ? "" : "baseline-");
	return format("%s; see --list-filters", fact);
}

static void add_warnings(struct build_events *events)
{
	bool compared = events->places[0].root;
	for (size_t i = 0; i < events->slices->count; i++) {
		struct build_report *report = &events->reports[i];
		for (int side = !compared; side < 2; side++) {
			if (!report->sides[side].map.count)
				VECTOR_PUSH(&report->warnings, explain_no_rows(events, i, side));
		}
		if (compared && !events->pairs)
			strings_add(&report->warnings,
				    "no trace has the same relative path on both sides, so "
				    "nothing was compared");
		else if (compared && !report->compared[0].map.count)
			strings_add(&report->warnings,
				    "no pair of traces has a reported event in common, so "
				    "nothing was compared");
	}
}

struct task {
	struct build_batch batch;
	struct build_events events;
	struct build_pair *pairs;
};

static void work(struct batch_worker *worker)
{
	struct task *task = CONTAINER_OF(worker->batch, struct task, batch);
	struct build_trace *traces[2];
	for (int side = 0; side < 2; side++)
		traces[side] =
			build_batch_load(worker, side, task->pairs[worker->item].sides[side]);
	build_events_add(&task->events, &worker->state, traces);
}

static struct build_pair files_of(struct build_batch *batch, size_t number)
{
	return CONTAINER_OF(batch, struct task, batch)->pairs[number];
}

static struct error *write_reports(struct build_events *events, const struct result *damage,
				   const struct build_events_output *output)
{
	build_events_finish(events);
	add_warnings(events);
	if (!output->folder_a_slice && !output->trace_dirs[0] &&
	    !events->reports[0].sides[1].map.count)
		return error_create(ERROR_NO_MATCH, "%s", events->reports[0].warnings.items[0]);
	for (size_t i = 0; i < events->slices->count; i++) {
		for (size_t j = 0; j < events->reports[i].warnings.count; j++)
			say("warning: %s: %s", events->slices->items[i].id,
			    events->reports[i].warnings.items[j]);
	}
	// Those who read only the summary, or the comment, should hear of damaged traces too.
	for (size_t i = 0; i < damage->warnings.count; i++)
		strings_add(&events->reports[0].warnings, "%s", damage->warnings.items[i]);

	CLEANUP(strings_deinit) struct strings written = { 0 };
	survive_file_size_limit();
	struct error *err = build_events_write(output, &written);
	for (size_t i = 0; i < written.count && !err; i++) {
		AUTO_FREE char *path = text_escape(str_from(written.items[i]), ESCAPE_ALL);
		printf("%s\n", path);
	}
	return err;
}

static struct error *report(const struct arguments *arguments, const struct request *request,
			    const struct build_folder *baseline, const struct build_folder *current,
			    struct cluster *cluster)
{
	AUTO_FREE char *root = build_folder_root(current, arguments_get(arguments, "repo-root"));
	AUTO_FREE char *baseline_root = build_flag_path(arguments, "baseline-repo-root");
	AUTO_FREE char *trace_dir = path_resolve(arguments->operands[0]);
	AUTO_FREE char *baseline_dir = build_flag_path(arguments, "baseline-dir");
	AUTO_FREE char *csv = build_flag_path(arguments, "output-csv");
	AUTO_FREE char *folder = build_flag_path(arguments, "output-dir");
	if (!folder)
		folder = path_join(path_is_folder(trace_dir) ? trace_dir : current->path,
				   "event_reports");
	if (!baseline_root)
		baseline_root = format("%s", baseline->root ? baseline->root : root);

	struct task task = { .batch = { .work = work,
					.finish = build_events_free_state,
					.cluster = cluster,
					.shape = request->slices.count,
					.files_of = files_of } };
	task.pairs = build_folders_pair(baseline, current, &task.batch.items);
	build_events_init(&task.events, &request->slices,
			  (struct build_place[]){
				  { baseline_dir ? baseline_root : NULL, baseline->build_dir },
				  { root, current->build_dir },
			  });
	CLEANUP(result_deinit) struct result damage = { 0 };
	struct error *err = build_batch_run_with_meter(&task.batch, &damage);
	if (cluster_is_first(cluster))
		print_warnings(&damage);
	// CCCL passes over lesser faults, and the summary counts warnings as it does.
	if (!task.batch.incomplete)
		strings_deinit(&damage.warnings);
	if (!err)
		err = build_batch_check(&task.batch, 1, trace_dir);
	if (!err && baseline_dir)
		err = build_batch_check(&task.batch, 0, baseline_dir);
	if (!err)
		build_events_gather(&task.events, cluster);
	if (!err && cluster_is_first(cluster))
		err = write_reports(&task.events, &damage,
				    &(struct build_events_output){
					    .slices = &request->slices,
					    .reports = task.events.reports,
					    .trace_dirs = { baseline_dir, trace_dir },
					    .roots = { baseline_root, root },
					    .pairs = task.events.pairs,
					    .folder = folder,
					    .folder_a_slice = request->file,
					    .csv = csv,
					    .tag = request->tag,
				    });
	build_events_deinit(&task.events);
	free(task.pairs);
	return err;
}

static struct error *run_rank(const struct arguments *arguments, struct cluster *cluster)
{
	if (arguments_get(arguments, "list-filters")) {
		for (const struct build_filter *filter = build_filters;
		     filter->name && cluster_is_first(cluster); filter++)
			printf("%-32s %s\n", filter->name, filter->title);
		return NULL;
	}
	if (!arguments->operand_count)
		return error_usage("build events needs a folder of traces; see 'lever help build "
				   "events'");

	CLEANUP(request_deinit) struct request request = { 0 };
	CLEANUP(build_folder_deinit) struct build_folder baseline = { 0 };
	CLEANUP(build_folder_deinit) struct build_folder current = { 0 };
	const char *baseline_dir = arguments_get(arguments, "baseline-dir");
	struct error *err = read_request(arguments, &request);
	if (!err)
		err = build_folder_open(arguments->operands[0], &current);
	if (!err && baseline_dir)
		err = build_folder_open(baseline_dir, &baseline);
	err = cluster_agree(cluster, err);
	return err ? err : report(arguments, &request, &baseline, &current, cluster);
}

struct error *build_events_report(const struct arguments *arguments)
{
	return share_run(arguments, run_rank);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	return build_events_report(arguments);
}

const struct command command_build_events = {
	.name = "build events",
	.operands = "TRACES",
	.summary = "Rank compiler events in CSV files, as CCCL's scripts do",
	.details =
		"Reads every trace below the folder TRACES, from nvcc or clang, and writes CSVs\n"
		"and a summary.json with CCCL's names, columns and way of counting, so that they\n"
		"compare with a team's history. 'lever build summary' and 'lever build diff'\n"
		"count more exactly. total-compilation spans only the traced events, so it runs\n"
		"a little under Ninja's times.\n",
	.flags = { flags, share_flags },
	.max_operands = 1,
	.run = run,
};
