#include "causal/coz_read.h"

#include "util/input.h"
#include "util/json.h"
#include "util/lines.h"
#include "util/nomalloc/file_kind.h"
#include "util/number.h"
#include "util/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER_MAX 1e19
#define COZ_PERIOD_NS 1e6
#define NO_BUILD UINT32_MAX

struct count {
	uint32_t target;
	struct causal_totals totals;
};

/** A run's totals. lever's records add to them; Coz's start from the beginning each time. */
struct run {
	uint32_t build;
	double runtime_ns;
	struct causal_totals whole;
	VECTOR(struct count) counts;
};

struct reader {
	struct causal_profile *profile;
	json_t *record; // With dashes in its keys made underscores.
	bool bad; // The record lacks something.
	uint64_t line, records, skipped, first_skipped, cut_off;

	// An experiment is kept back until it is known to be whole.
	struct experiment experiment;
	bool has_experiment;
	double expected_readings; // Negative if that is not said.
	VECTOR(struct causal_reading) readings;
	double shortest_ns; // Of Coz's earlier experiments in this run.
	unsigned earlier;

	// Commands that add to one file at once mix their records, so each names its run.
	struct intern run_keys;
	VECTOR(struct run) runs; // The first is for records that name none.
	uint32_t experiment_build;
};

static bool has(const struct reader *reader, const char *key)
{
	return json_object_get(reader->record, key);
}

/** Without a finite `absent`, it is required. */
static double number(struct reader *reader, const char *key, double absent)
{
	const json_t *value = json_object_get(reader->record, key);
	const char *text = json_string_value(value);
	char *end = NULL;
	double found = text		     ? strtod(text, &end) :
		       json_is_number(value) ? json_number_value(value) :
					       absent;
	// Coz prints a negative difference as the unsigned number that it wraps around to.
	if (found > 0x1p63 && found <= 0x1p64)
		found -= 0x1p64;
	reader->bad |=
		!(fabs(found) < NUMBER_MAX) || (text && (end == text || end[strspn(end, " ")]));
	return reader->bad ? 0 : found;
}

static double amount(struct reader *reader, const char *key, double absent)
{
	double found = number(reader, key, absent);
	reader->bad |= found < 0;
	return reader->bad ? 0 : found;
}

static const char *text(const struct reader *reader, const char *key)
{
	return json_string_value(json_object_get(reader->record, key));
}

/** The run of this record. Targets and points are then added to its build. */
static struct run *run_of(struct reader *reader, bool starts)
{
	uint64_t key = (uint64_t)amount(reader, "run", 0);
	uint32_t id = starts ? intern_number(&reader->run_keys, STR_OF(key)) :
			       lvr_intern_find(&reader->run_keys, STR_OF(key));
	if (id == reader->runs.count)
		VECTOR_PUSH(&reader->runs, (struct run){ .build = NO_BUILD });
	struct run *run = &reader->runs.items[id == INTERN_NONE ? 0 : id];
	if (run->build == NO_BUILD && !starts)
		run->build =
			program_builds_join(&reader->profile->builds, &(struct program_build){ 0 });
	reader->profile->build = run->build;
	return run;
}

static uint32_t target_from(struct reader *reader, const char *key)
{
	const char *kind_name = text(reader, "kind");
	enum target_kind kind = TARGET_LINE;
	while (kind_name && kind < TARGET_KINDS && strcmp(target_kind_names[kind], kind_name) != 0)
		kind++;
	reader->bad |= !text(reader, key) || kind == TARGET_KINDS;
	return reader->bad ? 0 :
			     causal_add_target(reader->profile, kind, text(reader, key),
					       text(reader, "source"));
}

static void close_experiment(struct reader *reader, bool ends_run)
{
	struct experiment *experiment = &reader->experiment;
	if (!reader->has_experiment)
		return;
	reader->has_experiment = false;
	// Coz keeps the experiment that the program's exit cut short.
	double ns =
		experiment->duration_ns + experiment->samples * experiment->speedup * COZ_PERIOD_NS;
	bool cut = reader->expected_readings >= 0 ?
			   (double)reader->readings.count < reader->expected_readings :
			   ends_run && reader->earlier &&
				   ns < (reader->earlier >= 4 ? 0.8 : 0.2) * reader->shortest_ns;
	reader->shortest_ns = reader->earlier++ ? fmin(reader->shortest_ns, ns) : ns;
	reader->cut_off += cut;
	if (cut)
		return;
	reader->profile->build = reader->experiment_build;
	VECTOR_SORT(&reader->readings, causal_by_point);
	causal_add_experiment(reader->profile, *experiment);
	for (size_t i = 0; i < reader->readings.count; i++)
		causal_add_reading(reader->profile, reader->readings.items[i]);
}

