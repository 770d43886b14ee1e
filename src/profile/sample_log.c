#include "profile/sample_log.h"

#include "format/ticks.h"
#include "util/nomalloc/out.h"
#include "util/number.h"

#define REST_NS (50 * NS_PER_MS)
#define FLUSH_NS (250 * NS_PER_MS)
#define CHUNK_FULL_BYTES (48u << 10)
#define FRAMES_MAX 512
#define GAP_MAX_TICKS (1ull << 44) // An event's head holds no more.
#define TEXT_MAX (64u << 10)

struct sampled_thread {
	uint32_t process, tid, stream, sequence;
	char name[16];
	VECTOR(char) events;
	uint64_t counts; // As in a commit word.
	uint64_t start_ticks, last_ticks;
};

/** A block of `type` from a head and two texts. */
static void append(struct sample_log *log, enum block_type type, struct str head, struct str first,
		   struct str second)
{
	size_t size = ALIGN8(head.size + first.size + second.size);
	AUTO_FREE char *block = allocate(size, 1);
	memcpy(mempcpy(mempcpy(block, head.data, head.size), first.data, first.size), second.data,
	       second.size);
	lvr_block_seal((struct block *)(void *)block, type, size);
	lvr_file_append(log->file, block, size, 1, NULL);
}

static uint32_t process_of(struct sample_log *log, const struct shm_sample *sample)
{
	uint32_t key[] = { sample->pid, sample->program };
	uint32_t id = intern_number(&log->process_keys, STR_OF(key));
	if (id < log->processes.count)
		return log->processes.items[id];

	const struct code_module *program = code_index_module(&log->sampler.code, sample->program);
	const char *slash = program ? strrchr(program->path, '/') : NULL;
	struct str name = str_from(slash ? slash + 1 : sample->thread);
	struct process_block block = {
		.process = FETCH_ADD(&log->file->header->processes, 1) + 1,
		.pid = sample->pid,
		.image = UINT64_MAX - id,
		.name_size = (uint32_t)name.size,
	};
	append(log, BLOCK_PROCESS, STR_OF(block), name, STR(""));
	VECTOR_PUSH(&log->processes, block.process);
	return block.process;
}

static uint32_t code_of(struct sample_log *log, uint32_t process, uint32_t target)
{
	uint32_t key[] = { process, target }, known = intern_count(&log->site_keys);
	if (intern_number(&log->site_keys, STR_OF(key)) == known) {
		const struct code_target *about = &log->sampler.code.targets.items[target];
		struct str name = str_from(about->name), file = str_from(about->file);
		name.size = lvr_utf8_shorten(name, TEXT_MAX);
		file.size = lvr_utf8_shorten(file, TEXT_MAX);
		struct site_block block = { .process = process,
					    .id = target,
					    .position = about->line,
					    .name_size = (uint32_t)name.size,
					    .file_size = (uint32_t)file.size };
		append(log, BLOCK_SITE, STR_OF(block), name, file);
	}
	return site_code_encode(target);
}

static void flush(struct sample_log *log, struct sampled_thread *thread)
{
	if (!thread->events.count)
		return;
	const char *name = thread->name;
	size_t size = ALIGN8(sizeof(struct chunk_block) + strlen(name) + thread->events.count);
	AUTO_FREE struct chunk_block *chunk = allocate(size, 1);
	*chunk = (struct chunk_block){
		.block = { BLOCK_MAGIC, BLOCK_CHUNK, (uint32_t)size, 0 },
		.live = thread->counts + thread->events.count,
		.stream = thread->stream,
		.sequence = thread->sequence++,
		.process = thread->process,
		.tid = thread->tid,
		.name_size = (uint32_t)strlen(name),
		.start_ticks = thread->start_ticks,
		.sync = lvr_ticks_sync(log->file->header->clock),
	};
	memcpy(mempcpy(chunk + 1, name, strlen(name)), thread->events.items, thread->events.count);
	lvr_chunk_seal(chunk);
	if (lvr_file_append(log->file, chunk, size, 1, NULL) != 0)
		file_tally(log->file, TALLY_DROPPED, COMMIT_EVENTS(thread->counts));
	thread->events.count = thread->counts = 0;
}

/** A zone's beginning, or with no code an end. */
static void put(struct sampled_thread *thread, uint64_t ticks, uint32_t code)
{
	uint64_t head = head_encode(ticks - thread->last_ticks, code);
	VECTOR_RESERVE(&thread->events, thread->events.count + EVENT_ROOM);
	char *at = mempcpy(thread->events.items + thread->events.count, &head, head_size(head));
	at = mempcpy(at, &code, code ? site_code_size(code) : 0);
	thread->events.count = (size_t)(at - thread->events.items);
	thread->counts += code ? COMMIT_EVENT + COMMIT_ZONE : 0;
	thread->last_ticks = ticks;
}

