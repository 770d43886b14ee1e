#include "runtime/sites.h"

#include "format/holder.h"
#include "runtime/modules.h"
#include "util/nomalloc/out.h"

/** Never moved, and grown in one store: another thread may fork at any moment. */
struct sites_segment {
	struct sites_segment *next;
	size_t size;
	char blocks[(256u << 10) - 16];
};

static struct sites_segment *first, *last;
static uint32_t count;

uint32_t lvr_sites_count(void)
{
	return count;
}

uint32_t lvr_sites_add(enum block_type type, struct str name, struct str file, uint64_t position)
{
	name.size = lvr_utf8_shorten(name, SITE_TEXT_MAX);
	file.size = lvr_utf8_shorten(file, SITE_TEXT_MAX);
	size_t size = ALIGN8(sizeof(struct site_block) + name.size + file.size);
	if (count == SITE_ID_MAX)
		return 0;
	if (!last || last->size + size > sizeof(last->blocks)) {
		struct sites_segment *segment = lvr_pages(sizeof(*segment));
		if (!segment)
			return 0;
		STORE(last ? &last->next : &first, segment);
		STORE(&last, segment);
	}

	struct site_block *site = (struct site_block *)(last->blocks + last->size);
	*site = (struct site_block){
		.block = { .type = type, .size = (uint32_t)size },
		.id = ++count,
		.position = position,
		.name_size = (uint32_t)name.size,
		.file_size = (uint32_t)file.size,
	};
	memcpy(mempcpy(site + 1, name.data, name.size), file.data, file.size);
	STORE(&last->size, last->size + size);
	return site_code_encode(site->id);
}

uint32_t lvr_sites_add_address(uintptr_t address)
{
	const struct module *module = lvr_modules_find(WITHOUT_HOLDER(address));
	if (!module)
		return lvr_sites_add(BLOCK_FUNCTION, STR(""), STR(""), address);
	return lvr_sites_add(BLOCK_FUNCTION,
			     (struct str){ module->build_id, module->build_id_size },
			     str_from(module->path), address - module->bias);
}

uint64_t lvr_sites_write(struct sites_cursor *cursor, struct live_file *file, uint32_t process)
{
	uint64_t offset = 0;
	if (!cursor->segment)
		cursor->segment = first;

	for (struct sites_segment *segment = cursor->segment; segment; segment = segment->next) {
		if (segment != cursor->segment)
			*cursor = (struct sites_cursor){ segment, 0 };
		uint64_t blocks = 0;
		size_t last_at = 0;
		for (size_t at = cursor->offset; at < segment->size; blocks++) {
			struct site_block *site = (struct site_block *)(segment->blocks + at);
			site->process = process;
			lvr_block_seal(&site->block, site->block.type, site->block.size);
			last_at = at - cursor->offset;
			at += site->block.size;
		}
		if (!blocks)
			continue;
		if (lvr_file_append(file, segment->blocks + cursor->offset,
				    segment->size - cursor->offset, blocks, &offset) != 0)
			return 0;
		offset += last_at;
		cursor->offset = segment->size;
	}
	return offset;
}
