#include "util/lines.h"

#include "util/memory.h"
#include "util/units.h"

#define BLOCK (256u << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void line_reader_deinit(struct line_reader *reader)
{
	lvr_buffer_deinit(&reader->text);
}

/** Files that were joined have a mark at the start of each. */
static struct str trim(struct str line)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);
	while (line.size >= mark && memcmp(line.data, BYTE_ORDER_MARK, mark) == 0)
		line = (struct str){ line.data + mark, line.size - mark };
	// DOS ends a text file with Ctrl-Z.
	while (line.size && strchr(" \t\x1a", line.data[line.size - 1]))
		line.size--;
	return line;
}

/** False at the end of the input. */
static bool read_more(struct line_reader *reader)
{
	struct buffer *text = &reader->text;
	must(lvr_buffer_reserve(text, text->size - reader->start + BLOCK + 1));
	text->size -= reader->start;
	memmove(text->data, text->data + reader->start, text->size);
	reader->start = 0;
	size_t got = input_read(reader->input, text->data + text->size, BLOCK);
	text->size += got;
	text->data[text->size] = '\0';
	return got;
}

/** The size of the line at `start`, once all of it is read or it is too long. */
static size_t measure(struct line_reader *reader)
{
	for (size_t size = 0;;) {
		size_t held = reader->text.size - reader->start;
		if (size == held && (size > reader->line_max || !read_more(reader)))
			return size;
		const char *line = reader->text.data + reader->start;
		size += strcspn(line + size, "\r\n");
		if (line[size])
			return size;
		size += size < reader->text.size - reader->start; // A NUL of the text's own.
	}
}

char *line_reader_next(struct line_reader *reader, size_t *ret_size)
{
	size_t size = measure(reader);
	if (!size && reader->after_return && reader->text.data[reader->start] == '\n') {
		reader->start++;
		size = measure(reader);
	}
	char *line = reader->text.data + reader->start;
	struct input *input = reader->input;
	reader->number++;
	if (size > reader->line_max && !input->error)
		input->error = error_failed(
			"%s: line %lu is longer than %s; see 'lever help limits'", input->name,
			reader->number, show_bytes(reader->line_max).text);
	if (input->error || (!size && !*line))
		return NULL;
	reader->is_whole = line[size];
	reader->after_return = line[size] == '\r';
	reader->start += size + reader->is_whole;
	struct str trimmed = trim((struct str){ line, size });
	line += trimmed.data - line;
	line[trimmed.size] = '\0';
	*ret_size = trimmed.size;
	return line;
}

bool lines_split(struct str *rest, struct str *ret)
{
	const char *start = rest->data, *end = start + rest->size, *at = start;
	while (at < end && *at != '\n' && *at != '\r')
		at++;
	*ret = trim((struct str){ start, (size_t)(at - start) });
	at += end - at >= 2 && at[0] == '\r' && at[1] == '\n' ? 2 : at < end;
	*rest = (struct str){ at, (size_t)(end - at) };
	return at > start;
}
