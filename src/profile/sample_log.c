#include "profile/sample_log.h"

#include "format/ticks.h"
#include "runtime/shm/stack_fold.h"
#include "util/nomalloc/out.h"
#include "util/number.h"
#include "util/units.h"

#include <sys/resource.h>

#define REST_NS (50 * NS_PER_MS)
#define FLUSH_NS (250 * NS_PER_MS)
#define CHUNK_FULL_BYTES (48u << 10)
#define FRAMES_MAX 512
#define GAP_MAX_TICKS (1ull << 44) // An event's head holds no more.
#define TEXT_MAX (64u << 10)
// Less unsampled CPU time than either of these is within the luck of sampling.
#define MISSED_MIN_NS (30 * NS_PER_MS)
#define MISSED_SHARE_MIN 0.05
// Most programs have a few stacks that break off, or that perf cannot copy. A warning takes more:
#define BROKEN_OFF_MIN 50
#define BROKEN_OFF_SHARE 0.2
#define BEYOND_COPY_MIN 10
#define BEYOND_COPY_SHARE_MIN 0.01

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

static uint32_t process_of(struct sample_log *log, const struct sample *sample)
{
	AUTO_FREE char *key = format("%u %s", sample->pid, sample->program ? sample->program : "");
	uint32_t id = intern_number(&log->process_keys, str_from(key));
	if (id < log->processes.count)
		return log->processes.items[id];

	const char *slash = sample->program ? strrchr(sample->program, '/') : NULL;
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

/** Fill in `log->functions`. Returns the sample's flags, with those of any folding here. */
static uint32_t list_functions(struct sample_log *log, const struct sample *sample)
{
	uint32_t places[FRAMES_MAX];
	struct stack_fold fold = { .places = places, .capacity = FRAMES_MAX };
	for (size_t i = 0; i < sample->depth; i++)
		stack_fold_add(&fold, sample->places[i]);

	log->functions.count = 0;
	if (sample->flags & SAMPLE_IN_KERNEL)
		VECTOR_PUSH(&log->functions, log->kernel);
	for (size_t i = 0; i < fold.depth; i++) {
		if (!places[i] || places[i] == PLACE_GAP)
			VECTOR_PUSH(&log->functions, places[i] ? log->cut : log->unknown);
		for (struct place place = code_index_place(&log->sampler.code, places[i]);
		     place.function; place = code_index_place(&log->sampler.code, place.outer))
			VECTOR_PUSH(&log->functions, place.function);
	}
	if (sample->flags & SAMPLE_CUT)
		VECTOR_PUSH(&log->functions, log->cut);
	return sample->flags | fold.flags;
}

/** Returns the flags from list_functions(). */
static uint32_t store(struct sample_log *log, const struct sample *sample)
{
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
	log->sampled_ns += sample->weight_ns;
	log->callerless_ns += sample->depth ? 0 : sample->weight_ns;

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

	uint32_t flags = list_functions(log, sample);
	for (size_t i = log->functions.count; i-- > 0;)
		put(thread, start, code_of(log, thread->process, log->functions.items[i]));
	for (size_t i = 0; i < log->functions.count; i++)
		put(thread, start + (uint64_t)(rate * sample->weight_ns), 0);
	return flags;
}

static void take_from_outside(void *context, const struct sample *sample)
{
	struct sample_log *log = context;
	sampler_count(&log->sampler, store(log, sample));
}

static void take_from_agent(struct sampler *sampler, const struct shm_sample *given)
{
	const struct code_module *program = code_index_module(&sampler->code, given->program);
	store(CONTAINER_OF(sampler, struct sample_log, sampler),
	      &(struct sample){ given->time, CPU_UNKNOWN, given->pid, given->tid, given->weight_ns,
				given->flags, given->thread, program ? program->path : NULL,
				given->frames, given->depth });
}

static int64_t review(struct sampler *sampler, uint32_t step)
{
	struct sample_log *log = CONTAINER_OF(sampler, struct sample_log, sampler);
	int64_t now = lvr_monotonic_ns();
	(void)step;
	struct outside_sampler *outside = LOAD(&log->outside);
	if (outside)
		FETCH_ADD(&sampler->shm->tallies[SHM_LOST_SAMPLES], outside_poll(outside));
	if (now - log->flushed_at >= FLUSH_NS) {
		log->flushed_at = now;
		for (size_t i = 0; i < log->threads.count; i++)
			flush(log, &log->threads.items[i]);
	}
	return REST_NS;
}

/** Of the children that have been waited for, and of theirs in turn. */
static int64_t children_cpu_ns(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

struct error *sample_log_start(struct sample_log *log, struct live_file *file,
			       struct strings *environment)
{
	struct sampler *sampler = &log->sampler;
	struct error *err =
		sampler_init(sampler, (struct scope_options){ .functions_only = true }, NULL);
	if (err)
		return err;
	log->file = file;
	log->unknown = code_index_name(&sampler->code, TARGET_FUNCTION, "[unknown]", false);
	log->kernel = code_index_name(&sampler->code, TARGET_FUNCTION, "[kernel]", false);
	log->cut = code_index_name(&sampler->code, TARGET_FUNCTION, "[cut]", false);
	log->earlier_cpu_ns = children_cpu_ns();
	sampler->take = take_from_agent;
	sampler->review = review;
	err = sampler_start(sampler);
	if (err)
		return err;
	log->running = true;

	struct outside_options options = { &sampler->code, sampler->shm->period_ns,
					   sampler->doorbell, take_from_outside, log };
	struct outside_sampler *outside = NULL;
	if (sampler->perf_error || outside_create(options, &outside) != 0)
		return sampler_prepare(sampler, "sample", environment);
	STORE(&log->outside, outside);
	return NULL;
}

bool sample_log_lacks_agent(const struct sample_log *log)
{
	return log->sampler.shm && !log->outside && !log->sampler.shm->tallies[SHM_PROCESSES];
}

static void report_missed_time(const struct sample_log *log, struct result *result)
{
	int64_t used = children_cpu_ns() - log->earlier_cpu_ns, missed = used - log->sampled_ns;
	if (missed < MISSED_MIN_NS || (double)missed < MISSED_SHARE_MIN * (double)used)
		return;
	const char *unseen =
		!log->outside ?
			"from within a program, lever misses short processes, static and "
			"set-user-ID ones, and those whose environment or user has been changed" :
		outside_sees_kernel(log->outside) ?
			"perf misses set-user-ID programs, and the last moments of each thread" :
			"perf misses set-user-ID programs, the last moments of each thread, and, "
			"unless kernel.perf_event_paranoid is 1 or less, short ones' time in the kernel";
	result_warn(result, "%s of the command's %s of CPU time (%s) is in no sample: %s",
		    show_ns(missed).text, show_ns(used).text,
		    show_share((double)missed / (double)used).text, unseen);
}

static void report_stacks(const struct sample_log *log, struct result *result)
{
	const struct sampler *sampler = &log->sampler;
	if (sampler->broken_off >= BROKEN_OFF_MIN &&
	    (double)sampler->broken_off >= BROKEN_OFF_SHARE * (double)sampler->samples)
		result_warn(result,
			    "%s of %s stacks are cut where a caller could not be found, as in a "
			    "coroutine or in code with no unwind tables",
			    show_count((int64_t)sampler->broken_off).text,
			    show_count((int64_t)sampler->samples).text);
	if (sampler->folded)
		result_warn(
			result,
			"%s of %s stacks recursed too deeply to keep whole; the repeated calls are "
			"left out, at [cut], and every caller is kept",
			show_count((int64_t)sampler->folded).text,
			show_count((int64_t)sampler->samples).text);
	if (log->outside && !outside_sees_kernel(log->outside) &&
	    log->callerless_ns >= MISSED_MIN_NS &&
	    (double)log->callerless_ns >= MISSED_SHARE_MIN * (double)log->sampled_ns)
		result_warn(
			result,
			"%s in the kernel shows as [kernel] with no caller; to see the callers, set "
			"kernel.perf_event_paranoid to 1, or use " SAMPLER_VARIABLE "=timer",
			show_ns(log->callerless_ns).text);
	if (sampler->read_late >= BEYOND_COPY_MIN &&
	    (double)sampler->read_late >= BEYOND_COPY_SHARE_MIN * (double)sampler->samples)
		result_warn(
			result,
			"%s of %s stacks were larger than perf copies; their outer callers were read "
			"a moment later, and cut where they kept changing. " SAMPLER_VARIABLE
			"=timer reads all of a stack at once",
			show_count((int64_t)sampler->read_late).text,
			show_count((int64_t)sampler->samples).text);
}

void sample_log_stop(struct sample_log *log)
{
	if (!log->running)
		return;
	if (log->outside)
		outside_stop(log->outside);
	sampler_stop(&log->sampler);
	log->running = false;
	for (size_t i = 0; i < log->threads.count; i++)
		flush(log, &log->threads.items[i]);

	CLEANUP(result_deinit) struct result result = { 0 };
	report_missed_time(log, &result);
	sampler_report(&log->sampler, &result);
	report_stacks(log, &result);
	for (size_t i = 0; i < result.warnings.count; i++) {
		struct str text = str_from(result.warnings.items[i]);
		struct site_block note = { .name_size = (uint32_t)text.size };
		append(log, BLOCK_NOTE, STR_OF(note), text, STR(""));
	}
}

void sample_log_deinit(struct sample_log *log)
{
	if (log->outside)
		outside_destroy(log->outside);
	if (log->sampler.shm)
		sampler_deinit(&log->sampler);
	for (size_t i = 0; i < log->threads.count; i++)
		free(log->threads.items[i].events.items);
	free(log->threads.items);
	free(log->processes.items);
	free(log->functions.items);
	lvr_intern_deinit(&log->process_keys);
	lvr_intern_deinit(&log->thread_keys);
	lvr_intern_deinit(&log->site_keys);
}
