/* A write-only protobuf encoder. */
#ifndef LEVER_EXPORT_PROTO_H
#define LEVER_EXPORT_PROTO_H

#include "util/nomalloc/intern.h"

void proto_integer(struct buffer *message, unsigned field, uint64_t value);
void proto_double(struct buffer *message, unsigned field, double value);

/** A number with no field, as within a packed list, which is opened and closed as a message is. */
void proto_packed(struct buffer *message, uint64_t value);

/** Bytes that are not UTF-8, which a string field may not hold, become \xNN. */
void proto_string(struct buffer *message, unsigned field, struct str text);

/** Begin a nested message. Pass what this returns to proto_close(), innermost first. */
size_t proto_open(struct buffer *message, unsigned field);
void proto_close(struct buffer *message, size_t opened);

#endif
