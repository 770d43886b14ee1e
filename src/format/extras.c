#include "format/extras.h"

#include "format/reader.h"

#include <stdio.h>

bool lvr_extras_take(struct extras *extras, const struct site_block *block, uint64_t offset)
{
	if (block->block.type == BLOCK_ATTACHMENT) {
		struct attachment attachment = { block->process, block->id, block->position,
						 offset + sizeof(*block), block->name_size };
		return BUFFER_PUSH(&extras->attachments, attachment);
	}
	uint32_t note = lvr_intern_add(&extras->notes, site_block_name(block));
	if (note == INTERN_NONE ||
	    !lvr_buffer_resize(&extras->note_counts,
			       intern_count(&extras->notes) * sizeof(uint64_t)))
		return false;
	BUFFER_ITEMS(&extras->note_counts, uint64_t)[note] += block->position;
	return true;
}

bool lvr_extras_has(const struct extras *extras, enum attachment_kind kind)
{
	for (size_t i = 0; i < BUFFER_COUNT(&extras->attachments, struct attachment); i++) {
		if (BUFFER_ITEMS(&extras->attachments, struct attachment)[i].kind == kind)
			return true;
	}
	return false;
}

void lvr_extras_describe(const struct extras *extras, uint32_t note, char ret[NOTE_TEXT_MAX])
{
	const size_t number_room = 24;
	unsigned long long count = BUFFER_ITEMS(&extras->note_counts, uint64_t)[note];
	size_t size = 0;
	for (const char *p = intern_get(&extras->notes, note).data;
	     *p && size + number_room < NOTE_TEXT_MAX;) {
		if (strncmp(p, "{}", 2) == 0) {
			size += (size_t)snprintf(ret + size, number_room, "%llu", count);
			p += 2;
		} else if (strncmp(p, "{s}", 3) == 0) {
			ret[size] = 's';
			size += count != 1;
			p += 3;
		} else {
			ret[size++] = *p++;
		}
	}
	ret[size] = '\0';
}

void lvr_extras_deinit(struct extras *extras)
{
	lvr_intern_deinit(&extras->notes);
	lvr_buffer_deinit(&extras->note_counts);
	lvr_buffer_deinit(&extras->attachments);
}
