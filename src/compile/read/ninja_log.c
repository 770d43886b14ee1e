#include "compile/read/ninja.h"
#include "util/units.h"

#define LOG_OLDEST 5
#define LOG_NEWEST 7
#define TIME_MAX_MS (1ull << 32)
// File times before 2001 are not nanoseconds, or not real.
#define PLAUSIBLE_MTIME_NS 1000000000000000000ll
// A file's time is from a coarse clock, and Ninja notes a step's end a little late.
#define SLACK_NS (250 * NS_PER_MS)
// The most that this clock is behind, with the rounding of the log's own times.
#define TICK_NS (12 * NS_PER_MS)

struct entry {
	int64_t start_ns, end_ns; // From the start of its build.
	int64_t mtime_ns; // Within the step, unless `restat` found its output unchanged.
	uint32_t path;
	const char *command_hash;
	bool in_last_build;
};

typedef VECTOR(struct entry) entry_list;

static bool parse_entry(char *line, struct build_plan *plan, struct entry *ret)
{
	char *fields[5];
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, "\t");
	uint64_t start, end, mtime = 0;
	if (!fields[4] || !*fields[3] || !*fields[4] ||
	    !parse_count(fields[0], TIME_MAX_MS, &start) ||
	    !parse_count(fields[1], TIME_MAX_MS, &end) || end < start)
		return false;
	parse_count(fields[2], INT64_MAX / 2, &mtime);
	*ret = (struct entry){ (int64_t)start * NS_PER_MS,
			       (int64_t)end * NS_PER_MS,
			       (int64_t)mtime,
			       build_plan_path(plan, fields[3]),
			       fields[4],
			       false };
	return true;
}

/**
 * Ninja appends each step as it ends, and marks no boundary between builds. A new one shows in an
 * end that goes back, an output that comes again, or a file time that puts its start later than
 * that of the build so far can have been.
 * CMake's "clean" is a build by itself, and too short to show in any of those ways.
 */
static size_t find_last_build(const entry_list *entries, size_t paths, uint32_t clean)
{
	AUTO_FREE size_t *seen_at = allocate(paths, sizeof(size_t));
	size_t first = 0;
	int64_t latest_origin = 0;
	for (size_t i = 0; i < entries->count; i++) {
		const struct entry *entry = &entries->items[i];
		if (i &&
		    (entry->end_ns < entry[-1].end_ns || seen_at[entry->path] > first ||
		     entry[-1].path == clean ||
		     (latest_origin > PLAUSIBLE_MTIME_NS && entry->start_ns < entry[-1].end_ns &&
		      entry->mtime_ns - entry->end_ns > latest_origin + TICK_NS))) {
			first = i;
			latest_origin = 0;
		}
		seen_at[entry->path] = i + 1;
		latest_origin = GREATER(latest_origin, entry->mtime_ns - entry->start_ns);
	}
	return first;
}

static bool is_since(const struct entry *entry, int64_t origin)
{
	return entry->mtime_ns >= origin && entry->mtime_ns - entry->start_ns >= origin - SLACK_NS;
}

static void mark_last_build(entry_list *entries, const struct build_plan *plan)
{
	uint32_t clean = lvr_intern_find(&plan->paths, STR("clean"));
	size_t first = find_last_build(entries, plan->makers.count, clean);
	AUTO_FREE bool *seen = allocate(plan->makers.count, sizeof(bool));
	int64_t origin = 0; // When the last build began, at the earliest.
	bool repeats = false, shuffled = false;
	for (size_t i = 0; i < entries->count; i++) {
		struct entry *entry = &entries->items[i];
		entry->in_last_build = i >= first;
		origin = GREATER(origin, entry->mtime_ns - entry->end_ns);
		repeats |= seen[entry->path];
		seen[entry->path] = true;
	}
	// Ninja may have compacted the log, which shuffles it. Then only the file times tell.
	for (size_t i = 0; i < first && !repeats && origin > PLAUSIBLE_MTIME_NS; i++)
		shuffled |= entries->items[i].path != clean &&
			    is_since(&entries->items[i], origin) &&
			    entries->items[i].mtime_ns != VECTOR_LAST(entries).mtime_ns;
	for (size_t i = 0; shuffled && i < entries->count; i++)
		entries->items[i].in_last_build = is_since(&entries->items[i], origin);
}

