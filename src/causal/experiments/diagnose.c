#include "causal/experiments/diagnose.h"

#include "record/child.h"
#include "symbols/unreadable.h"
#include "util/units.h"

#define UNSEEN_MAX 0.2

static struct error *no_code(enum error_kind kind, struct source_line line,
			     const struct line_search *found)
{
	AUTO_FREE char *nearest = line_search_nearest(found);
	return error_create(
		kind, "--fixed-line: %s has no code on line %u, as compiled; the nearest is on %s",
		line.file, line.line, nearest);
}

struct error *diagnose_check_line(const char *command, struct source_line line)
{
	// A library may well use other lines of a header.
	const char *suffix = line.file ? strrchr(line.file, '.') : NULL;
	AUTO_FREE char *path = suffix && strchr("cCfF", suffix[1]) ? child_find(command) : NULL;
	if (!path)
		return NULL;
	modules_bound_downloads();
	CLEANUP(module_deinit) struct symbol_module program = module_load_any(path);
	struct line_search found = { 0 };
	lines_search(&program, line, &found);
	return found.has_file && !found.has_line ? no_code(ERROR_USAGE, line, &found) : NULL;
}

/** If it has some that cannot be read, the sampler's report says so. */
static bool lacks_debug_information(struct symbol_module *module)
{
	if (module_units(module)->count)
		return false;
	AUTO_FREE char *why = module_why_unreadable(module);
	return !why;
}

/** The path of a file in scope that has no debug information, or NULL. */
static const char *without_lines(struct code_index *code)
{
	const char *path = NULL;
	for (uint32_t i = 0; i < MODULES_MAX; i++) {
		struct code_module *module = code_index_module(code, i);
		// A shell that started the program is the lesser suspect.
		if (module && module->in_scope && lacks_debug_information(&module->symbols) &&
		    (!path || strncmp(path, "/usr/", 5) == 0))
			path = module->path;
	}
	return path;
}

static struct error *diagnose_line(struct study *study, struct source_line line)
{
	struct code_index *code = &study->sampler.code;
	struct line_search found = { 0 };
	for (uint32_t i = 0; i < MODULES_MAX; i++) {
		if (code_index_module(code, i))
			lines_search(&code->modules[i].symbols, line, &found);
	}
	if (found.has_line)
		return error_failed(
			"--fixed-line: no sample landed on %s:%u, so it took next to no "
			"CPU time; run without it to see which lines do",
			line.file, line.line);
	if (found.has_file)
		return no_code(ERROR_FAILED, line, &found);
	const char *bare = study->counts.lines_ns ? NULL : without_lines(code);
	if (bare)
		return error_failed(
			"--fixed-line: %s has no debug information; compile it with -g, "
			"and do not strip it",
			bare);
	return error_failed("--fixed-line: no code that ran comes from a file that ends in '%s'; "
			    "check the name, and that it was compiled with -g",
			    line.file);
}

static struct error *diagnose_fixed(struct study *study)
{
	const struct study_options *options = &study->options;
	const struct code_target *fixed = &study->sampler.code.targets.items[study->fixed];
	if (fixed->kind == TARGET_WAIT)
		return error_failed(
			"--fixed-wait: nothing waited at %s for a timer, a device or a program "
			"out of scope; run without it to see where that happens",
			fixed->name);
	if (fixed->kind == TARGET_KERNEL || fixed->kind == TARGET_PROCESS)
		return error_failed(
			"no sample landed in %s '%s'; run without a fixed target to see "
			"what does run",
			fixed->kind == TARGET_KERNEL ? "a kernel function that matches" :
						       "a process in scope named",
			fixed->name);
	if (options->scope.fixed_line.file)
		return diagnose_line(study, options->scope.fixed_line);
	if (options->fixed_zone)
		return error_failed("--fixed-zone: no sample landed in a zone named '%s'; 'lever "
				    "record' and 'lever summary' show which zones there are",
				    options->fixed_zone);
	return error_failed("--fixed-function: no sample landed in a function named '%s'; 'lever "
			    "record --sample' and 'lever summary' show which functions run",
			    options->scope.fixed_function);
}

static const char *unvisited_zone(const struct schedule *schedule)
{
	const struct strings *zones = schedule->study.options.progress_zones;
	struct experiment_shm *experiments = &schedule->study.sampler.shm->experiments;
	for (size_t i = 0; zones && i < zones->count; i++) {
		bool visited = false;
		for (uint32_t point = 0; point < POINTS_MAX; point++)
			visited |= experiments->points[point].departures &&
				   strncmp(experiments->point_names[point].text, zones->items[i],
					   LABEL_MAX - 1) == 0;
		if (!visited)
			return zones->items[i];
	}
	return NULL;
}

static struct error *no_progress(const struct schedule *schedule)
{
	const struct experiment_shm *experiments = &schedule->study.sampler.shm->experiments;
	if (unvisited_zone(schedule))
		return error_failed("--progress-zone: no zone named '%s' ended; 'lever record' "
				    "and 'lever summary' show which zones there are",
				    unvisited_zone(schedule));
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		if (experiments->points[i].arrivals)
			return error_failed("no experiments: requests named '%.*s' began, but none "
					    "ended; end each exactly once, under the same name",
					    LABEL_MAX - 1, experiments->point_names[i].text);
	}
	return error_failed("no experiments: no progress point was reached; add "
			    "LEVER_PROGRESS(\"name\") where a unit of work ends, name one "
			    "with --progress or --progress-zone, or use --end-to-end --runs 20");
}