static void close_run(struct causal_profile *profile, struct run *run)
{
	profile->runtime_ns += run->runtime_ns;
	profile->runs++;
	for (size_t i = 0; i < run->counts.count; i++) {
		const struct count *count = &run->counts.items[i];
		struct causal_target *target = &profile->targets.items[count->target];
		causal_totals_add(&target->totals, count->totals);
		if (target->counted_run != profile->runs) {
			causal_totals_add(&target->whole, run->whole);
			target->runtime_ns += run->runtime_ns;
		}
		target->counted_run = profile->runs;
	}
	free(run->counts.items);
	*run = (struct run){ .build = run->build };
}

/** A run starts again whenever it finds more of its files, or others. */
static void read_startup(struct reader *reader)
{
	close_experiment(reader, true);
	reader->earlier = 0;
	CLEANUP(program_build_deinit) struct program_build build = { 0 };
	uint64_t program = (uint64_t)amount(reader, "build", 0);
	if (program)
		program_build_add(&build, (struct program_file){ .code = program });
	reader->bad |=
		text(reader, "files") && !program_build_add_listed(&build, text(reader, "files"));

	struct run *run = run_of(reader, true);
	uint32_t number = program_builds_join(&reader->profile->builds, &build);
	if (run == reader->runs.items || number != run->build)
		close_run(reader->profile, run);
	run->build = number;
}

static void read_experiment(struct reader *reader)
{
	close_experiment(reader, false);
	reader->experiment_build = run_of(reader, false)->build;
	reader->experiment = (struct experiment){
		.speedup = amount(reader, "speedup", NAN),
		.run = (uint64_t)amount(reader, "run", 0),
		.number = (uint64_t)amount(reader, "number", 0),
		.duration_ns = number(reader, "duration", NAN),
		.delay_ns = number(reader, "delay", 0),
		.unseen_ns = number(reader, "unseen", 0),
		.displaced_ns = amount(reader, "displaced", 0),
		.untimed_ns = number(reader, "untimed", 0),
		.accounted = has(reader, "accounted"),
		.samples = amount(reader, "selected_samples", 0),
		.cpu_ns = amount(reader, "cpu", 0),
		.all_cpu_ns = amount(reader, "all_cpu", 0),
	};
	reader->expected_readings = number(reader, "points", -1);
	reader->bad |= reader->experiment.speedup > 1;
	reader->experiment.target = target_from(reader, "selected");
	reader->has_experiment = !reader->bad;
	reader->readings.count = 0;
}

static void read_point(struct reader *reader, bool latency)
{
	struct causal_reading reading = { .unaligned = has(reader, "unaligned"),
					  .probe_ns = amount(reader, "probe_cost", 0) };
	if (!latency) {
		reading.visits = amount(reader, "delta", NAN);
	} else if (has(reader, "in_flight_time")) {
		reading.visits = amount(reader, "departures", NAN);
		reading.arrivals = amount(reader, "arrivals", NAN);
		reading.load_ns = number(reader, "in_flight_time", NAN);
	} else {
		reading.visits = reading.arrivals = amount(reader, "arrivals", NAN);
		reading.load_ns =
			number(reader, "difference", NAN) * reader->experiment.duration_ns;
	}
	reader->bad |= !text(reader, "name") || !reader->has_experiment;
	if (reader->bad) {
		reader->expected_readings =
			reader->expected_readings < 0 ? NUMBER_MAX : reader->expected_readings;
		return;
	}
	reader->profile->build = reader->experiment_build;
	reading.point = causal_add_point(reader->profile, text(reader, "name"), latency);
	VECTOR_PUSH(&reader->readings, reading);
}

static struct causal_totals read_totals(struct reader *reader)
{
	return (struct causal_totals){
		amount(reader, "count", NAN),	  amount(reader, "cpu", 0),
		number(reader, "undisturbed", 0), amount(reader, "in_probes", 0),
		amount(reader, "probed", 0),	  amount(reader, "waited", 0),
		amount(reader, "locking", 0),	  amount(reader, "colliding", 0)
	};
}

static void keep_text(char **field, const char *value)
{
	if (value) {
		free(*field);
		*field = format("%s", value);
	}
}

