#include "profile/agent/recorder/recorder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct wait_log *lvr_log;

static uint32_t block_count; // The program could change the log's.

bool lvr_log_join(void)
{
	struct stat status;
	int fd = lvr_shm->log_path[0] ? open(lvr_shm->log_path, O_RDWR | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	struct wait_log *log = size > sizeof(*log) ?
				       mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) :
				       MAP_FAILED;
	close(fd);
	if (log == MAP_FAILED)
		return false;
	if (log->id != lvr_shm->id) {
		munmap(log, size);
		return false;
	}
	madvise(log, size, MADV_DONTDUMP);
	block_count = (uint32_t)((size - sizeof(*log)) / LOG_BLOCK_BYTES);
	lvr_log = log;
	return true;
}

/** The lowest free block comes first, so that the same few pages are used again and again. */
struct log_block *lvr_log_claim(void)
{
	for (uint32_t word = 0; word < block_count / 64; word++) {
		for (uint64_t taken; (taken = LOAD(&lvr_log->taken[word])) != UINT64_MAX;) {
			uint32_t bit = (uint32_t)__builtin_ctzll(~taken);
			if (!SWAP_IF(&lvr_log->taken[word], taken, taken | 1ull << bit))
				continue;
			struct log_block *block = &lvr_log->blocks[word * 64 + bit];
			block->used = block->next = 0;
			block->open.head.time = 0;
			return block;
		}
	}
	return NULL;
}

bool lvr_stream_open(struct recorder *self, uint32_t pid)
{
	struct log_block *block = lvr_log_claim();
	if (!block)
		return false;
	block->pid = pid;
	block->tid = self->tid;
	do
		block->earlier = LOAD(&lvr_log->newest);
	while (!SWAP_IF(&lvr_log->newest, block->earlier, (uint32_t)(block - lvr_log->blocks)));
	self->block = block;
	self->used = 0;
	return true;
}

void lvr_stream_close(struct recorder *self)
{
	STORE(&self->block->next, LOG_STREAM_END);
	self->on = false;
}

bool lvr_stream_extend(struct recorder *self)
{
	// With the tool gone, the thread stops recording. It keeps its last block.
	self->on &= !shm_is_closed(lvr_shm);
	struct log_block *block = self->on ? lvr_log_claim() : NULL;
	if (!block) {
		FETCH_ADD(&lvr_log->tallies[LOG_LOST_RECORDS], 1);
		return false;
	}
	STORE(&self->block->next, (uint32_t)(block - lvr_log->blocks));
	self->block = block;
	self->used = 0;
	return true;
}

bool lvr_stream_add(struct recorder *self, const struct log_head *head, size_t size,
		    const void *more, size_t more_size)
{
	size_t whole = ALIGN8(size + more_size);
	struct log_head *record = stream_reserve(self, whole);
	if (!record)
		return false;
	memcpy(record, head, size);
	if (more_size)
		memcpy((char *)record + size, more, more_size);
	record->size = (uint16_t)whole;
	stream_commit(self, whole);
	return true;
}