static void add_steps(const entry_list *entries, struct build_plan *plan)
{
	for (size_t i = 0; i < entries->count; i++) {
		const struct entry *entry = &entries->items[i];
		uint32_t *maker = &plan->makers.items[entry->path];
		// A step has a line for each of its outputs.
		if (*maker == BUILD_NONE && i && entry->start_ns == entry[-1].start_ns &&
		    entry->end_ns == entry[-1].end_ns &&
		    strcmp(entry->command_hash, entry[-1].command_hash) == 0)
			*maker = plan->makers.items[entry[-1].path];
		if (*maker == BUILD_NONE && plan->has_graph && !entry->in_last_build)
			continue;
		if (*maker == BUILD_NONE)
			build_plan_add(plan, entry->path);
		struct build_step *step = &plan->steps.items[*maker];
		step->start_ns = entry->start_ns;
		step->end_ns = entry->end_ns;
		step->in_last_build = entry->in_last_build;
	}
}

static int by_end(const void *left, const void *right, void *context)
{
	const struct build_step *steps = context, *a = &steps[*(const uint32_t *)left],
				*b = &steps[*(const uint32_t *)right];
	return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(a, b);
}

/** Take each link to have waited for all that ended before it began, through a chain of joins. */
static void guess_waits(struct build_plan *plan)
{
	size_t count = 0, logged = plan->steps.count;
	AUTO_FREE uint32_t *order = allocate(logged, sizeof(uint32_t));
	AUTO_FREE uint32_t *joins = allocate(logged, sizeof(uint32_t));
	for (uint32_t i = 0; i < logged; i++) {
		if (plan->steps.items[i].in_last_build)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), by_end, plan->steps.items);
	for (size_t i = 0; i < count; i++) {
		struct build_step step = plan->steps.items[order[i]];
		size_t before = step.kind == STEP_LINK ? i : 0;
		while (before && plan->steps.items[order[before - 1]].end_ns > step.start_ns)
			before--;
		if (before)
			VECTOR_PUSH(&plan->waits,
				    (struct build_wait){ order[i], joins[before - 1] });

		AUTO_FREE char *name = format("\n%zu", i);
		uint32_t join = build_plan_add(plan, BUILD_NONE);
		joins[i] = build_plan_path(plan, name);
		plan->makers.items[joins[i]] = join;
		VECTOR_PUSH(&plan->waits, (struct build_wait){ join, step.output });
		if (i)
			VECTOR_PUSH(&plan->waits, (struct build_wait){ join, joins[i - 1] });
	}
}

struct error *build_ninja_read_log(const char *path, struct build_plan *plan, struct result *result)
{
	static const char mark[] = "# ninja log v";
	AUTO_FREE char *text = NULL;
	struct error *err = document_read(path, &text, NULL);
	if (err)
		return err;
	char *rest = text + strspn(text, " \r\n"), *line = document_next_line(&rest);
	if (!line || strncmp(line, mark, sizeof(mark) - 1) != 0)
		return error_failed("%s: not a Ninja log, which starts with '%s5'", path, mark);
	long version = strtol(line + sizeof(mark) - 1, NULL, 10);
	if (version < LOG_OLDEST || version > LOG_NEWEST)
		return error_failed("%s: a Ninja log of version %ld; lever reads %d to %d", path,
				    version, LOG_OLDEST, LOG_NEWEST);

	entry_list entries = { 0 };
	size_t malformed = 0;
	while ((line = document_next_line(&rest))) {
		struct entry entry;
		if (parse_entry(line, plan, &entry))
			VECTOR_PUSH(&entries, entry);
		else
			malformed += *line != '#' && line[strspn(line, " \t")];
	}
	if (malformed)
		result_warn(result, "%s: skipped %zu malformed line%s", path, malformed,
			    plural(malformed));
	mark_last_build(&entries, plan);
	add_steps(&entries, plan);
	if (!plan->has_graph)
		guess_waits(plan);
	free(entries.items);
	return NULL;
}
