#include "causal/commands/flags.h"

#include "causal/commands/ceilings.h"
#include "cli/shared/flags.h"
#include "util/nomalloc/proc.h"
#include "util/units.h"

#include <unistd.h>

#define RUNS_MAX 1000000
#define LENGTH_MIN_NS (2 * NS_PER_MS)
#define LENGTH_MAX_NS (3600 * NS_PER_S)

const struct flag causal_flags[] = {
	{ "output", 'o', "FILE",
	  "The profile to add to; JSON Lines if it ends in .jsonl (default: " DEFAULT_PROFILE ")" },
	{ "engine", 0, "auto|user|kernel",
	  "What samples and pauses; auto is the kernel engine if that can be loaded" },
	{ "pid", 0, "PID", "Profile this running process (kernel); repeats" },
	{ "cgroup", 0, "FOLDER", "Profile all that runs in this cgroup and below it (kernel)" },
	{ "duration", 0, "TIME", "Stop after this long, such as 30s, and end the command" },
	{ "progress", 'p', "WHERE", "Count visits to a FILE:LINE or a function (kernel); repeats" },
	{ "progress-zone", 0, "NAME", "Measure this zone's throughput and latency; repeats" },
	{ "end-to-end", 0, NULL, "Measure whole runs instead of progress points" },
	{ "runs", 0, "N", "Run the command N times (default: 1)" },
	{ "fixed-line", 0, "FILE:LINE", "Try only this line; FILE may be the end of a path" },
	{ "fixed-function", 0, "NAME", "Try only this function, which may be a library's" },
	{ "fixed-zone", 0, "NAME", "Try only this zone" },
	{ "fixed-kernel", 0, "REGEX",
	  "Try only the kernel's functions that match, as one (kernel)" },
	{ "fixed-process", 0, "NAME", "Try only the processes with this name or pid (kernel)" },
	{ "fixed-wait", 0, "WHERE",
	  "Try only the time that a FILE:LINE or a function waits for a timer, a device or a "
	  "program out of scope" },
	{ "fixed-speedup", 0, "PERCENT",
	  "Try only this speedup, from 0 to 100, between baselines" },
	{ "replay", 0, "TRACE",
	  "Skip the targets that cannot lead, by this trace of 'lever profile'" },
	{ "binary-scope", 'b', "PATTERN",
	  "Look for targets in these files; % is any text, MAIN is each program; repeats (default: "
	  "programs, and libraries outside /lib and /usr/lib)" },
	{ "source-scope", 's', "PATTERN",
	  "Look for targets in these source files; repeats (default: all but the system's headers)" },
	{ "experiment-time", 0, "TIME",
	  "How long to measure each time; longer suits deep queues (default: 40ms, growing)" },
	{ "quiet", 'q', NULL, "Show no live progress" },
	{ 0 },
};

void causal_options_deinit(struct causal_options *options)
{
	ceilings_deinit(&options->study.ceilings);
	strings_deinit(&options->binaries);
	strings_deinit(&options->sources);
	strings_deinit(&options->zones);
	strings_deinit(&options->probes);
	patterns_deinit(&options->fixed_symbols);
	free(options->pids.items);
	free(options->fixed_file);
}

static const struct strings *collect(const struct arguments *arguments, const char *name,
				     struct strings *ret)
{
	for (size_t i = 0; i < arguments->given_count; i++) {
		if (strcmp(arguments->given[i].flag->name, name) == 0)
			VECTOR_PUSH(ret, format("%s", arguments->given[i].value));
	}
	return ret;
}

static struct error *read_fixed(const struct arguments *arguments, struct causal_options *ret)
{
	struct study_options *study = &ret->study;
	size_t targets = 0;
	for (size_t i = 0; i < arguments->given_count; i++) {
		const char *name = arguments->given[i].flag->name;
		targets += strncmp(name, "fixed-", 6) == 0 && strcmp(name, "fixed-speedup") != 0;
	}
	if (targets > 1)
		return error_usage(
			"only one target can be fixed; repeated runs add to one profile");

	const char *speedup = arguments_get(arguments, "fixed-speedup");
	study->fixed_speedup = -1;
	if (speedup && (!parse_percent(speedup, &study->fixed_speedup) || study->fixed_speedup > 1))
		return error_usage("--fixed-speedup: '%s' is not a percentage from 0 to 100",
				   speedup);

