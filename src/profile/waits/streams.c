#include "profile/waits/streams.h"

#include "util/heap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORD_BYTES_LEAST 80 // No struct of a record is larger.

bool streams_init(struct streams *streams, uint32_t block_count)
{
	*streams = (struct streams){
		.fd = memfd_create("lever-waits", MFD_CLOEXEC | MFD_ALLOW_SEALING),
		.bytes = sizeof(struct wait_log) + (size_t)block_count * LOG_BLOCK_BYTES,
		.block_count = block_count,
	};
	// Sealed, or the program could shrink it under us.
	if (streams->fd < 0 || ftruncate(streams->fd, (off_t)streams->bytes) != 0 ||
	    fcntl(streams->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
		return false;
	void *log = mmap(NULL, streams->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, streams->fd, 0);
	if (log == MAP_FAILED)
		return false;
	streams->log = log;
	streams->log->taken[0] = 1;
	return true;
}

static void stream_destroy(struct stream *stream)
{
	free(stream->stacks.items);
	free(stream->sample_places.items);
	free(stream->sum_blocks.items);
	if (stream->image)
		munmap(stream->image, LOG_IMAGE_BYTES);
	free(stream);
}

void streams_deinit(struct streams *streams)
{
	for (size_t i = 0; i < streams->all.count; i++)
		stream_destroy(streams->all.items[i]);
	free(streams->all.items);
	free(streams->heap.items);
	if (streams->log)
		munmap(streams->log, streams->bytes);
	if (streams->fd >= 0)
		close(streams->fd);
}

struct log_block *streams_block(const struct streams *streams, uint64_t number)
{
	return number && number < streams->block_count ? &streams->log->blocks[number] : NULL;
}

void streams_free_block(struct streams *streams, uint32_t number)
{
	struct log_block *block = &streams->log->blocks[number];
	block->used = block->next = 0; // So that a damaged chain cannot lead in a circle.
	if (!streams->is_stopped)
		__atomic_fetch_and(&streams->log->taken[number / 64], ~(1ull << number % 64),
				   __ATOMIC_SEQ_CST);
}

static void leave_block(struct streams *streams, struct stream *stream, uint32_t next)
{
	streams_free_block(streams, stream->block);
	stream->block = streams_block(streams, next) ? next : 0;
	stream->offset = 0;
}

void streams_close(struct streams *streams, struct stream *stream)
{
	while (stream->block)
		leave_block(streams, stream, streams->log->blocks[stream->block].next);
	stream->thread = NULL;
	stream->step = STEP_NONE;
}

static void set_step(struct stream *stream, enum step step, int64_t time)
{
	stream->step = step;
	stream->step_time = GREATER(time, stream->time);
}

static bool is_call(const struct log_head *head)
{
	return head->type >= LOG_CALL && head->type < LOG_CALL + CALL_KINDS;
}

/** False if what is there is no record. One that says nothing new is passed, and sets no step. */
static bool find_record(struct stream *stream, const char *at, uint32_t room)
{
	struct log_call *next = &stream->next;
	if (room >= sizeof(*next))
		memcpy(next, at, sizeof(*next));
	else
		memcpy(next, at, room);
	if (room < sizeof(next->head) || next->head.size < sizeof(next->head) ||
	    next->head.size > room || next->head.size % 8 || next->head.time < 0)
		return false;
	if (!is_call(&next->head)) {
		set_step(stream, STEP_RECORD, next->head.time);
		return true;
	}
	if (next->head.size != sizeof(*next) || !next->head.time || next->end < 0)
		return false;
	if (next->end)
		next->end = GREATER(next->end, next->head.time);
	if (stream->begun != next->head.time)
		set_step(stream, STEP_BEGIN, next->head.time);
	else if (next->end)
		set_step(stream, STEP_END, next->end);
	else
		stream->offset += sizeof(*next);
	return true;
}

/** With nothing left to read, the thread may be in a call. False if it has just moved on. */
static bool find_open_call(struct stream *stream, const struct log_block *block, int64_t time)
{
	if (stream->begun && stream->begun != time) {
		set_step(stream, STEP_ABANDON, 0);
		return true;
	}
	if (time <= 0 || time == stream->begun)
		return true;
	stream->next = block->open;
	stream->next.head.time = time;
	stream->next.end = stream->next.due = 0;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (LOAD(&block->open.head.time) != time)
		return false;
	if (is_call(&stream->next.head))
		set_step(stream, STEP_BEGIN, time);
	return true;
}

static void find_step(struct streams *streams, struct stream *stream)
{
	stream->step = STEP_NONE;
	while (stream->block && !stream->step) {
		const struct log_block *block = &streams->log->blocks[stream->block];
		// In this order, as the thread logs a call before it withdraws it or moves on.
		int64_t open = LOAD(&block->open.head.time);
		uint32_t next = LOAD(&block->next), used = LOAD(&block->used);
		used = LESSER(used, LOG_BLOCK_ROOM);
		if (stream->offset < used) {
			if (find_record(stream, block->data + stream->offset,
					used - stream->offset))
				continue;
			streams->damaged++;
			stream->offset = LOG_BLOCK_ROOM;
		}
		if (next)
			leave_block(streams, stream, next);
		else if (find_open_call(stream, block, open) ||
			 LOAD(&block->used) <= stream->offset)
			return;
	}
}

static bool is_earlier(struct stream *const *a, struct stream *const *b)
{
	return (*a)->step_time < (*b)->step_time;
}

static void find_new_streams(struct streams *streams)
{
	uint32_t number = __atomic_exchange_n(&streams->log->newest, 0, __ATOMIC_SEQ_CST);
	for (struct log_block *block; (block = streams_block(streams, number));
	     number = __atomic_exchange_n(&block->earlier, 0, __ATOMIC_RELAXED)) {
		struct stream *stream = allocate(1, sizeof(*stream));
		*stream = (struct stream){ .pid = block->pid, .tid = block->tid, .block = number };
		VECTOR_PUSH(&streams->all, stream);
	}
}

void streams_refresh(struct streams *streams)
{
	find_new_streams(streams);
	size_t kept = 0;
	streams->heap.count = 0;
	for (size_t i = 0; i < streams->all.count; i++) {
		struct stream *stream = streams->all.items[i];
		find_step(streams, stream);
		if (!stream->block && !stream->thread) {
			stream_destroy(stream);
			continue;
		}
		streams->all.items[kept++] = stream;
		if (stream->step)
			VECTOR_PUSH(&streams->heap, stream);
	}
	streams->all.count = kept;
	for (size_t i = streams->heap.count / 2; i-- > 0;)
		HEAP_SIFT_DOWN(&streams->heap, i, is_earlier);
}

const struct log_head *streams_record(struct streams *streams, const struct stream *stream)
{
	char *copy = (char *)streams->record;
	size_t size = stream->next.head.size;
	memset(copy, 0, RECORD_BYTES_LEAST);
	memcpy(copy, streams->log->blocks[stream->block].data + stream->offset, size);
	memcpy(copy, &stream->next.head, sizeof(struct log_head));
	copy[size] = '\0';
	return (const void *)copy;
}

void streams_next(struct streams *streams)
{
	struct stream *stream = streams->heap.items[0];
	stream->time = stream->step_time;
	if (stream->step == STEP_RECORD || stream->step == STEP_END)
		stream->offset += stream->next.head.size;
	if (stream->step != STEP_RECORD)
		stream->begun = stream->step == STEP_BEGIN ? stream->next.head.time : 0;
	if (stream->step == STEP_BEGIN && stream->next.end)
		set_step(stream, STEP_END, stream->next.end);
	else
		find_step(streams, stream);
	if (!stream->step)
		streams->heap.items[0] = streams->heap.items[--streams->heap.count];
	if (streams->heap.count)
		HEAP_SIFT_DOWN(&streams->heap, 0, is_earlier);
}
