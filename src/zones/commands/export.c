#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/output.h"
#include "cli/shared/print.h"
#include "export/chrome_profile.h"
#include "export/database.h"
#include "export/folded.h"
#include "export/gzip.h"
#include "export/nomalloc/chrome.h"
#include "export/perfetto.h"
#include "import/profiles/readers.h"
#include "zones/as_pprof.h"
#include "zones/commands/whole_flags.h"
#include "zones/stack_tree.h"
#include "zones/zones.h"

#include <unistd.h>

enum target {
	TARGET_JSON,
	TARGET_JSON_GZ,
	TARGET_PERFETTO,
	TARGET_SQLITE,
	TARGET_FOLDED,
	TARGET_PPROF
};

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "Where to write; - is stdout" },
	{ "to", 0, "json|json.gz|pftrace|sqlite|folded|pprof",
	  "The format (default: by the end of the file's name)" },
	{ 0 },
};

static const struct {
	const char *ending;
	enum target target;
} endings[] = {
	{ ".json", TARGET_JSON },	 { ".json.gz", TARGET_JSON_GZ },
	{ ".pftrace", TARGET_PERFETTO }, { ".perfetto-trace", TARGET_PERFETTO },
	{ ".sqlite", TARGET_SQLITE },	 { ".sqlite3", TARGET_SQLITE },
	{ ".db", TARGET_SQLITE },	 { ".folded", TARGET_FOLDED },
	{ ".collapsed", TARGET_FOLDED }, { ".pprof", TARGET_PPROF },
	{ ".pb.gz", TARGET_PPROF },	 { ".pprof.gz", TARGET_PPROF },
};

static struct error *choose_target(const struct arguments *arguments, const char *path,
				   enum target *ret)
{
	int target = arguments_choice(arguments, "to", -1);
	for (size_t i = 0; i < ARRAY_SIZE(endings) && target < 0; i++) {
		if (str_ends_with(str_from(path), str_from(endings[i].ending)))
			target = (int)endings[i].target;
	}
	if (target < 0)
		return error_usage("cannot tell a format from the name '%s'; end it in .json, "
				   ".json.gz, .pftrace, .sqlite, .folded or .pprof, or use --to",
				   path);
	*ret = (enum target)target;
	return NULL;
}

static struct out output;

static struct error *check_not_input(const struct merge *merge, const char *path)
{
	struct error *err = NULL;
	for (size_t i = 0; i < merge->parts.count && !err; i++)
		err = output_check_not(path, merge->parts.items[i].trace->path);
	return err;
}

static struct error *write_json(struct whole *whole)
{
	struct json_writer json = { .out = &output };
	merge_renumber(&whole->merge);
	struct source *source = &whole->view.source;
	int error = lvr_chrome_write(&json, &whole->catalog, source, &whole->losses);
	chrome_write_profile(&json, &whole->catalog, whole->activity, source->start);
	struct error *err = whole_conclude(whole, error);
	for (size_t i = 0; i < whole->result.warnings.count; i++)
		lvr_chrome_add_warning(&json, str_from(whole->result.warnings.items[i]));
	lvr_chrome_finish(&json);
	return err;
}

static bool recognize_json_gz(struct str head)
{
	return gzip_recognize(head, lvr_chrome_recognize);
}

static struct error *write_json_gz(struct whole *whole)
{
	gzip_begin(&output, GZIP_FAST);
	struct error *err = write_json(whole);
	gzip_end(&output);
	return err;
}

static struct error *write_perfetto(struct whole *whole)
{
	if (whole->activity && whole->activity->facts.lacks & LACKS_TIMES)
		return error_failed(
			"a profile that does not say when anything happened has no timeline; export it to .pprof, .folded, .json or .sqlite");
	merge_renumber(&whole->merge);
	return whole_conclude(whole, perfetto_write(&output, &whole->catalog, &whole->view.source,
						    whole->activity, &whole->losses));
}