static void read_samples(struct reader *reader)
{
	struct run *run = run_of(reader, false);
	struct causal_totals totals = read_totals(reader);
	uint32_t number = target_from(reader, "location");
	if (reader->bad)
		return;
	struct causal_target *target = &reader->profile->targets.items[number];
	VECTOR_PUSH(&run->counts, (struct count){ number, totals });
	if (!has(reader, "cpu"))
		run->whole.samples += totals.samples;
	keep_text(&target->text, text(reader, "text"));
	keep_text(&target->process, text(reader, "process"));
}

static void read_runtime(struct reader *reader)
{
	struct run *run = run_of(reader, false);
	double ns = amount(reader, "time", NAN);
	struct causal_totals totals = has(reader, "cpu") ? read_totals(reader) : run->whole;
	if (reader->bad)
		return;
	if (has(reader, "cpu")) {
		causal_totals_add(&run->whole, totals);
		run->runtime_ns += ns;
	} else {
		run->runtime_ns = ns;
		run->whole.samples = 0;
		run->counts.count = 0;
	}
}

static bool is_type(const char *type, const char *wanted)
{
	for (; *wanted && (*type == *wanted || (*type == '_' && *wanted == '-')); type++)
		wanted++;
	return !*wanted && !*type;
}

static void read_record(struct reader *reader)
{
	const char *type = text(reader, "type");
	type = type ? type : "";
	if (is_type(type, "startup"))
		read_startup(reader);
	else if (is_type(type, "experiment"))
		read_experiment(reader);
	else if (is_type(type, "throughput-point") || is_type(type, "progress-point"))
		read_point(reader, false);
	else if (is_type(type, "latency-point"))
		read_point(reader, true);
	else if (is_type(type, "samples"))
		read_samples(reader);
	else if (is_type(type, "runtime"))
		read_runtime(reader);
	else
		reader->bad = !is_type(type, "shutdown");
}

static void set_field(json_t *record, const char *key, json_t *value)
{
	AUTO_FREE char *plain = format("%s", key);
	for (char *dash = plain; (dash = strchr(dash, '-'));)
		*dash = '_';
	json_object_set_new_nocheck(record, plain, value);
}

static void unescape(char *value)
{
	static const char hex[] = "0123456789abcdef";
	char *to = value;
	for (const char *from = value; *from; to++) {
		if (strncmp(from, "\\x", 2) == 0 && strspn(from + 2, hex) >= 2) {
			*to = (char)((strchr(hex, from[2]) - hex) << 4 |
				     (strchr(hex, from[3]) - hex));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
}

static json_t *parse_line(char *line)
{
	json_t *record = json_object();
	must(record);
	if (*line == '{') {
		json_t *parsed = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL), *value;
		const char *key;
		json_object_foreach(parsed, key, value) set_field(record, key, json_incref(value));
		json_decref(parsed);
		return record;
	}
	const char *type = strsep(&line, "\t");
	for (char *field; (field = strsep(&line, "\t"));) {
		const char *key = strsep(&field, "=");
		if (field) {
			unescape(field);
			set_field(record, key, json_string_nocheck(field));
		}
	}
	set_field(record, "type", json_string_nocheck(type));
	return record;
}

static void read_text(struct reader *reader, char *line, bool is_whole)
{
	reader->record = parse_line(line);
	// lever ends each line, so one of its own without an end may have lost digits.
	reader->bad =
		!is_whole && *line != '{' && reader->expected_readings >= 0 && !has(reader, "text");
	if (!reader->bad)
		read_record(reader);
	json_decref(reader->record);
	reader->records += !reader->bad;
	if (reader->bad && !reader->skipped++)
		reader->first_skipped = reader->line;
}

bool coz_starts_profile(char *line)
{
	static const char *const startup_keys[] = { "type",  "time",  "engine",
						    "build", "files", "run" };
	struct reader reader = { .record = parse_line(line) };
	const char *type = text(&reader, "type");
	bool is_profile = false;
	if (type && strcmp(type, "startup") == 0) {
		size_t known = 0;
		for (size_t i = 0; i < ARRAY_SIZE(startup_keys); i++)
			known += has(&reader, startup_keys[i]);
		amount(&reader, "time", NAN);
		is_profile = !reader.bad && known == json_object_size(reader.record);
	} else if (type && strcmp(type, "experiment") == 0) {
		is_profile = has(&reader, "selected") && has(&reader, "speedup") &&
			     has(&reader, "duration");
	}
	json_decref(reader.record);
	return is_profile;
}

static bool looks_like_profile(struct str start)
{
	static const char *const marks[] = { "startup\t", "experiment\t", "\"startup\"",
					     "\"experiment\"" };
	size_t size = LESSER(start.size, 4096);
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (memmem(start.data, size, marks[i], strlen(marks[i])))
			return true;
	}
	return false;
}

