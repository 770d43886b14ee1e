/* Random traces, written by jansson, against what jansson reads and a naive sum of self time. */
#include "../digest.h"
#include "../unit.h"
#include "util/json.h"
#include "zones/zone_totals.h"

#include <jansson.h>
#include <stdio.h>

#define SLICES_MAX 300
#define ROUNDS 300

static const char *const names[] = { "a",
				     "a name that is longer than thirty-two bytes",
				     "q\"uote\\",
				     "},{\"ph\":\"X\"}",
				     "line\n{\"x\":1}",
				     "caf\xc3\xa9 \xf0\x9f\x98\x80",
				     "exactly 15 byte",
				     "exactly 16 bytes" };

struct sample {
	uint64_t seed;
	size_t count;
	struct slice {
		int64_t start, end;
		unsigned name, thread;
	} slices[SLICES_MAX];
	json_t *args[SLICES_MAX];
};

static json_t *random_value(uint64_t *seed, int depth)
{
	json_t *value;
	switch (random_below(seed, depth ? 7 : 5)) {
	case 0:
		return json_integer((json_int_t)random_next(seed));
	case 1:
		return json_real((double)random_below(seed, 1000) * 1e-7);
	case 2:
		return random_below(seed, 2) ? json_null() : json_boolean(random_below(seed, 2));
	case 5:
		value = json_array();
		for (unsigned n = random_below(seed, 4); n > 0; n--)
			json_array_append_new(value, random_value(seed, depth - 1));
		return value;
	case 6:
		// With a "ph", it looks like an event to a reader that starts in the middle.
		value = json_pack("{s:s}", "ph", "X");
		for (unsigned n = random_below(seed, 3); n > 0; n--)
			json_object_set_new(value, names[random_below(seed, ARRAY_SIZE(names))],
					    random_value(seed, depth - 1));
		return value;
	default:
		return json_string(names[random_below(seed, ARRAY_SIZE(names))]);
	}
}

/** Children first. No two slices of a thread have both the same start and the same end. */
static int64_t grow(struct sample *sample, int64_t start, unsigned thread, int depth)
{
	int64_t end = start;
	for (unsigned n = depth < 6 ? random_below(&sample->seed, 4) : 0;
	     n > 0 && sample->count + 8 < SLICES_MAX; n--)
		end = grow(sample, end + random_below(&sample->seed, 2), thread, depth + 1);
	end += 1 + random_below(&sample->seed, 3000);
	sample->slices[sample->count++] =
		(struct slice){ start, end, random_below(&sample->seed, ARRAY_SIZE(names)),
				thread };
	return end;
}

static json_t *microseconds(int64_t ns, bool as_text)
{
	return as_text ? json_sprintf("%lld.%03lld", (long long)ns / 1000, (long long)ns % 1000) :
			 json_real((double)ns / 1000);
}

static char *make_text(struct sample *sample)
{
	uint64_t *seed = &sample->seed;
	int64_t now[3] = { 0 };
	for (unsigned n = 1 + random_below(seed, 8); n > 0 && sample->count + 8 < SLICES_MAX; n--) {
		unsigned thread = random_below(seed, 3);
		now[thread] = grow(sample, now[thread], thread, 0);
	}
	for (size_t i = random_below(seed, 2) ? sample->count : 0; i > 1; i--) {
		struct slice *other = &sample->slices[random_below(seed, (unsigned)i)],
			     held = *other;
		*other = sample->slices[i - 1];
		sample->slices[i - 1] = held;
	}

	json_t *events = json_array();
	for (size_t i = 0; i < sample->count; i++) {
		const struct slice *slice = &sample->slices[i];
		sample->args[i] =
			json_pack("{s:i,s:o}", "slice", (int)i, "value", random_value(seed, 3));
		json_array_append_new(
			events, json_pack("{s:s,s:O,s:o,s:o,s:i,s:s,s:o}", "ph", "X", "args",
					  sample->args[i], "ts",
					  microseconds(slice->start, !random_below(seed, 5)), "dur",
					  microseconds(slice->end - slice->start, false), "tid",
					  (int)slice->thread, "name", names[slice->name], "unknown",
					  random_value(seed, 2)));
	}
	json_t *whole = random_below(seed, 2) ?
				events :
				json_pack("{s:o,s:o,s:o}", "before", random_value(seed, 3),
					  "traceEvents", events, "z", random_value(seed, 3));
	size_t flags = JSON_INDENT(random_below(seed, 3)) |
		       (random_below(seed, 2) ? JSON_COMPACT : 0) |
		       (random_below(seed, 2) ? JSON_ENSURE_ASCII : 0) |
		       (random_below(seed, 2) ? JSON_SORT_KEYS : 0);
	char *text = json_dumps(whole, flags);
	json_decref(whole);
	return text;
}

static void sample_deinit(struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		json_decref(sample->args[i]);
}

static bool contains(const struct slice *outer, const struct slice *inner)
{
	return outer != inner && outer->thread == inner->thread && outer->start <= inner->start &&
	       inner->end <= outer->end;
}

