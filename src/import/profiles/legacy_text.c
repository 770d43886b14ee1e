/*
 * The text profiles of gperftools, of Go with debug=1, and of Google's Java agents. After a line
 * that says which it is, a sample is some numbers, an "@" and addresses; or it is a thread's
 * paragraph.
 */
#include "import/profiles/readers.h"

#include "import/profiles/legacy.h"
#include "util/json.h"
#include "util/lines.h"
#include "util/units.h"

#include <math.h>

#define JAVA_HEAP_PERIOD (512 << 10)

enum legacy_kind {
	LEGACY_NONE,
	LEGACY_HEAP,
	LEGACY_JAVA_HEAP,
	LEGACY_CONTENTION,
	LEGACY_THREADS,
	LEGACY_COUNTS
};

struct legacy_reader {
	struct legacy_profile profile;
	enum legacy_kind kind;
	char *counted; // Of LEGACY_COUNTS, such as "goroutine".
	bool has_totals; // A heap profile also has what was allocated and freed.
	double period, ns_per_tick;
	bool is_in_thread, is_past_samples;
};

static enum legacy_kind kind_of(struct str line)
{
	if (head_starts_with(line, STR("heap profile: ")))
		return LEGACY_HEAP;
	if (head_starts_with(line, STR("--- heapz ")))
		return LEGACY_JAVA_HEAP;
	if (head_starts_with(line, STR("--- contention")) ||
	    head_starts_with(line, STR("--- mutex:")))
		return LEGACY_CONTENTION;
	if (head_starts_with(line, STR("--- threadz ")))
		return LEGACY_THREADS;
	const char *space = memchr(line.data, ' ', line.size);
	return space && head_starts_with(
				(struct str){ space, line.size - (size_t)(space - line.data) },
				STR(" profile: total ")) ?
		       LEGACY_COUNTS :
		       LEGACY_NONE;
}

bool pprof_is_legacy_text(struct str head)
{
	struct str line = STR("");
	while (!line.size && lines_split(&head, &line))
		continue;
	return kind_of(line) != LEGACY_NONE;
}

/** Those before the "@". Returns how many there are. */
static size_t take_numbers(char *line, double ret[LEGACY_VALUES_MAX])
{
	size_t count = 0;
	for (char *at = line;
	     count < LEGACY_VALUES_MAX && json_is_digit(*(at += strcspn(at, "@0123456789")));)
		ret[count++] = (double)strtoull(at, &at, 10);
	return count;
}

static void take_addresses(struct legacy_reader *reader, char *text)
{
	while ((text = strstr(text, "0x")))
		legacy_add_address(&reader->profile, strtoull(text + strlen("0x"), &text, 16));
}

/** "heap profile: 1: 16 [2: 32] @ heap_v2/524288", with what is in use and then the totals. */
static void take_heap_head(struct legacy_reader *reader, char *line)
{
	double numbers[LEGACY_VALUES_MAX] = { 0 };
	take_numbers(line, numbers);
	const char *slash = strrchr(line, '/');
	// Those that know only what is in use give that twice, or zeros.
	reader->has_totals =
		strstr(line, "@ heapprofile") || (numbers[3] && numbers[3] != numbers[1]);
	// Go gives twice its period.
	reader->period =
		slash ? (double)strtoull(slash + 1, NULL, 10) / (strstr(line, "@ heap/") ? 2 : 1) :
			0;
}

static void take_head(struct legacy_reader *reader, char *line)
{
	reader->kind = kind_of(str_from(line));
	reader->period = reader->kind == LEGACY_JAVA_HEAP ? JAVA_HEAP_PERIOD : 1;
	reader->ns_per_tick = 1;
	reader->counted = format("%.*s", (int)strcspn(line, " "), line);
	reader->profile.starts_exactly = reader->kind == LEGACY_THREADS;
	if (reader->kind == LEGACY_HEAP)
		take_heap_head(reader, line);
}

static void take_setting(struct legacy_reader *reader, const char *line)
{
	const char *value = strchr(line, '=') + 1;
	double number = (double)strtoull(value, NULL, 10);
	if (strstr(line, "cycles/second") && number)
		reader->ns_per_tick = (double)NS_PER_S / number;
	else if (strstr(line, "sampling period") && number)
		reader->period = number;
	else if (strstr(line, "resolution"))
		reader->ns_per_tick = strstr(value, "micro") ? 1000 :
				      strstr(value, "milli") ? (double)NS_PER_MS :
							       1;
	else if (strstr(line, "format"))
		reader->profile.is_java = strstr(value, "java");
}

static int64_t whole(double number)
{
	return round_clamped(floor(number));
}

/** A block is sampled with a chance that grows with its size, so each stands for others too. */
static void scale_heap(const struct legacy_reader *reader, double count, double bytes, int64_t *ret)
{
	double scale = reader->period > 1 && count && bytes ?
			       1 / (1 - exp(-bytes / count / reader->period)) :
			       1;
	ret[0] = whole(count * scale);
	ret[1] = whole(bytes * scale);
}

