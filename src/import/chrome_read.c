#include "import/chrome_read.h"

#include "import/chrome_text.h"
#include "util/machine.h"
#include "util/progress.h"

// Storing is serial, so more threads than this would only wait.
#define THREADS_MAX 8
// A thread that is done out of turn leaves its segment for another to store, and takes the next.
#define SLOTS_PER_THREAD 2

struct slot {
	struct segment segment;
	struct parser parser;
	bool parsed;
};

struct pipeline {
	struct reading reading;
	struct crew crew;
	size_t slot_count;
	struct slot slots[THREADS_MAX * SLOTS_PER_THREAD]; // Segment N is in slot N % slot_count.
	pthread_mutex_t stream_lock; // A stream is read in the order of the segments' numbers.

	pthread_mutex_t lock;
	pthread_cond_t slot_freed;
	uint64_t started, stored;
	bool storing;
	bool input_ended; // No more segments are to be started.
	bool text_ended; // No more are to be stored.
};

/** The number of a segment to work on, or false if there is no more to do. */
static bool claim(struct pipeline *pipeline, uint64_t *ret)
{
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->input_ended &&
	       pipeline->started - pipeline->stored == pipeline->slot_count)
		pthread_cond_wait(&pipeline->slot_freed, &pipeline->lock);
	bool more = !pipeline->input_ended;
	*ret = pipeline->started;
	pipeline->started += more;
	pthread_mutex_unlock(&pipeline->lock);
	return more;
}

static struct slot *read_segment(struct pipeline *pipeline, uint64_t *ret_number)
{
	const struct load_options *options = pipeline->reading.options;
	struct input *input = pipeline->reading.input;
	struct slot *slot = NULL;

	if (!input->seekable)
		pthread_mutex_lock(&pipeline->stream_lock);
	if (claim(pipeline, ret_number)) {
		slot = &pipeline->slots[*ret_number % pipeline->slot_count];
		struct segment *segment = &slot->segment;
		if (!segment->text) {
			segment->text = reallocate(NULL, options->segment + CHROME_PADDING, 1);
			parser_init(&slot->parser, options->keep_args);
		}
		uint64_t offset = *ret_number * options->segment;
		segment->size =
			input->seekable ?
				input_read_at(input, segment->text, options->segment, offset) :
				input_read(input, segment->text, options->segment);
		memset(segment->text + segment->size, 0, CHROME_PADDING);
		if (options->reports_progress)
			progress_advance(input->seekable ? offset : input->consumed);
	}
	if (!input->seekable)
		pthread_mutex_unlock(&pipeline->stream_lock);
	return slot;
}

/** Hand a parsed slot in, and store all that are due unless another thread is at it. */
static void hand_in(struct pipeline *pipeline, struct slot *slot)
{
	size_t full = pipeline->reading.options->segment;
	pthread_mutex_lock(&pipeline->lock);
	slot->parsed = true;
	pipeline->input_ended |= slot->segment.size < full;

	while (!pipeline->storing &&
	       (slot = &pipeline->slots[pipeline->stored % pipeline->slot_count])->parsed) {
		pipeline->storing = true;
		pthread_mutex_unlock(&pipeline->lock);
		if (!pipeline->text_ended)
			reading_take(&pipeline->reading, &slot->segment, &slot->parser);
		// A file that is still being written may have grown since its end was seen.
		pipeline->text_ended |= slot->segment.size < full || pipeline->reading.error;
		pthread_mutex_lock(&pipeline->lock);
		pipeline->input_ended |= pipeline->text_ended;
		pipeline->storing = slot->parsed = false;
		pipeline->stored++;
		pthread_cond_broadcast(&pipeline->slot_freed);
	}
	pthread_mutex_unlock(&pipeline->lock);
}

static void *work(void *argument)
{
	struct pipeline *pipeline = argument;
	uint64_t number;
	for (struct slot *slot; (slot = read_segment(pipeline, &number));) {
		struct segment *segment = &slot->segment;
		// Only the first thread sees this segment, and a small file needs no others.
		if (number == 0 && segment->size == pipeline->reading.options->segment)
			crew_start(&pipeline->crew,
				   (unsigned)(pipeline->slot_count - 1) / SLOTS_PER_THREAD, work,
				   pipeline);

		const char *end = segment->text + segment->size;
		segment->guess = find_likely_event(segment->text, end);
		if (segment->guess)
			segment->guess_end = parser_run(&slot->parser, segment->guess, end).start;
		hand_in(pipeline, slot);
	}
	return NULL;
}

static struct error *read_values(struct input *input, const struct load_options *options,
				 struct store *store, size_t value_max)
{
	AUTO_FREE struct pipeline *pipeline = allocate(1, sizeof(*pipeline));
	reading_init(&pipeline->reading, input, options, store, value_max);
	pipeline->slot_count =
		options->threads > 1 ? LESSER(options->threads, THREADS_MAX) * SLOTS_PER_THREAD : 1;
	pthread_mutex_init(&pipeline->stream_lock, NULL);
	pthread_mutex_init(&pipeline->lock, NULL);
	pthread_cond_init(&pipeline->slot_freed, NULL);

	work(pipeline);
	crew_join(&pipeline->crew);
	for (size_t i = 0; i < pipeline->slot_count && pipeline->slots[i].segment.text; i++) {
		free(pipeline->slots[i].segment.text);
		parser_deinit(&pipeline->slots[i].parser);
	}
	return reading_finish(&pipeline->reading);
}

struct error *chrome_read(struct input *input, const struct load_options *options,
			  struct store *store)
{
	return read_values(input, options, store, CHROME_EVENT_MAX);
}

struct error *chrome_read_profile(struct input *input, const struct load_options *options,
				  struct store *store)
{
	return read_values(input, options, store, LESSER(INPUT_WHOLE_MAX, options->memory / 2));
}