static struct error *write_sqlite(struct whole *whole)
{
	if (!output.temporary[0])
		return error_usage("a database cannot go to a pipe or a device; give -o a file");
	struct database *database;
	struct error *err = database_create(output.temporary, &database);
	if (!err)
		err = whole_conclude(whole,
				     database_fill(database, &whole->catalog, &whole->view.source,
						   whole->activity, &whole->losses));
	if (!err)
		err = database_finish(database, &whole->result.warnings);
	database_destroy(database);
	return err;
}

static struct error *write_folded(struct whole *whole)
{
	struct profile_totals profile = { .catalog = &whole->catalog };
	profile_totals_add(&profile, whole->activity);
	enum stack_measure measure = profile.run.samples ? MEASURE_CPU : MEASURE_ALLOCATED;
	bool has_samples = profile.run.samples || profile.run.lacks & LACKS_PEAK;
	CLEANUP(zone_totals_cleanup)
	struct zone_totals *totals = has_samples ?
					     stack_tree_create(&profile, measure, ZONES_BY_PATH) :
					     zone_totals_create(&whole->catalog, ZONES_BY_PATH);
	profile_totals_deinit(&profile);
	struct source *source = &whole->view.source;
	struct error *err =
		whole_conclude(whole, has_samples ? 0 : source->replay(source, &totals->sink));
	if (err)
		return err;
	struct table *tree = result_add_table(&whole->result, "tree");
	zones_tabulate(totals, &(struct zones_options){ .order = ORDER_NAME }, tree);
	return folded_write(&output, tree);
}

static bool recognize_pprof(struct str head)
{
	return gzip_recognize(head, pprof_recognize);
}

static struct error *write_pprof(struct whole *whole)
{
	CLEANUP(profile_totals_deinit)
	struct profile_totals totals = { .catalog = &whole->catalog, .by_thread = true };
	profile_totals_add(&totals, whole->activity);
	struct pprof_profile profile = profile_as_pprof(&totals);
	int error = 0;
	if (!profile.type_count) {
		CLEANUP(zone_totals_cleanup)
		struct zone_totals *tree = zone_totals_create(&whole->catalog, ZONES_BY_PATH);
		error = whole->view.source.replay(&whole->view.source, &tree->sink);
		profile = zones_as_pprof(tree, &whole->catalog);
	}
	gzip_begin(&output, GZIP_FAST);
	struct error *err = pprof_write(&output, &whole->catalog, &profile);
	gzip_end(&output);
	free(profile.samples.items);
	return err ? err : whole_conclude(whole, error);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	static struct error *(*const writers[])(struct whole *) = {
		write_json, write_json_gz, write_perfetto, write_sqlite, write_folded, write_pprof,
	};
	static file_kind *const kinds[] = {
		lvr_chrome_recognize, recognize_json_gz, perfetto_recognize,
		database_recognize,   folded_recognize,	 recognize_pprof,
	};
	const char *path = arguments_get(arguments, "output");
	if (!path)
		return error_usage("export needs -o FILE, such as -o trace.json");
	(void)status;

	CLEANUP(whole_deinit) struct whole whole;
	enum target target = TARGET_JSON;
	struct error *err = whole_flags_read(arguments, &whole);
	if (!err)
		err = choose_target(arguments, path, &target);
	for (size_t i = 0; i < arguments->operand_count && !err; i++)
		err = output_check_not(path, arguments->operands[i]);
	if (err)
		return err;
	// The output first, so that a bad place for it costs no wait.
	err = output_open(&output, path, kinds[target]);
	if (err)
		return err;

	if (output.temporary[0] || !isatty(output.fd))
		meter_start();
	err = whole_load(&whole, arguments->operands, arguments->operand_count,
			 target != TARGET_FOLDED && target != TARGET_PPROF);
	if (!err)
		err = check_not_input(&whole.merge, path);
	if (!err)
		err = writers[target](&whole);
	err = output_close(&output, path, err);
	print_warnings(&whole.result);
	return err;
}

const struct command command_export = {
	.name = "export",
	.operands = "TRACE... -o FILE",
	.summary = "Convert, merge or cut down traces for another tool",
	.details =
		"'lever help formats' says what each format is for. A time range, threads and a\n"
		"least duration cut a trace down to what a viewer can take. The file appears\n"
		"whole or not at all.\n",
	.flags = { flags, view_flags, whole_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