/** Innermost first. */
static size_t functions_of(const struct sample_log *log, const struct shm_sample *sample,
			   uint32_t ret[FRAMES_MAX])
{
	size_t count = 0;
	if (sample->flags & SAMPLE_IN_KERNEL)
		ret[count++] = log->kernel;
	for (size_t i = 0; i < sample->depth && count < FRAMES_MAX; i++) {
		struct place place = code_index_place(&log->sampler.code, sample->frames[i]);
		if (!sample->frames[i])
			ret[count++] = log->unknown;
		for (; place.function && count < FRAMES_MAX;
		     place = code_index_place(&log->sampler.code, place.outer))
			ret[count++] = place.function;
	}
	return count;
}

static void take(struct sampler *sampler, const struct shm_sample *sample)
{
	struct sample_log *log = CONTAINER_OF(sampler, struct sample_log, sampler);
	const struct file_header *header = log->file->header;
	uint32_t key[] = { process_of(log, sample), sample->tid };
	uint32_t id = intern_number(&log->thread_keys, STR_OF(key));
	if (id == log->threads.count)
		VECTOR_PUSH(&log->threads,
			    (struct sampled_thread){ key[0], key[1],
						     FETCH_ADD(&log->file->header->streams, 1) + 1,
						     .events = { 0 } });
	struct sampled_thread *thread = &log->threads.items[id];
	memcpy(thread->name, sample->thread, sizeof(thread->name));

	// Samples of the kernel's time overlap the others, and are moved along to fit.
	struct clock_sync first = header->calibration[0], now = lvr_ticks_sync(header->clock);
	double rate = (double)(now.ticks - first.ticks) / (double)(now.ns - first.ns);
	int64_t ago = now.ns - LESSER(sample->time, now.ns) + sample->weight_ns;
	uint64_t start = now.ticks - (uint64_t)(rate * (double)LESSER(ago, now.ns - first.ns));
	start = GREATER(start, thread->last_ticks);
	if (start - thread->last_ticks >= GAP_MAX_TICKS || thread->events.count >= CHUNK_FULL_BYTES)
		flush(log, thread);
	if (!thread->events.count)
		thread->start_ticks = thread->last_ticks = start;

	uint32_t functions[FRAMES_MAX];
	size_t count = functions_of(log, sample, functions);
	for (size_t i = count; i-- > 0;)
		put(thread, start, code_of(log, thread->process, functions[i]));
	for (size_t i = 0; i < count; i++)
		put(thread, start + (uint64_t)(rate * sample->weight_ns), 0);
}

static int64_t review(struct sampler *sampler, uint32_t step)
{
	struct sample_log *log = CONTAINER_OF(sampler, struct sample_log, sampler);
	int64_t now = lvr_monotonic_ns();
	(void)step;
	if (now - log->flushed_at >= FLUSH_NS) {
		log->flushed_at = now;
		for (size_t i = 0; i < log->threads.count; i++)
			flush(log, &log->threads.items[i]);
	}
	return REST_NS;
}

struct error *sample_log_start(struct sample_log *log, struct live_file *file,
			       struct strings *environment)
{
	struct error *err =
		sampler_init(&log->sampler, (struct scope_options){ .functions_only = true }, NULL);
	if (!err)
		err = sampler_prepare(&log->sampler, "sample", environment);
	if (err)
		return err;
	log->file = file;
	log->unknown = code_index_name(&log->sampler.code, TARGET_FUNCTION, "[unknown]", false);
	log->kernel = code_index_name(&log->sampler.code, TARGET_FUNCTION, "[kernel]", false);
	log->sampler.take = take;
	log->sampler.review = review;
	err = sampler_start(&log->sampler);
	log->running = !err;
	return err;
}

void sample_log_stop(struct sample_log *log)
{
	if (!log->running)
		return;
	sampler_stop(&log->sampler);
	log->running = false;
	for (size_t i = 0; i < log->threads.count; i++)
		flush(log, &log->threads.items[i]);
}

void sample_log_deinit(struct sample_log *log)
{
	if (log->sampler.shm)
		sampler_deinit(&log->sampler);
	for (size_t i = 0; i < log->threads.count; i++)
		free(log->threads.items[i].events.items);
	free(log->threads.items);
	free(log->processes.items);
	lvr_intern_deinit(&log->process_keys);
	lvr_intern_deinit(&log->thread_keys);
	lvr_intern_deinit(&log->site_keys);
}
