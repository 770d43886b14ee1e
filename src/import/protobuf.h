/* Unpacks messages with protobuf-c, into memory that has a limit and is given back all at once. */
#ifndef LEVER_IMPORT_PROTOBUF_H
#define LEVER_IMPORT_PROTOBUF_H

#include "util/memory.h"
#include "util/nomalloc/intern.h"

#include <protobuf-c/protobuf-c.h>

/** Starts zeroed but for the first. */
struct unpacker {
	uint64_t limit; // In bytes.
	bool is_over_limit; // That is why a message could not be unpacked.
	uint64_t taken;
	VECTOR(char *) blocks;
	size_t room; // In the last block, which is filled from its end.
};

/** Free all the messages, and keep a little memory for the next. */
void unpacker_clear(struct unpacker *unpacker);
void unpacker_deinit(struct unpacker *unpacker);

/** NULL if the bytes are no such message. */
void *unpack(struct unpacker *unpacker, const ProtobufCMessageDescriptor *type, struct str bytes);

/** Our .proto files have bytes for strings, which need then be no UTF-8, and may hold NULs. */
static inline struct str str_of_bytes(ProtobufCBinaryData bytes)
{
	return bytes.len ? (struct str){ (const char *)bytes.data, bytes.len } : STR("");
}

#endif