static void check_against_naive(const struct sample *sample, const struct zone_totals *totals)
{
	int64_t self[ARRAY_SIZE(names)] = { 0 }, total[ARRAY_SIZE(names)] = { 0 };
	size_t count = 0;
	for (const struct slice *slice = sample->slices; slice < sample->slices + sample->count;
	     slice++) {
		const struct slice *parent = NULL;
		bool recursive = false;
		for (const struct slice *other = sample->slices;
		     other < sample->slices + sample->count; other++) {
			if (contains(other, slice) && (!parent || contains(parent, other)))
				parent = other;
			recursive |= contains(other, slice) && other->name == slice->name;
		}
		self[slice->name] += slice->end - slice->start;
		total[slice->name] += recursive ? 0 : slice->end - slice->start;
		if (parent)
			self[parent->name] -= slice->end - slice->start;
	}
	for (size_t i = 0; i < totals->nodes.count; i++) {
		const struct zone_node *node = &totals->nodes.items[i];
		for (size_t name = 0; name < ARRAY_SIZE(names); name++) {
			if (strcmp(names[name], catalog_string(totals->catalog, node->name).data) !=
			    0)
				continue;
			assert_int_equal(node->self_ns, self[name]);
			assert_int_equal(node->total_ns, total[name]);
			count += node->count;
		}
	}
	assert_int_equal(count, sample->count);
}

struct checker {
	struct sink sink;
	const struct sample *sample;
	size_t checked;
};

static void check_args(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct checker *checker = CONTAINER_OF(sink, struct checker, sink);
	const struct sample *sample = checker->sample;
	(void)track;
	for (size_t i = 0; i < count; i++) {
		if (events[i].kind != EVENT_BEGIN)
			continue;
		json_t *args = json_loads(events[i].args, 0, NULL);
		json_int_t slice = json_integer_value(json_object_get(args, "slice"));
		assert_true(json_equal(args, sample->args[slice]));
		assert_int_equal(events[i].time, sample->slices[slice].start);
		json_decref(args);
		checker->checked++;
	}
}

TEST(times_names_args_and_nesting_are_as_written)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		CLEANUP(sample_deinit) struct sample sample = { .seed = round };
		AUTO_FREE char *text = make_text(&sample);
		CLEANUP(lvr_catalog_deinit) struct catalog catalog;
		assert_true(lvr_catalog_init(&catalog));
		CLEANUP(zone_totals_cleanup)
		struct zone_totals *totals = zone_totals_create(&catalog, 0);
		struct checker checker = { { .take = check_args }, &sample, 0 };

		struct trace *trace = NULL;
		assert_null(load_text(str_from(text), 1 + random_below(&sample.seed, 2000),
				      1 + round % 4, &catalog, &trace));
		trace->source->replay(trace->source, &totals->sink);
		trace->source->replay(trace->source, &checker.sink);
		check_against_naive(&sample, totals);
		assert_int_equal(checker.checked, sample.count);
		assert_int_equal(trace->warnings.count, 0);
		trace_destroy(trace);
	}
}

TEST(segments_threads_and_instructions_change_nothing_even_in_damaged_text)
{
	static const char damage[] = "\"\\{}[],: \n0x";
	for (uint64_t round = 0; round < ROUNDS; round++) {
		CLEANUP(sample_deinit) struct sample sample = { .seed = round };
		AUTO_FREE char *bytes = make_text(&sample);
		struct str text = str_from(bytes);
		for (unsigned n = random_below(&sample.seed, 4); n > 0; n--)
			bytes[random_below(&sample.seed, (unsigned)text.size)] =
				damage[random_below(&sample.seed, sizeof(damage))];
		text.size -= round % 3 ? 0 : random_below(&sample.seed, (unsigned)text.size);

		uint64_t expected = digest_of(text, CHROME_SEGMENT, 1);
		for (const struct simd *const *variant = simd_variants(); *variant; variant++) {
			simd = **variant;
			assert_int_equal(digest_of(text, 1 + random_below(&sample.seed, 500), 3),
					 expected);
		}
	}
}

TEST(a_value_that_jansson_accepts_is_skipped_whole_and_no_part_of_it_is)
{
	for (uint64_t seed = 0, round = 0; round < 2000; round++) {
		json_t *value = json_pack("[o]", random_value(&seed, 4));
		AUTO_FREE char *text = json_dumps(
			value, JSON_INDENT(round % 2) | (round % 3 ? JSON_ENSURE_ASCII : 0));
		json_decref(value);
		for (size_t whole = strlen(text), size = whole; size > 0; text[--size] = '\0') {
			const char *p = text;
			assert_int_equal(json_skip_value(&p, text + size),
					 size == whole ? JSON_OK : JSON_INCOMPLETE);
			assert_ptr_equal(p, text + size);
		}
	}
}

TEST(decimals_are_exact_wherever_the_point_is)
{
	for (uint64_t seed = 0, round = 0; round < 100000; round++) {
		// In tenths of a nanosecond, written with the point moved and an exponent to undo
		// that.
		long long tenths = (long long)(random_next(&seed) >> (1 + random_below(&seed, 63)));
		char digits[24], text[64];
		int size = snprintf(digits, sizeof(digits), "%lld", tenths),
		    point = (int)random_below(&seed, (unsigned)size + 1);
		int length = snprintf(text, sizeof(text), "%s%.*s.%se%d", round % 2 ? "-" : "",
				      point, digits, digits + point, size - point - 4);
		int64_t ns;
		bool rounded = false;
		assert_true(json_decimal(text, text + length, 3, &ns, &rounded));
		assert_int_equal(round % 2 ? -ns : ns, tenths / 10 + (tenths % 10 >= 5));
		assert_int_equal(rounded, tenths % 10 != 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_names_args_and_nesting_are_as_written),
		cmocka_unit_test(
			segments_threads_and_instructions_change_nothing_even_in_damaged_text),
		cmocka_unit_test(
			a_value_that_jansson_accepts_is_skipped_whole_and_no_part_of_it_is),
		cmocka_unit_test(decimals_are_exact_wherever_the_point_is),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
