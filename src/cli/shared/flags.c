#include "cli/shared/flags.h"

#include "util/nomalloc/proc.h"
#include "util/units.h"

#include <unistd.h>

const struct flag name_flags[] = {
	{ "filter", 0, "REGEX", "Keep only the names that match; may be repeated" },
	{ "exclude", 0, "REGEX", "Leave out the names that match; may be repeated" },
	{ 0 },
};

const struct flag view_flags[] = {
	{ "from", 0, "TIME", "Begin this long after the first event, such as 250ms" },
	{ "until", 0, "TIME", "Stop this long after the first event" },
	{ "thread", 0, "REGEX", "Keep only the threads whose name or id matches" },
	{ 0 },
};

static struct error *read_patterns(const struct arguments *arguments, const char *option,
				   struct patterns *ret)
{
	struct error *err = NULL;
	for (size_t i = 0; i < arguments->given_count && !err; i++) {
		if (strcmp(arguments->given[i].flag->name, option + 2) == 0)
			err = patterns_add(ret, option, arguments->given[i].value);
	}
	return err;
}

struct error *name_flags_read(const struct arguments *arguments, struct name_filter *ret)
{
	struct error *err = read_patterns(arguments, "--filter", &ret->include);
	return err ? err : read_patterns(arguments, "--exclude", &ret->exclude);
}

struct error *view_flags_read(const struct arguments *arguments, struct view_options *ret)
{
	ret->to = VIEW_UNBOUNDED;
	struct error *err = flag_read_ns(arguments, "from", &ret->from);
	if (!err)
		err = flag_read_ns(arguments, "until", &ret->to);
	if (!err && ret->to <= ret->from)
		err = error_usage("--until must be later than --from");
	return err ? err : read_patterns(arguments, "--thread", &ret->threads);
}

struct error *flag_read_ns(const struct arguments *arguments, const char *name, int64_t *ret)
{
	const char *text = arguments_get(arguments, name);
	if (text && !parse_ns(text, ret))
		return error_usage(
			"--%s: '%s' is not a time with a unit, such as 1.5s, 20ms or 100us", name,
			text);
	return NULL;
}

struct error *flag_read_percent(const struct arguments *arguments, const char *name, double *ret)
{
	const char *text = arguments_get(arguments, name);
	if (text && !parse_percent(text, ret))
		return error_usage("--%s: '%s' is not a percentage, such as 5 or 2.5%%", name,
				   text);
	return NULL;
}

struct error *flag_read_count(const struct arguments *arguments, const char *name, uint64_t max,
			      uint64_t *ret)
{
	const char *text = arguments_get(arguments, name);
	if (text && !parse_count(text, max, ret))
		return error_usage("--%s: '%s' is not a whole number from 0 to %llu", name, text,
				   (unsigned long long)max);
	return NULL;
}

struct error *flag_read_duration(const struct arguments *arguments, int64_t *ret)
{
	const char *text = arguments_get(arguments, "duration");
	AUTO_FREE char *seconds = format("%ss", text ? text : "");
	*ret = INT64_MAX;
	if (text && ((!parse_ns(text, ret) && !parse_ns(seconds, ret)) || *ret <= 0))
		return error_usage("--duration: '%s' is not a time above 0, such as 30s", text);
	return NULL;
}

/** The process that a thread is a part of, or 0. */
static long process_of(uint64_t tid)
{
	char status[512];
	AUTO_FREE char *path = format("/proc/%lu/status", tid);
	const char *line =
		lvr_read_text(path, status, sizeof(status)) ? strstr(status, "\nTgid:") : NULL;
	return line ? strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

struct error *flag_read_pids(const struct arguments *arguments, struct pid_list *ret)
{
	for (size_t i = 0; i < arguments->given_count; i++) {
		const char *text = arguments->given[i].value;
		uint64_t pid;
		if (strcmp(arguments->given[i].flag->name, "pid") != 0)
			continue;
		if (!parse_count(text, INT32_MAX, &pid) || !pid || (pid_t)pid == getpid())
			return error_usage("--pid: '%s' is not the number of another process",
					   text);
		if (lvr_proc_is_gone((pid_t)pid, true))
			return error_failed("--pid %lu: there is no such process", pid);
		long process = process_of(pid);
		if (process && process != (long)pid)
			return error_usage(
				"--pid %lu: it is one thread; give its process, --pid %ld", pid,
				process);
		size_t at = 0;
		while (at < ret->count && ret->items[at] != (pid_t)pid)
			at++;
		if (at == ret->count)
			VECTOR_PUSH(ret, (pid_t)pid);
	}
	return NULL;
}
