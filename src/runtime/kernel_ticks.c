#include "runtime/kernel_ticks.h"

#include "runtime/agent.h"

#include <errno.h>
#include <sys/mman.h>

#define REGIONS_TEXT_MAX (64u << 10)
#define TEXT_MAX (2 * LEVER_NAME_MAX + REGIONS_TEXT_MAX + 8)
#define RECORDS_MAX (1u << 27) // A kernel counts words in 32 bits.

void lever_private_ticks_header(uint32_t ret[LEVER_HEADER_WORDS], uint32_t home, uint32_t pool)
{
	memset(ret, 0, LAUNCH_HEADER_BYTES);
	ret[LEVER_AT_MAGIC] = LEVER_BUFFER_MAGIC;
	ret[LEVER_AT_HOME] = home;
	ret[LEVER_AT_POOL] = pool;
	ret[LEVER_AT_UNLIKELY] = 0xffc5a3e9; // As a float, a NaN that no operation makes.
}

static char *put_text(char *to, const char *text, size_t limit)
{
	struct str whole = str_from(text);
	return (char *)mempcpy(to, whole.data, lvr_utf8_shorten(whole, limit)) + 1;
}

static bool is_written(const char *record)
{
	return *record != 0; // The region's number.
}

static uint64_t lose(const char *why)
{
	lever_private_note(why, 1);
	return 0;
}

/** `piece` has room for an attachment, and is followed by its text. */
static bool attach(struct launch_piece *piece, uint64_t key, const char *records, size_t places)
{
	char *start = (char *)(piece + 1) + piece->text_size, *to = start;
	for (size_t i = 0; i < places; i++)
		piece->total += is_written(records + i * RECORD_BYTES);
	for (size_t i = 0; i <= places; i++) {
		if (i < places && !is_written(records + i * RECORD_BYTES))
			continue;
		size_t size = (size_t)(to - (char *)piece);
		if (i == places || size + RECORD_BYTES > ATTACHMENT_MAX) {
			if (!lever_private_attach(ATTACHMENT_KERNEL_TICKS, key, piece, size))
				return false;
			piece->first += (size_t)(to - start) / RECORD_BYTES;
			to = start;
		}
		if (i < places)
			to = mempcpy(to, records + i * RECORD_BYTES, RECORD_BYTES);
	}
	return true;
}

static uint64_t store(const struct lever_launch *launch, const char *buffer, uint32_t flags,
		      int64_t elapsed_ns)
{
	static uint64_t last_key;
	if (!buffer || launch->size < LAUNCH_HEADER_BYTES)
		return lose(
			"the ticks of {} kernel run{s} are missing: the buffer was too small for "
			"its header, or could not be made or read back");

	struct launch_piece head = { .flags = flags,
				     .elapsed_ns = elapsed_ns,
				     .value = launch->value };
	memcpy(head.header, buffer, LAUNCH_HEADER_BYTES);
	size_t home = head.header[LEVER_AT_HOME], pool = head.header[LEVER_AT_POOL];
	if (head.header[LEVER_AT_MAGIC] != LEVER_BUFFER_MAGIC ||
	    home + pool > (launch->size - LAUNCH_HEADER_BYTES) / RECORD_BYTES)
		return lose("the ticks of {} kernel run{s} are missing: lever_launch_end() did not "
			    "get the buffer that lever_launch_begin() made, or it was overwritten");
	size_t places = home + (head.header[LEVER_AT_WRAPPED] ?
					pool :
					LESSER(head.header[LEVER_AT_CLAIMED], pool));

	size_t room = LESSER(sizeof(head) + TEXT_MAX + (places + 1) * RECORD_BYTES, ATTACHMENT_MAX);
	struct launch_piece *piece = lvr_pages(room);
	if (!piece)
		return lose("the ticks of {} kernel run{s} are missing: there was no memory");
	char *text = (char *)(piece + 1), *end = put_text(text, launch->kernel, LEVER_NAME_MAX);
	end = put_text(end, launch->parameter, LEVER_NAME_MAX);
	end = put_text(end, launch->regions, REGIONS_TEXT_MAX);
	head.text_size = (uint32_t)ALIGN8((size_t)(end - text));
	*piece = head;

	uint64_t key = __atomic_add_fetch(&last_key, 1, __ATOMIC_RELAXED);
	bool kept = attach(piece, key, buffer + LAUNCH_HEADER_BYTES, places);
	munmap(piece, room);
	return kept ? key : 0;
}

uint64_t lever_private_ticks(const struct lever_launch *launch, const void *buffer, uint32_t flags,
			     int64_t elapsed_ns)
{
	int saved_errno = errno;
	uint64_t key = lever_is_recording() ? store(launch, buffer, flags, elapsed_ns) : 0;
	errno = saved_errno;
	return key;
}

static void begin(struct lever_launch *launch, void *buffer, size_t size, bool clear)
{
	bool recording = lever_is_recording();
	uint64_t zone = 0;
	launch->size = size;
	launch->cause = 0;
	if (recording) {
		zone = lever_private_begin(
			lever_private_label("lever_launch_begin", LAUNCH_CATEGORY, NULL));
		launch->cause = lever_private_cause();
	}
	if (buffer && size >= LAUNCH_HEADER_BYTES) {
		size_t places = (size - LAUNCH_HEADER_BYTES) / RECORD_BYTES;
		places = recording ? LESSER(places, RECORDS_MAX) : 0;
		uint32_t header[LEVER_HEADER_WORDS];
		lever_private_ticks_header(header, (uint32_t)(places / 2),
					   (uint32_t)(places - places / 2));
		memset(mempcpy(buffer, header, sizeof(header)), 0,
		       clear ? places * RECORD_BYTES : 0);
	}
	if (recording)
		lever_private_end(zone, launch->cause, NULL);
	launch->start_ns = lvr_monotonic_ns();
}

void lever_launch_begin(struct lever_launch *launch, void *buffer, size_t size)
{
	begin(launch, buffer, size, true);
}

void lever_launch_begin_remote(struct lever_launch *launch, void *header, size_t size)
{
	begin(launch, header, size, false);
}

void lever_launch_end(struct lever_launch *launch, const void *buffer)
{
	if (!launch->cause || !lever_is_recording())
		return;
	struct agent_span span = { .start = launch->start_ns,
				   .end = lvr_monotonic_ns(),
				   .cause = launch->cause };
	launch->cause = 0;
	uint64_t zone =
		lever_private_begin(lever_private_label("lever_launch_end", LAUNCH_CATEGORY, NULL));
	uint64_t key = lever_private_ticks(launch, buffer, 0, span.end - span.start);

	struct fields fields;
	fields.size = 0;
	if (key)
		fields_put(&fields, FIELD_LAUNCH, (int64_t)key);
	span.label = lever_private_label(launch->kernel, LAUNCH_CATEGORY, NULL);
	span.lane = lever_private_lane("launches with ticks", 0);
	lever_private_span(&span, &fields);
	lever_private_end(zone, 0, NULL);
}
