#include "causal/commands/check.h"

#include "causal/coz_read.h"
#include "causal/curves.h"
#include "cli/shared/print.h"
#include "util/nomalloc/sys.h"
#include "util/path.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEADERS 2
#define CHECKED_MAX (LEADERS + 1)
#define WHOLE_RUNS "11" // Five experiments, each between two baselines.
#define LATENCY_SUFFIX " (latency)"

static const struct column columns[] = {
	{ .name = "target", .heading = "Checked", .flags = COLUMN_ELASTIC },
	{ .name = "speedup", .heading = "Speedup", .unit = UNIT_CHANGE },
	{ .name = "replay_gain", .heading = "Replay", .unit = UNIT_CHANGE },
	{ .name = "replay_low", .heading = "From", .unit = UNIT_CHANGE },
	{ .name = "replay_high", .heading = "To", .unit = UNIT_CHANGE },
	{ .name = "experiment_gain", .heading = "Experiments", .unit = UNIT_CHANGE },
	{ .name = "experiment_low", .heading = "From", .unit = UNIT_CHANGE },
	{ .name = "experiment_high", .heading = "To", .unit = UNIT_CHANGE },
	{ .name = "verdict", .heading = "Verdict" },
};

static const char *const gain_columns[] = { "gain", "gain_low", "gain_high" };

/** Empty if there is none. */
static const char *text_at(const struct table *table, size_t row, const char *name)
{
	const struct cell *cell = table_cell_named(table, row, name);
	return cell->kind == CELL_TEXT ? intern_get(&table->texts, cell->text).data : "";
}

static double real_at(const struct table *table, size_t row, const char *name)
{
	const struct cell *cell = table_cell_named(table, row, name);
	return cell->kind == CELL_REAL ? cell->real : NAN;
}

static bool has_progress(const struct table *targets, const char *name)
{
	for (size_t row = 0; row < table_rows(targets); row++) {
		if (strcmp(text_at(targets, row, "progress"), name) == 0)
			return true;
	}
	return false;
}

/** The first row of the measure to check by. A progress point takes far fewer runs than whole ones.
 */
static size_t first_row(const struct table *targets)
{
	for (size_t row = 0; row < table_rows(targets); row++) {
		if (strcmp(text_at(targets, row, "metric"), "throughput") == 0)
			return row;
	}
	return 0;
}

static bool can_be_tried(const struct table *targets, size_t row)
{
	const char *kind = text_at(targets, row, "kind");
	bool is_code = !strcmp(kind, "function") || !strcmp(kind, "line") ||
		       !strcmp(kind, "zone") || !strcmp(kind, "wait");
	return is_code && !*text_at(targets, row, "same_as") &&
	       real_at(targets, row, "speedup") > 0;
}

/** Returns how many rows it chose. */
static size_t choose_rows(const struct table *targets, size_t ret[CHECKED_MAX])
{
	size_t count = 0, first = first_row(targets);
	double widest = 0;
	for (size_t row = first; row < table_rows(targets); row++) {
		if (strcmp(text_at(targets, row, "progress"),
			   text_at(targets, first, "progress")) != 0)
			break;
		double width =
			real_at(targets, row, "gain_high") - real_at(targets, row, "gain_low");
		if (!can_be_tried(targets, row))
			continue;
		if (count < LEADERS) {
			ret[count++] = row;
		} else if (*text_at(targets, row, "doubt") && width > widest) {
			widest = width;
			ret[LEADERS] = row;
			count = CHECKED_MAX;
		}
	}
	return count;
}

static void write_arguments(const struct table *targets, size_t row, const char *profile,
			    char *const *command, struct strings *ret)
{
	const char *progress = text_at(targets, row, "progress");
	AUTO_FREE char *latency = format("%s" LATENCY_SUFFIX, progress);
	const char *const words[] = { "lever", "causal", "run", "--quiet", "--output", profile };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		strings_add(ret, "%s", words[i]);
	strings_add(ret, "--fixed-%s=%s", text_at(targets, row, "kind"),
		    text_at(targets, row, "target"));
	strings_add(ret, "--fixed-speedup=%g", 100 * real_at(targets, row, "speedup"));
	if (strcmp(text_at(targets, row, "metric"), "wall") == 0) {
		strings_add(ret, "--end-to-end");
		strings_add(ret, "--runs=" WHOLE_RUNS);
	} else if (has_progress(targets, latency)) {
		strings_add(ret, "--progress-zone=%s", progress);
	}
	strings_add(ret, "--");
	for (; *command; command++)
		strings_add(ret, "%s", *command);
	VECTOR_PUSH(ret, NULL);
}