static struct error *read_lines(struct reader *reader, struct input *input)
{
	CLEANUP(line_reader_deinit)
	struct line_reader lines = { .input = input, .line_max = COZ_LINE_MAX };
	size_t size;
	for (char *line; (line = line_reader_next(&lines, &size));) {
		reader->line = lines.number;
		line += strspn(line, " \t");
		if (*line)
			read_text(reader, line, lines.is_whole);
	}
	return input_take_error(input);
}

/** Whether its records are in a JSON array, or are laid out over several lines each. */
static bool is_laid_out(struct str start)
{
	struct str line = STR("");
	while (!line.size && lines_split(&start, &line))
		continue;
	while (line.size && json_is_space(*line.data))
		line = (struct str){ line.data + 1, line.size - 1 };
	return line.size && (*line.data == '[' || (*line.data == '{' && !head_has(line, STR("}"))));
}

static struct error *read_objects(struct reader *reader, struct input *input)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = input_read_all(input, &text, &size);
	reader->line = 1;
	for (char *at = text, *end = text + size; !err && at < end; at++) {
		const char *after = at;
		reader->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
		if (*at != '{')
			continue;
		json_skip_value(&after, end); // If it is damaged, this is where.
		AUTO_FREE char *record = format("%.*s", (int)LESSER(after - at, COZ_LINE_MAX), at);
		read_text(reader, record, true);
		for (; at + 1 < after; at++)
			reader->line += *at == '\n';
	}
	return err;
}

struct error *coz_read_input(struct input *input, struct causal_profile *profile,
			     struct result *result)
{
	const char *name = input->name;
	struct str start;
	start.size = input_peek(input, &start.data);
	struct error *err = input_take_error(input);
	if (err)
		return err;
	if (!looks_like_profile(start))
		return error_create(ERROR_NOT_A_TRACE, "%s: %s; 'lever causal run' makes one", name,
				    !start.size ? "the file is empty, so it is no causal profile" :
						  "not a causal profile");

	struct reader reader = { .profile = profile, .expected_readings = -1 };
	uint64_t unnamed = 0;
	intern_number(&reader.run_keys, STR_OF(unnamed));
	VECTOR_PUSH(&reader.runs, (struct run){ .build = NO_BUILD });
	err = is_laid_out(start) ? read_objects(&reader, input) : read_lines(&reader, input);
	close_experiment(&reader, true);
	for (size_t i = 0; i < reader.runs.count; i++)
		close_run(profile, &reader.runs.items[i]);
	free(reader.readings.items);
	free(reader.runs.items);
	lvr_intern_deinit(&reader.run_keys);
	if (input->damage)
		result_warn(result, "%s: %s; what came before was read", name, input->damage);
	if (reader.skipped)
		result_warn(result,
			    "%s: skipped %lu line%s that %s damaged or unknown, from line %lu",
			    name, reader.skipped, plural(reader.skipped),
			    reader.skipped == 1 ? "is" : "are", reader.first_skipped);
	if (reader.cut_off)
		result_warn(result, "%s: left out %lu experiment%s that %s cut short", name,
			    reader.cut_off, plural(reader.cut_off),
			    reader.cut_off == 1 ? "was" : "were");
	return err;
}

struct error *coz_read(int fd, const char *name, struct causal_profile *profile,
		       struct result *result)
{
	CLEANUP(input_deinit) struct input input;
	input_init(&input, fd, name);
	return coz_read_input(&input, profile, result);
}

static int is_profile_name(const struct dirent *entry)
{
	return strstr(entry->d_name, ".coz") || strstr(entry->d_name, ".jsonl");
}

static struct error *read_file(const char *path, struct causal_profile *profile,
			       struct result *result)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", path, strerror(errno));
	struct error *err = coz_read(fd, path, profile, result);
	close(fd);
	return err;
}

struct error *coz_read_path(const char *path, struct causal_profile *profile, struct result *result)
{
	if (strcmp(path, "-") == 0)
		return coz_read(STDIN_FILENO, "stdin", profile, result);
	struct dirent **entries;
	int count = scandir(path, &entries, is_profile_name, versionsort);
	if (count < 0)
		return read_file(path, profile, result);

	struct error *err = count ? NULL : error_failed("%s: no .coz or .jsonl files in it", path);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *file = format("%s/%s", path, entries[i]->d_name);
		err = err ? err : read_file(file, profile, result);
		free(entries[i]);
	}
	free(entries);
	return err;
}
