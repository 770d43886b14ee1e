#include "runtime/codes.h"

bool lvr_codes_reserve(struct codes **codes)
{
	const struct codes *old = *codes;
	if (old && old->count < old->mask / 2)
		return true;
	size_t size = old ? (old->mask + 1) * 4 : 1024;
	struct codes *grown = lvr_pages(sizeof(*grown) + size * sizeof(struct code_entry));
	if (!grown)
		return false;
	grown->mask = size - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (old->entries[i].code)
			lvr_codes_set(grown, old->entries[i].key, old->entries[i].code);
	}
	STORE(codes, grown);
	return true;
}

void lvr_codes_set(struct codes *codes, uint64_t key, uint32_t code)
{
	struct code_entry *entry = codes_probe(codes, key);
	codes->count += !entry->key;
	STORE(&entry->code, code);
	STORE(&entry->key, key);
}
