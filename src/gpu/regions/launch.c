#include "gpu/regions/launch.h"

#include "format/reader.h"

#define SUBGROUP_MAX 128
#define WORKGROUP_MAX 65536

bool trace_has_launches(const struct trace *trace)
{
	return trace->reader && lvr_extras_has(&trace->reader->extras, ATTACHMENT_KERNEL_TICKS);
}

static int by_launch(const void *left, const void *right)
{
	const struct attachment *a = left, *b = right;
	return a->process != b->process ? COMPARE(a->process, b->process) :
	       a->key != b->key		? COMPARE(a->key, b->key) :
					  COMPARE(a->offset, b->offset);
}

static uint64_t place_of(const struct pass *pass)
{
	return (uint64_t)pass->workgroup << 32 | (uint64_t)pass->region << 16 | pass->invocation;
}

static int by_place(const void *left, const void *right)
{
	return COMPARE(place_of(left), place_of(right));
}

/** Take the text up to `separator`, or all of it. */
static struct str next_part(struct str *text, char separator)
{
	const char *end = memchr(text->data, separator, text->size);
	struct str part = { text->data, end ? (size_t)(end - text->data) : text->size };
	text->data += part.size + !!end;
	text->size -= part.size + !!end;
	return part;
}

static struct str trimmed(struct str text)
{
	for (; text.size && text.data[0] == ' '; text.size--)
		text.data++;
	while (text.size && text.data[text.size - 1] == ' ')
		text.size--;
	return text;
}

static void describe(struct launch *launch, struct str text)
{
	launch->kernel = next_part(&text, '\0');
	launch->parameter = next_part(&text, '\0');
	text = next_part(&text, '\0');
	for (size_t i = 0; i < LEVER_REGIONS_MAX; i++)
		launch->regions[i] = trimmed(next_part(&text, ','));

	const uint32_t *header = launch->head.header;
	uint64_t claimed = (uint64_t) !!header[LEVER_AT_WRAPPED] << 32 | header[LEVER_AT_CLAIMED];
	launch->lost = claimed - LESSER(claimed, header[LEVER_AT_POOL]);
	launch->lost = LESSER(launch->lost, 1ull << 48);
	launch->subgroup_size = GREATER(LESSER(header[LEVER_AT_SUBGROUP_SIZE], SUBGROUP_MAX), 1);
	launch->workgroup_size = GREATER(LESSER(header[LEVER_AT_WORKGROUP_SIZE], WORKGROUP_MAX), 1);
	launch->workgroups = 1;
	for (size_t i = 0; i < 3; i++) {
		launch->grid[i] = GREATER(header[LEVER_AT_GRID + i], 1);
		launch->workgroups = LESSER(launch->workgroups * launch->grid[i], 1ull << 32);
	}
}

static bool makes_sense(const struct launch *launch, const struct pass *pass)
{
	return pass->region && pass->workgroup < launch->workgroups && pass->started &&
	       pass->started <= launch->subgroup_size && pass->lanes &&
	       pass->lanes <= launch->subgroup_size * LEVER_LANE_UNIT &&
	       (launch->subgroup_size > 1 || pass->invocation < launch->workgroup_size) &&
	       (!(pass->flags & LEVER_RECORD_SUM) || pass->sum.passes);
}

/** The first piece that is whole describes the launch; its bytes then move to `*kept`. */
static struct error *read_piece(const struct trace *trace, const struct attachment *attachment,
				struct launch *launch, char **kept, uint64_t *unreadable)
{
	struct launch_piece head;
	AUTO_FREE char *bytes = allocate(attachment->size + 1, 1);
	ssize_t got = lvr_read(trace->reader->fd, bytes, attachment->size, attachment->offset);
	if (got < 0)
		return trace_error(trace, (int)-got);
	if ((size_t)got >= sizeof(head))
		memcpy(&head, bytes, sizeof(head));
	if ((size_t)got < sizeof(head) || head.text_size > (size_t)got - sizeof(head) ||
	    head.header[LEVER_AT_MAGIC] != LEVER_BUFFER_MAGIC) {
		++*unreadable;
		return NULL;
	}

	const char *text = bytes + sizeof(head), *end = bytes + got;
	if (!*kept) {
		launch->head = head;
		describe(launch, (struct str){ text, head.text_size });
		*kept = bytes;
		bytes = NULL;
	}
	for (const char *p = text + head.text_size; (size_t)(end - p) >= RECORD_BYTES;
	     p += RECORD_BYTES) {
		struct pass pass;
		memcpy(&pass, p, sizeof(pass));
		if (makes_sense(launch, &pass))
			VECTOR_PUSH(&launch->passes, pass);
	}
	return NULL;
}

static struct error *read_launch(const struct trace *trace, const struct attachment *pieces,
				 size_t count, struct launch_sink *sink)
{
	const struct reader_process *process = lvr_reader_process(trace->reader, pieces->process);
	struct launch launch = { .key = pieces->key, .pid = process ? process->pid : 0 };
	AUTO_FREE char *first = NULL;
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = read_piece(trace, &pieces[i], &launch, &first, &sink->unreadable);
	if (first && !err) {
		uint64_t total = LESSER(launch.head.total, UINT32_MAX);
		launch.damaged = total - LESSER(total, launch.passes.count);
		VECTOR_SORT(&launch.passes, by_place);
		sink->take(sink, &launch);
	}
	free(launch.passes.items);
	return err;
}

struct error *launches_read(const struct trace *trace, struct launch_sink *sink)
{
	if (!trace_has_launches(trace))
		return NULL;
	const struct buffer *all = &trace->reader->extras.attachments;
	AUTO_FREE struct attachment *pieces = allocate(all->size, 1);
	size_t count = 0;
	for (size_t i = 0; i < BUFFER_COUNT(all, struct attachment); i++) {
		if (BUFFER_ITEMS(all, struct attachment)[i].kind == ATTACHMENT_KERNEL_TICKS)
			pieces[count++] = BUFFER_ITEMS(all, struct attachment)[i];
	}
	qsort(pieces, count, sizeof(*pieces), by_launch);

	struct error *err = NULL;
	for (size_t first = 0, end = 0; first < count && !err; first = end) {
		while (end < count && pieces[end].process == pieces[first].process &&
		       pieces[end].key == pieces[first].key)
			end++;
		err = read_launch(trace, &pieces[first], end - first, sink);
	}
	return err;
}
