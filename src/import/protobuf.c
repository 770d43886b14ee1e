#include "import/protobuf.h"

#define BLOCK_BYTES (256u << 10)

static void *take(void *context, size_t size)
{
	struct unpacker *unpacker = context;
	size = ALIGN8(size);
	unpacker->is_over_limit |= (unpacker->taken += size) > unpacker->limit;
	if (unpacker->is_over_limit)
		return NULL;
	if (size > unpacker->room || !unpacker->blocks.count) {
		unpacker->room = GREATER(size, BLOCK_BYTES);
		VECTOR_PUSH(&unpacker->blocks, reallocate(NULL, unpacker->room, 1));
	}
	unpacker->room -= size;
	return VECTOR_LAST(&unpacker->blocks) + unpacker->room;
}

static void keep(void *context, void *pointer)
{
	(void)context;
	(void)pointer;
}

void unpacker_clear(struct unpacker *unpacker)
{
	while (unpacker->blocks.count > 1)
		free(unpacker->blocks.items[--unpacker->blocks.count]);
	unpacker->room = BLOCK_BYTES;
	unpacker->taken = 0;
}

void unpacker_deinit(struct unpacker *unpacker)
{
	for (size_t i = 0; i < unpacker->blocks.count; i++)
		free(unpacker->blocks.items[i]);
	free(unpacker->blocks.items);
}

void *unpack(struct unpacker *unpacker, const ProtobufCMessageDescriptor *type, struct str bytes)
{
	ProtobufCAllocator allocator = { take, keep, unpacker };
	return protobuf_c_message_unpack(type, &allocator, bytes.size, (const uint8_t *)bytes.data);
}