static bool take_sample(struct legacy_reader *reader, char *line)
{
	static const size_t wanted[] = { [LEGACY_HEAP] = 4,
					 [LEGACY_JAVA_HEAP] = 2,
					 [LEGACY_CONTENTION] = 2,
					 [LEGACY_COUNTS] = 1 };
	double numbers[LEGACY_VALUES_MAX] = { 0 };
	struct legacy_sample sample = { .end = 0 };
	if (take_numbers(line, numbers) != wanted[reader->kind])
		return false;
	if (reader->kind == LEGACY_HEAP) {
		scale_heap(reader, numbers[0], numbers[1], sample.values);
		scale_heap(reader, numbers[2], numbers[3], sample.values + 2);
	} else if (reader->kind == LEGACY_JAVA_HEAP) {
		scale_heap(reader, numbers[1], numbers[0], sample.values);
	} else if (reader->kind == LEGACY_CONTENTION) {
		sample.values[0] = whole(numbers[1] * reader->period);
		sample.values[1] = whole(numbers[0] * reader->period * reader->ns_per_tick);
	} else {
		sample.values[0] = whole(numbers[0]);
	}
	take_addresses(reader, strchr(line, '@'));
	legacy_add_sample(&reader->profile, sample);
	return true;
}

/** A thread with no addresses is where the one before is. */
static void close_thread(struct legacy_reader *reader)
{
	struct legacy_profile *profile = &reader->profile;
	if (reader->is_in_thread && profile->samples.count &&
	    VECTOR_LAST(&profile->samples).end == profile->addresses.count)
		VECTOR_LAST(&profile->samples).values[0]++;
	else if (reader->is_in_thread)
		legacy_add_sample(profile, (struct legacy_sample){ .values = { 1 } });
	reader->is_in_thread = false;
}

/** False if it is not understood. */
static bool take_line(struct legacy_reader *reader, char *line)
{
	if (!reader->kind) {
		take_head(reader, line);
	} else if (strncmp(line, "---", strlen("---")) == 0 ||
		   strcmp(line, "MAPPED_LIBRARIES:") == 0) {
		close_thread(reader);
		reader->is_in_thread =
			reader->kind == LEGACY_THREADS && strstr(line, "--- Thread ");
		reader->is_past_samples = !reader->is_in_thread;
	} else if (reader->is_past_samples) {
		legacy_take_code_line(&reader->profile, line);
	} else if (reader->kind == LEGACY_THREADS) {
		if (reader->is_in_thread && !strstr(line, "creator:"))
			take_addresses(reader, line);
	} else if (strchr(line, '@') && json_is_digit(*line) && line[1] != 'x') {
		return take_sample(reader, line);
	} else if (!reader->profile.samples.count && strchr(line, '=')) {
		take_setting(reader, line);
	} else {
		return legacy_take_code_line(&reader->profile, line);
	}
	return true;
}

static void finish(struct legacy_reader *reader)
{
	const struct str count = STR("count"), bytes = STR("bytes");
	const struct pprof_type heap[] = { { STR("inuse_objects"), count },
					   { STR("inuse_space"), bytes },
					   { STR("alloc_objects"), count },
					   { STR("alloc_space"), bytes } };
	const struct pprof_type waits[] = { { STR("contentions"), count },
					    { STR("delay"), STR("nanoseconds") } };
	const struct pprof_type counted = {
		reader->kind == LEGACY_THREADS ? STR("thread") : str_from(reader->counted), count
	};
	struct pprof_types types = { &counted, 1, STR(""), counted, 1 };
	if (reader->kind == LEGACY_CONTENTION)
		types = (struct pprof_types){ waits, ARRAY_SIZE(waits), STR(""), waits[0], 0 };
	else if (reader->kind == LEGACY_HEAP || reader->kind == LEGACY_JAVA_HEAP)
		types = (struct pprof_types){ heap, reader->has_totals ? 4 : 2, STR(""), heap[1],
					      whole(reader->period) };
	close_thread(reader);
	legacy_finish(&reader->profile, &types);
}

struct error *pprof_read_legacy_text(struct input *input, const struct load_options *options,
				     struct store *store)
{
	CLEANUP(line_reader_deinit)
	struct line_reader text = { .input = input, .line_max = PROFILE_LINE_MAX };
	struct legacy_reader reader = { .kind = LEGACY_NONE };
	struct skipped_lines skipped = { 0 };
	struct error *err = NULL;
	legacy_init(&reader.profile, store, input);
	size_t size;
	for (char *line; !err && (line = line_reader_next(&text, &size));) {
		line += strspn(line, " \t");
		if (*line && *line != '#' && !take_line(&reader, line))
			skipped_lines_add(&skipped, text.number);
		err = store_check(store, input, options);
	}
	if (!err)
		finish(&reader);
	legacy_deinit(&reader.profile);
	free(reader.counted);
	return err ? err : samples_conclude(store, input, skipped);
}
