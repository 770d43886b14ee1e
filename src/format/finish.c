#include "format/finish.h"

#include "format/pool.h"
#include "format/scan.h"
#include "util/nomalloc/out.h"

#include <sys/stat.h>

// Packing copies the file, so it is done only where that is at most this many times the slots.
#define PACK_RATIO 8

struct packer {
	struct scan scan;
	struct out out;
	bool want_chunks;
	uint64_t size;
};

static void copy_block(struct scan *scan, const struct found_block *found)
{
	struct packer *packer = CONTAINER_OF(scan, struct packer, scan);
	bool is_chunk = found->block->type == BLOCK_CHUNK;
	if (is_chunk != packer->want_chunks)
		return;

	uint32_t size = (uint32_t)ALIGN8(found->size);
	if (is_chunk) {
		struct chunk_block *chunk = (struct chunk_block *)found->block;
		chunk->live = chunk->sealed = chunk_commit(chunk);
		lvr_block_seal(&chunk->block, BLOCK_CHUNK, size);
	}
	out_bytes(&packer->out, found->block, found->size);
	out_bytes(&packer->out, "\0\0\0\0\0\0\0", size - found->size);
	packer->size += size;
}

static void pack(struct live_file *file, int fd, mode_t mode)
{
	struct file_header header = *file->header;
	struct buffer state = { 0 }; // Too large for a small thread's stack.
	if (!lvr_buffer_resize(&state, sizeof(struct packer)))
		return;
	struct packer *packer = BUFFER_ITEMS(&state, struct packer);
	struct out *out = &packer->out;

	if (lvr_out_create(out, file->path, NULL) == 0) {
		out_bytes(out, &header, sizeof(header));
		packer->size = sizeof(header);
		// Names first, so that they survive if the file is ever cut off.
		packer->scan = (struct scan){ .fd = fd,
					      .visit = copy_block,
					      .skim = scan_may_skim(&header) };
		int error = lvr_scan(&packer->scan);
		packer->want_chunks = true;
		packer->scan.skim = false;
		if (!error)
			error = lvr_scan(&packer->scan);
		lvr_out_flush(out);

		header.end = header.written = packer->size;
		header.packed = 1;
		header.checksum = lvr_header_checksum(&header);
		if (!out->error)
			out->error = error ? error : lvr_write(out->fd, &header, sizeof(header), 0);
		fchmod(out->fd, mode & 0777);
		lvr_out_close(out);
	}
	lvr_buffer_deinit(&state);
}

enum departure lvr_file_finish(struct live_file *file, bool may_pack)
{
	struct file_header *header = file->header;
	uint64_t slot_bytes;
	enum departure departure = lvr_file_is_sound(file) ? lvr_file_leave(file) : LEFT_UNSURE;
	if (departure != LEFT_LAST)
		return departure;
	if (!lvr_pool_seal(file, &slot_bytes))
		return LEFT_OTHERS;
	STORE(&header->recorder, 0);
	STORE(&header->checksum, lvr_header_checksum(header));

	int fd = lvr_file_fd(file);
	struct stat status;
	if (may_pack && fd >= 0 && fstat(fd, &status) == 0 &&
	    (uint64_t)status.st_size >= header->written &&
	    slot_bytes * PACK_RATIO >= header->written)
		pack(file, fd, status.st_mode);
	return LEFT_LAST;
}
