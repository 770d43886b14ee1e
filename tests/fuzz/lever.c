#include "consume.h"
#include "import/importers.h"

/** Checksums would stop nearly every mutation at the door, so they are put right. */
static void mend_checksums(char *bytes, size_t size)
{
	for (size_t at = sizeof(struct file_header); at + sizeof(struct chunk_block) <= size;
	     at += 8) {
		struct block *block = (struct block *)(bytes + at);
		const struct chunk_block *chunk = (const void *)block;
		if (block->magic == BLOCK_MAGIC && block->checksum &&
		    block->size >= sizeof(*block) && block->size <= size - at &&
		    (block->type != BLOCK_CHUNK || chunk_used(chunk, chunk->sealed) <= block->size))
			block->checksum = lvr_block_checksum(block);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *bytes = memcpy(allocate(size, 1), data, size);
	mend_checksums(bytes, size);
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	// Straight to the reader, which then also gets what has no sign of being a trace.
	struct input input = { .name = "bytes", .fd = file_holding(bytes, size), .seekable = true };
	struct trace *trace;
	struct error *err = lever_load(&input, NULL, &trace);
	if (!err)
		err = lever_adopt(trace, &catalog);
	if (!err)
		consume(&catalog, trace, size % 2);
	error_destroy(err);
	trace_destroy(trace);
	return 0;
}
