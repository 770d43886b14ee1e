/* Folded stacks. Nothing in them says what their numbers count, so those are never taken for times.
 */
#include "import/profiles/readers.h"

#include "import/profiles/samples.h"
#include "symbols/names.h"
#include "trace/activity/fields.h"
#include "util/json.h"
#include "util/lines.h"
#include "util/number.h"

// Counts may have fractions, so they are read in thousandths.
#define DECIMALS 3
#define WHOLE 1000
#define DEEP_STACK_FRAMES \
	100 // One line that fills the head needs this many to be taken for a stack.

struct folded_line {
	struct str stack;
	int64_t thousandths;
	uint32_t number; // Of the stack, in the catalog.
};

struct folded_reader {
	struct store *store;
	struct intern texts;
	VECTOR(struct stack_frame) frames; // By their texts.
	VECTOR(struct folded_line) lines;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool is_remark(struct str line)
{
	return !line.size || head_starts_with(line, STR("# ")) || str_equal(line, STR("#")) ||
	       head_starts_with(line, STR("// "));
}

static bool split_line(struct str line, struct folded_line *ret)
{
	const char *start = line.data, *end = start + line.size, *number = end;
	while (number > start && !is_blank(number[-1]))
		number--;
	bool rounded = false;
	if (number == start || !json_is_digit(*number) ||
	    !json_decimal(number, end, DECIMALS, &ret->thousandths, &rounded) ||
	    ret->thousandths / WHOLE > ACTIVITY_NUMBER_MAX)
		return false;
	for (end = number; end > start && is_blank(end[-1]);)
		end--;
	while (start < end && is_blank(*start))
		start++;
	ret->stack = (struct str){ start, (size_t)(end - start) };
	return true;
}

static bool is_one_deep_stack(struct str head)
{
	size_t frames = 0;
	for (size_t i = 0; i < head.size; i++)
		frames += head.data[i] == ';';
	return frames >= DEEP_STACK_FRAMES && !head_has(head, STR("\":")) &&
	       !head_has(head, STR("</"));
}

bool folded_is_stacks(struct str head)
{
	size_t stacks = 0, others = 0;
	bool has_calls = false, is_cut = head.size == INPUT_PEEK_MAX;
	if (memchr(head.data, '\0', head.size))
		return false;
	for (struct str rest = head, line; lines_split(&rest, &line);) {
		struct folded_line parts;
		if (is_remark(line))
			continue;
		if (is_cut && !rest.size && !stacks && !others)
			return is_one_deep_stack(line);
		// A member of a JSON object may end in a number too.
		bool is_stack = split_line(line, &parts) && !str_ends_with(parts.stack, STR("\":"));
		has_calls |= is_stack && memchr(line.data, ';', line.size);
		stacks += is_stack;
		others += !is_stack && !(is_cut && !rest.size);
	}
	return has_calls ? stacks >= others : stacks && !others;
}

/** FlameGraph's tools end a name in _[k] for the kernel, _[i] if inlined and _[j] if from a JIT. */
static uint32_t take_annotation(struct str *name)
{
	uint32_t flags = str_ends_with(*name, STR("_[k]")) ? FRAME_KERNEL :
			 str_ends_with(*name, STR("_[i]")) ? FRAME_INLINED :
							     0;
	if (flags || str_ends_with(*name, STR("_[j]")))
		name->size -= strlen("_[k]");
	return flags;
}

/** py-spy and others write "function (file:line)". */
static void take_place(struct store *store, struct str *name, struct named_code *code)
{
	const char *open =
		str_ends_with(*name, STR(")")) ? memrchr(name->data, '(', name->size) : NULL;
	if (!open || open - name->data < 2 || open[-1] != ' ')
		return;
	AUTO_FREE char *place = format("%.*s", (int)(name->data + name->size - open - 2), open + 1);
	char *file = source_line_parse(place, &code->line);
	if (!file)
		return;
	code->file = catalog_add_formatted(&store->catalog, file);
	name->size = (size_t)(open - 1 - name->data);
}

static struct stack_frame frame_of(struct folded_reader *reader, struct str text)
{
	uint32_t id = intern_number(&reader->texts, text);
	if (id == reader->frames.count) {
		struct named_code code = { .flags = take_annotation(&text) };
		take_place(reader->store, &text, &code);
		code.function = samples_symbol(reader->store, text);
		VECTOR_PUSH(&reader->frames, samples_frame(reader->store, code));
	}
	return reader->frames.items[id];
}

static uint32_t stack_of(struct folded_reader *reader, struct str text)
{
	uint32_t stack = 0;
	for (const char *at = text.data, *end = at + text.size, *stop;; at = stop + 1) {
		stop = memchr(at, ';', (size_t)(end - at));
		struct str name = { at, (size_t)((stop ? stop : end) - at) };
		if (name.size || (!stop && !stack))
			stack = samples_call(reader->store, stack, frame_of(reader, name));
		if (!stop)
			return stack;
	}
}

static void add_samples(struct folded_reader *reader)
{
	struct store *store = reader->store;
	bool has_fractions = false;
	store->unlikely = true;
	for (size_t i = 0; i < reader->lines.count; i++) {
		has_fractions |= reader->lines.items[i].thousandths % WHOLE != 0;
		store->unlikely &=
			!catalog_frame(&store->catalog, reader->lines.items[i].number)->caller;
	}
	samples_weigh_by(store, has_fractions ? STR("thousandths") : STR(WEIGHT_SAMPLES),
			 WEIGHT_COUNT);
	store->activity.source.facts.lacks |=
		LACKS_TIMES | (has_fractions ? LACKS_SAMPLE_COUNTS : 0);
	uint32_t track = samples_only_track(store);
	for (size_t i = 0; i < reader->lines.count; i++) {
		const struct folded_line *line = &reader->lines.items[i];
		int64_t count = line->thousandths / WHOLE;
		if (line->thousandths)
			samples_add(store,
				    (struct weighed_sample){
					    .weight = has_fractions ? line->thousandths : count,
					    .count = count,
					    .track = track,
					    .stack = line->number });
	}
}

struct error *folded_read(struct input *input, const struct load_options *options,
			  struct store *store)
{
	CLEANUP(line_reader_deinit)
	struct line_reader text = { .input = input, .line_max = PROFILE_LINE_MAX };
	struct folded_reader reader = { .store = store };
	struct skipped_lines skipped = { 0 };
	struct error *err = NULL;
	size_t with_two_counts = 0;
	for (struct str line; !err && (line.data = line_reader_next(&text, &line.size));) {
		struct folded_line parts, again;
		if (is_remark(line))
			continue;
		// The last digits of a file that is cut off may be missing.
		if (!split_line(line, &parts) || (!text.is_whole && input->damage)) {
			skipped_lines_add(&skipped, text.number);
			continue;
		}
		with_two_counts +=
			split_line(parts.stack, &again) && memchr(line.data, ';', line.size);
		parts.number = stack_of(&reader, parts.stack);
		VECTOR_PUSH(&reader.lines, parts);
		store->held_bytes += sizeof(parts) + sizeof(struct activity);
		err = store_check(store, input, options);
	}
	if (!err && with_two_counts > 1 && with_two_counts == reader.lines.count)
		err = error_create(
			ERROR_NOT_A_TRACE,
			"%s: each stack has two counts, as in a differential flame graph; give the two profiles to 'lever diff'",
			input->name);
	if (!err)
		add_samples(&reader);
	lvr_intern_deinit(&reader.texts);
	free(reader.frames.items);
	free(reader.lines.items);
	return err ? err : samples_conclude(store, input, skipped);
}
