#include "export/proto.h"

#include "export/text.h"
#include "util/memory.h"
#include "util/varint.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

void proto_packed(struct buffer *message, uint64_t value)
{
	if (message->size + VARINT_MAX > message->capacity)
		must(lvr_buffer_reserve(message, message->size + VARINT_MAX));
	message->size = (size_t)(varint_put(message->data + message->size, value) - message->data);
}

void proto_integer(struct buffer *message, unsigned field, uint64_t value)
{
	proto_packed(message, field << 3 | WIRE_VARINT);
	proto_packed(message, value);
}

void proto_double(struct buffer *message, unsigned field, double value)
{
	proto_packed(message, field << 3 | WIRE_FIXED64);
	must(BUFFER_PUSH(message, value));
}

void proto_string(struct buffer *message, unsigned field, struct str text)
{
	AUTO_FREE char *valid = text_escape(text, ESCAPE_INVALID);
	size_t opened = proto_open(message, field);
	must(lvr_buffer_append(message, valid, strlen(valid)));
	proto_close(message, opened);
}

size_t proto_open(struct buffer *message, unsigned field)
{
	proto_packed(message, field << 3 | WIRE_BYTES);
	proto_packed(message, 0);
	return message->size;
}

void proto_close(struct buffer *message, size_t opened)
{
	// One byte was left for the length, which is nearly always enough.
	char length[VARINT_MAX];
	size_t size = message->size - opened,
	       more = (size_t)(varint_put(length, size) - length) - 1;
	if (more) {
		must(lvr_buffer_resize(message, message->size + more));
		memmove(message->data + opened + more, message->data + opened, size);
	}
	memcpy(message->data + opened - 1, length, more + 1);
}