	const char *line = arguments_get(arguments, "fixed-line");
	study->fixed_wait = arguments_get(arguments, "fixed-wait");
	study->fixed_zone = arguments_get(arguments, "fixed-zone");
	if (line || study->fixed_wait)
		study->scope.fixed_line.file = ret->fixed_file = source_line_parse(
			line ? line : study->fixed_wait, &study->scope.fixed_line.line);
	if (line && !ret->fixed_file)
		return error_usage("--fixed-line: '%s' is not FILE:LINE, such as main.c:42", line);
	study->scope.fixed_function = study->fixed_wait && !ret->fixed_file ?
					      study->fixed_wait :
					      arguments_get(arguments, "fixed-function");

	ret->kernel.fixed_process = arguments_get(arguments, "fixed-process");
	ret->kernel.fixed_kernel = arguments_get(arguments, "fixed-kernel");
	ret->kernel.fixed_symbols = &ret->fixed_symbols;
	return ret->kernel.fixed_kernel ? patterns_add(&ret->fixed_symbols, "--fixed-kernel",
						       ret->kernel.fixed_kernel) :
					  NULL;
}

static struct error *read_times(const struct arguments *arguments, struct causal_options *ret)
{
	struct study_options *study = &ret->study;
	study->runs = 1;
	struct error *err = flag_read_duration(arguments, &ret->duration_ns);
	if (!err)
		err = flag_read_ns(arguments, "experiment-time", &study->length_ns);
	if (!err)
		err = flag_read_count(arguments, "runs", RUNS_MAX, &study->runs);
	if (!err && !study->runs)
		err = error_usage("--runs: there has to be at least 1");
	if (!err && arguments_get(arguments, "experiment-time") &&
	    (study->length_ns < LENGTH_MIN_NS || study->length_ns > LENGTH_MAX_NS))
		err = error_usage("--experiment-time: it has to be from 2ms to 1h");
	return err;
}

static struct error *check_together(const struct causal_options *options)
{
	const struct study_options *study = &options->study;
	if (!options->kernel.command && !options->pids.count && !options->kernel.cgroup)
		return error_usage(
			"there is nothing to profile; give a command after --, or --pid, or "
			"--cgroup");
	if (!options->kernel.command &&
	    (study->end_to_end || study->runs > 1 || options->zones.count || study->fixed_zone))
		return error_usage(
			"--end-to-end, --runs and zones need a command for lever to start");
	if (!options->kernel.command && !options->probes.count)
		return error_usage("a program that is already running needs --progress FUNCTION or "
				   "--progress FILE:LINE");
	if (study->end_to_end &&
	    (options->zones.count || options->probes.count || study->length_ns))
		return error_usage(
			"--end-to-end measures whole runs, so --progress, --progress-zone and "
			"--experiment-time have no part in it");
	if (options->needs_kernel && options->engine == ENGINE_USER)
		return error_usage("--%s needs the kernel engine", options->needs_kernel);
	return NULL;
}

struct error *causal_flags_read(const struct arguments *arguments, struct causal_options *ret)
{
	ret->study.scope.binaries = collect(arguments, "binary-scope", &ret->binaries);
	ret->study.scope.sources = collect(arguments, "source-scope", &ret->sources);
	ret->study.progress_zones = collect(arguments, "progress-zone", &ret->zones);
	ret->study.end_to_end = arguments_get(arguments, "end-to-end");
	ret->kernel.probes = collect(arguments, "progress", &ret->probes);
	ret->kernel.cgroup = arguments_get(arguments, "cgroup");
	ret->kernel.command = arguments->operands[0];
	ret->engine = (enum engine_choice)arguments_choice(arguments, "engine", ENGINE_AUTO);
	for (size_t i = 0; i < arguments->given_count; i++) {
		if (strstr(arguments->given[i].flag->help, "(kernel)"))
			ret->needs_kernel = arguments->given[i].flag->name;
	}

	struct error *err = read_fixed(arguments, ret);
	if (!err)
		err = read_times(arguments, ret);
	if (!err)
		err = flag_read_pids(arguments, &ret->pids);
	ret->kernel.pids = ret->pids.items;
	ret->kernel.pid_count = ret->pids.count;
	return err ? err : check_together(ret);
}
