/* What agents leave in a trace beside its events: notes for the user, and attachments. */
#ifndef LEVER_FORMAT_EXTRAS_H
#define LEVER_FORMAT_EXTRAS_H

#include "format/layout.h"
#include "util/nomalloc/intern.h"

struct attachment {
	uint32_t process; // As numbered in the file.
	uint32_t kind; // enum attachment_kind
	uint64_t key;
	uint64_t offset; // Of its bytes, in the file.
	uint64_t size;
};

/** Starts zeroed. */
struct extras {
	struct intern notes;
	struct buffer note_counts; // uint64_t, summed over notes with one text.
	struct buffer attachments; // In the order of writing.
};

/** Take a BLOCK_NOTE or BLOCK_ATTACHMENT found at `offset`. False when out of memory. */
bool lvr_extras_take(struct extras *extras, const struct site_block *block, uint64_t offset);

bool lvr_extras_has(const struct extras *extras, enum attachment_kind kind);

#define NOTE_TEXT_MAX 1024

/** A note in words: "{}" becomes its count, and "{s}" a plural's ending. */
void lvr_extras_describe(const struct extras *extras, uint32_t note, char ret[NOTE_TEXT_MAX]);

void lvr_extras_deinit(struct extras *extras);

#endif
