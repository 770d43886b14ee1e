/*
 * How a .lever file holds activity; docs/format.md describes it in prose. It is in attachments of
 * two kinds, whose bytes are a head of varints and then a zstd frame of records.
 */
#ifndef LEVER_TRACE_ACTIVITY_STORED_H
#define LEVER_TRACE_ACTIVITY_STORED_H

#include "util/nomalloc/buffer.h"
#include "util/varint.h"

#define RECORDS_MAX (768u << 10) // Bytes in one attachment, once unpacked.
#define TEXT_MAX (64u << 10)

/*
 * A record is a varint for its kind, a varint with a bit for each field that is not 0, and a varint
 * for each of those. So a reader can skip the kinds and fields that it does not know.
 */
#define RECORD_FIELDS_MAX 32

/** The records of an ATTACHMENT_ACTIVITY_NAMES. The first field is the number that it defines. */
enum name_record {
	NAME_STRING, // Its size, and then its bytes follow the record.
	NAME_FUNCTION, // Its name, file, line and module.
	NAME_FRAME, // Its caller, function, file, line and flags.
	NAME_PROCESS, // Its pid, name and start.
	NAME_THREAD, // Its process, tid and name. A later record renames it.
	NAME_RUN, // No number, but the members of struct run_facts. The last one holds.
};

/*
 * In an ATTACHMENT_ACTIVITY the kinds are enum activity_kind. The first field is the time since the
 * record before, and the rest are those of fields.c. The head is a record too, with these fields:
 */
enum head_field { HEAD_START, HEAD_FIRST, HEAD_END, HEAD_COUNTS };

#endif