/** NULL if a line or function in scope had a sample. */
static struct error *nothing_in_scope(struct study *study)
{
	struct code_index *code = &study->sampler.code;
	for (size_t i = 0; i < study->counts.targets.count; i++) {
		if (study->counts.targets.items[i].totals.samples &&
		    code->targets.items[i].kind != TARGET_PROCESS &&
		    code->targets.items[i].kind != TARGET_KERNEL)
			return NULL;
	}
	bool any_file = false;
	for (uint32_t i = 0; i < MODULES_MAX; i++)
		any_file |= code->modules[i].in_scope;
	const struct strings *binaries = code->scope.binaries, *sources = code->scope.sources;
	if (!any_file && binaries && binaries->count)
		return error_failed("no experiments: --binary-scope matches no program or library "
				    "that ran; %% stands for any text");
	if (sources && sources->count && without_lines(code))
		return error_failed(
			"no experiments: --source-scope matches no code that ran, and %s "
			"has no debug information; compile it with -g",
			without_lines(code));
	if (sources && sources->count)
		return error_failed("no experiments: --source-scope matches no code that ran; %% "
				    "stands for any text");
	return error_failed(
		"no experiments: no code in scope was running; widen --binary-scope, or "
		"name a library's function with --fixed-function");
}

static struct run_facts gather_facts(struct schedule *schedule, const struct run_outcome *outcome)
{
	struct study *study = &schedule->study;
	uint32_t candidates[CANDIDATES_MAX];
	struct run_facts facts = {
		.outcome = *outcome,
		.end_to_end = study->options.end_to_end,
		.in_kernel = study->sampler.shm->experiments.in_kernel,
		.experiment_ns = study->options.length_ns,
		.samples = study->sampler.samples,
		.sampled_ns = (int64_t)study->counts.totals.cpu_ns,
		.visits = schedule_visits(schedule),
		.has_target =
			study->fixed ?
				sample_counts_target(&study->counts, study->fixed)->totals.samples >
					0 :
				sample_counts_candidates(&study->counts, candidates) > 0,
	};
	for (uint32_t i = 0; i < POINTS_MAX; i++)
		facts.visited_ns = GREATER(facts.visited_ns, schedule->paces[i].last_at -
								     schedule->paces[i].first_at);
	return facts;
}

struct error *diagnose_nothing(struct schedule *schedule, const struct run_outcome *outcome)
{
	struct study *study = &schedule->study;
	if (outcome->command && !study->sampler.shm->tallies[SHM_PROCESSES]) {
		AUTO_FREE char *why = sampler_why_absent(outcome->command);
		return error_failed("no experiments: %s, or use --engine kernel", why);
	}
	struct run_facts facts = gather_facts(schedule, outcome);
	struct error *err = refusal_of_sampling(&facts);
	// A run that was cut short may have been about to reach one.
	if (!err && !facts.end_to_end && !facts.visits && !refusal_is_cut_short(outcome))
		err = no_progress(schedule);
	if (!err && !facts.has_target && facts.samples >= TELLING_SAMPLES)
		err = study->fixed ? diagnose_fixed(study) : nothing_in_scope(study);
	return err ? err : refusal_of_run(&facts);
}

void diagnose_warnings(struct schedule *schedule, struct result *result)
{
	struct study *study = &schedule->study;
	const struct experiment_shm *experiments = &study->sampler.shm->experiments;
	sampler_report(&study->sampler, result);
	if (experiments->excess_points)
		result_warn(result, "only the first %d progress points were counted", POINTS_MAX);
	if (experiments->excess_zones)
		result_warn(
			result,
			"there are too many names of zones; only about the first %d are targets",
			ZONES_MAX);
	if (!study->finished)
		return;
	if (study->sampler.code.also_fixed)
		result_warn(result,
			    "the fixed target also matches %s; all matches count as one, under "
			    "the name of the first",
			    study->sampler.code.also_fixed);
	double delay = 0, unseen = 0;
	for (size_t i = 0; i < study->profile.experiments.count; i++) {
		delay += study->profile.experiments.items[i].delay_ns;
		unseen += study->profile.experiments.items[i].unseen_ns;
	}
	if (delay > 0 && unseen > UNSEEN_MAX * delay)
		result_warn(result,
			    "threads waited for each other in a way that this engine cannot see, "
			    "so the report may leave curves out%s",
			    experiments->in_kernel ? "" : "; try --engine kernel");
	if (unvisited_zone(schedule))
		result_warn(result, "--progress-zone: no zone named '%s' ended",
			    unvisited_zone(schedule));
	const char *bare =
		study->counts.lines_ns || study->fixed ? NULL : without_lines(&study->sampler.code);
	if (bare)
		result_warn(result,
			    "%s has no debug information, so the targets are whole functions; "
			    "compile it with -g, and do not strip it, to get lines",
			    bare);
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		const struct point *point = &experiments->points[i];
		if (point->kind == POINT_LATENCY &&
		    (point->departures > point->arrivals ||
		     point->arrivals / 2 > point->departures + 1000 ||
		     (point->arrivals && !point->departures)))
			result_warn(result,
				    "'%.*s' began %lu times but ended %lu times, so its latency is "
				    "wrong; end each request exactly once",
				    LABEL_MAX - 1, experiments->point_names[i].text,
				    point->arrivals, point->departures);
	}
}