/** The program's own output goes to stderr, as stdout has the result. */
static struct error *run_lever(char *const *argv)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	pid_t pid;
	int status = 0, error = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error || waitpid(pid, &status, 0) != pid)
		return error_failed("--check: cannot run lever: %s",
				    strerror(error ? error : errno));
	return status ? error_failed("--check: the experiments failed, for the reason above") :
			NULL;
}

/** The row of `measured` for the same measure, or its count of rows. */
static size_t find_measure(const struct table *measured, const struct table *targets, size_t row)
{
	bool is_wall = strcmp(text_at(targets, row, "metric"), "wall") == 0;
	size_t at = 0;
	while (at < table_rows(measured) && !is_wall &&
	       strcmp(text_at(measured, at, "progress"), text_at(targets, row, "progress")) != 0)
		at++;
	return at;
}

static void add_curve_row(struct table *curves, const struct table *targets, size_t row,
			  const struct table *measured, size_t at)
{
	for (size_t i = 0; i < curves->columns.count; i++) {
		const char *name = curves->columns.items[i].name;
		bool is_label = !strcmp(name, "target") || !strcmp(name, "progress") ||
				!strcmp(name, "kind") || !strcmp(name, "metric");
		if (is_label)
			table_put_string(curves, text_at(targets, row, name));
		else if (!strcmp(name, "method"))
			table_put_string(curves, "experiment");
		else if (!strcmp(name, "doubt") || !strcmp(name, "rank") || !strcmp(name, "curve"))
			table_put_null(curves);
		else
			VECTOR_PUSH(&curves->cells, *table_cell_named(measured, at, name));
	}
}

static void add_comparison(struct result *result, size_t row, const struct table *measured)
{
	const struct table *targets = result_table(result, "targets");
	struct table *check = result_table(result, "check");
	size_t at = measured ? find_measure(measured, targets, row) : 0;
	bool is_measured = measured && at < table_rows(measured);
	table_put_string(check, text_at(targets, row, "target"));
	table_put_real(check, real_at(targets, row, "speedup"));
	double replay[3], experiment[3];
	for (size_t i = 0; i < ARRAY_SIZE(gain_columns); i++)
		table_put_real(check, replay[i] = real_at(targets, row, gain_columns[i]));
	for (size_t i = 0; i < ARRAY_SIZE(gain_columns); i++)
		table_put_real(check,
			       experiment[i] =
				       is_measured ? real_at(measured, at, gain_columns[i]) : NAN);
	table_put_string(check, isnan(experiment[1] + replay[1]) ? "unknown" :
				experiment[1] <= replay[2] && replay[1] <= experiment[2] ?
								   "they agree" :
								   "they differ");
	if (is_measured)
		add_curve_row(result_table(result, "curves"), targets, row, measured, at);
}

static struct error *check_row(struct result *result, size_t row, const char *path,
			       char *const *command)
{
	const struct table *targets = result_table(result, "targets");
	CLEANUP(strings_deinit) struct strings argv = { 0 };
	CLEANUP(causal_profile_deinit) struct causal_profile profile = { 0 };
	CLEANUP(result_deinit) struct result measured = { 0 };
	say("trying %s %s", text_at(targets, row, "kind"), text_at(targets, row, "target"));
	write_arguments(targets, row, path, command, &argv);
	struct error *err = run_lever(argv.items);
	if (!err)
		err = coz_read_path(path, &profile, &measured);
	unlink(path);
	if (err)
		return err;
	curves_tabulate(&profile, NULL, 0, &measured);
	add_comparison(result, row, result_table(&measured, "curves"));
	result_copy_warnings(result, &measured);
	return NULL;
}

struct error *check_by_experiments(struct result *result, char *const *command)
{
	size_t rows[CHECKED_MAX], count = choose_rows(result_table(result, "targets"), rows);
	if (!count)
		return error_failed(
			"--check: experiments can try a function, line, zone or wait, and none is a target");
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *folder =
		format("%s/lever-check-XXXXXX", parent && *parent ? parent : "/tmp");
	if (!mkdtemp(folder))
		return error_failed("--check: cannot make %s: %s", folder, strerror(errno));
	AUTO_FREE char *path = format("%s/profile.coz", folder);
	RESULT_ADD_TABLE(result, "check", columns);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < count; i++)
		err = check_row(result, rows[i], path, command);
	rmdir(folder);
	return err;
}
