#include "profile/recording.h"

#include "format/ticks.h"
#include "record/child.h"
#include "runtime/shm/stack_fold.h"
#include "util/number.h"
#include "util/units.h"

#include <errno.h>
#include <sys/resource.h>

#define REST_NS (50 * NS_PER_MS)
#define FLUSH_NS (250 * NS_PER_MS)
#define FRAMES_MAX 512
#define SAMPLES_A_SECOND_MAX 49999 // Of all cores together, by default: one thread unwinds them.
// Less unsampled CPU time than either of these is within the luck of sampling.
#define MISSED_MIN_NS (30 * NS_PER_MS)
#define MISSED_SHARE_MIN 0.05
// Most programs have a few stacks that break off, or that perf cannot copy. A warning takes more:
#define BROKEN_OFF_MIN 50
#define BROKEN_OFF_SHARE 0.2
#define BEYOND_COPY_MIN 10
#define BEYOND_COPY_SHARE_MIN 0.01

/** Returns its flags, with those of any folding here. */
static uint32_t store(struct profile_recording *self, struct sample sample)
{
	uint32_t places[FRAMES_MAX];
	struct stack_fold fold = { .places = places, .capacity = FRAMES_MAX };
	for (size_t i = 0; i < sample.depth; i++)
		stack_fold_add(&fold, sample.places[i]);
	sample.places = places;
	sample.depth = fold.depth;

	self->sampled_ns += sample.weight_ns;
	self->callerless_ns += sample.depth ? 0 : sample.weight_ns;
	activity_log_sample(&self->log, &sample);
	return sample.flags | fold.flags;
}

static void take_from_log(void *context, const struct sample *sample)
{
	struct profile_recording *self = context;
	sampler_count(&self->sampler, store(self, *sample));
}

static void take_from_outside(void *context, const struct sample *sample)
{
	struct profile_recording *self = context;
	if (self->waits)
		waits_advance(self->waits, sample->time);
	take_from_log(self, sample);
}

static void take_task(void *context, const struct task_event *event)
{
	waits_take_task(((struct profile_recording *)context)->waits, event);
}

static void take_switch(void *context, const struct task_switch *change)
{
	waits_take_switch(((struct profile_recording *)context)->waits, change);
}

static void take_note(void *context, const struct waits_note *note)
{
	const uint64_t *values = note->values;
	allocation_log_take(
		&((struct profile_recording *)context)->allocations,
		(struct allocation_source){ note->time, note->process, note->track, note->stack },
		(struct allocation_note){ values[0], values[1], values[2], values[3] });
}

static void take_process_end(void *context, uint64_t process, int64_t time, bool is_exec)
{
	allocation_log_end_process(&((struct profile_recording *)context)->allocations, process,
				   time, is_exec);
}

static void take_from_agent(struct sampler *sampler, const struct shm_sample *given)
{
	const struct code_module *program = code_index_module(&sampler->code, given->program);
	store(CONTAINER_OF(sampler, struct profile_recording, sampler),
	      (struct sample){ given->time, CPU_UNKNOWN, given->pid, given->tid, given->weight_ns,
			       given->flags, given->thread, program ? program->path : NULL,
			       given->frames, given->depth });
}

/** Of lever's own threads. */
static int64_t own_cpu_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void update_facts(struct profile_recording *self, int64_t end)
{
	struct run_facts *facts = &self->log.writer.facts;
	facts->end = end;
	facts->tool_ns = own_cpu_ns() - self->earlier_own_ns;
	facts->unevenness = (int64_t)(1000 * speed_probe_unevenness(&self->probe));
}

static int64_t review(struct sampler *sampler, uint32_t step)
{
	struct profile_recording *self = CONTAINER_OF(sampler, struct profile_recording, sampler);
	int64_t now = lvr_monotonic_ns();
	(void)step;
	if (!LOAD(&self->is_ready))
		return REST_NS;
	int64_t until = self->waits ? waits_poll(self->waits) : INT64_MAX;
	if (self->outside)
		FETCH_ADD(&sampler->shm->tallies[SHM_LOST_SAMPLES],
			  outside_poll(self->outside, &until));
	if (self->options.kernel)
		kernel_recorder_poll(self->options.kernel, &until);
	if (self->waits)
		waits_advance(self->waits, until);
	speed_probe_poll(&self->probe);
	if (now - self->flushed_at >= FLUSH_NS) {
		self->flushed_at = now;
		update_facts(self, now);
		allocation_log_flush(&self->allocations);
		activity_writer_flush(&self->log.writer);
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

static int64_t recorded_kinds(const struct profile_options *options)
{
	unsigned waits = ACTIVITY_BIT(ACTIVITY_THREAD_START) | ACTIVITY_BIT(ACTIVITY_THREAD_END) |
			 ACTIVITY_BIT(ACTIVITY_WAIT) | ACTIVITY_BIT(ACTIVITY_SYNC) |
			 ACTIVITY_BIT(ACTIVITY_LOCK_SUM);
	// Without the agent, locks go unseen; and without the kernel engine too, every other call.
	if (options->pid_count)
		waits &= ~(ACTIVITY_BIT(ACTIVITY_LOCK_SUM) |
			   (options->kernel ? 0 : ACTIVITY_BIT(ACTIVITY_SYNC)));
	return (options->samples ? ACTIVITY_BIT(ACTIVITY_SAMPLE) : 0) |
	       (options->waits ? waits : 0) |
	       (options->allocations ? ACTIVITY_BIT(ACTIVITY_ALLOCATION) : 0);
}

static struct error *preload_agents(const struct profile_recording *self,
				    struct strings *environment)
{
	struct error *err =
		self->options.allocations ? environment_preload(environment, "allocations") : NULL;
	return err ? err : sampler_prepare(&self->sampler, "waits", environment);
}

static struct error *start_kernel(struct profile_recording *self, struct strings *environment)
{
	const struct profile_options *options = &self->options;
	struct sampler *sampler = &self->sampler;
	struct waits_options waits = {
		.log = &self->log,
		.records_waits = true,
		.sees_switches = true,
		.is_beside_kernel = true,
		.take_note = options->allocations ? take_note : NULL,
		.take_process_end = take_process_end,
		.context = self,
	};
	sampler->shm->is_sampled_outside = true;
	struct error *err = options->pid_count ? NULL : waits_create(waits, &self->waits);
	if (self->waits)
		err = preload_agents(self, environment);
	struct kernel_options kernel = { &self->log,	    self->waits,   sampler->shm->period_ns,
					 sampler->doorbell, options->pids, options->pid_count };
	return err ? err : kernel_recorder_start(options->kernel, kernel);
}

static struct error *attach_outside(struct profile_recording *self)
{
	struct error *err = NULL;
	if (!self->outside)
		return error_failed("--pid needs perf, which %s; run lever with sudo",
				    self->sampler.perf_error == ECANCELED ?
					    SAMPLER_VARIABLE " turns off" :
					    "is denied here (see kernel.perf_event_paranoid)");
	for (size_t i = 0; !err && i < self->options.pid_count; i++)
		err = outside_attach(self->outside, self->options.pids[i]);
	return err;
}

/** Use perf if it is allowed, and an agent for what perf cannot do. */
static struct error *start_engine(struct profile_recording *self, struct strings *environment)
{
	const struct profile_options *options = &self->options;
	struct sampler *sampler = &self->sampler;
	bool has_log = options->waits || options->allocations;
	struct outside_options perf = {
		.code = &sampler->code,
		.period_ns = options->samples ? sampler->shm->period_ns : 0,
		.doorbell = sampler->doorbell,
		.take = take_from_outside,
		.context = self,
		.take_task = has_log ? take_task : NULL,
		.take_switch = has_log ? take_switch : NULL,
	};
	sampler->shm->is_sampled_outside =
		!sampler->perf_error && outside_create(perf, &self->outside) == 0;
	if (!has_log)
		return self->outside ? NULL : sampler_prepare(sampler, "sample", environment);

	struct waits_options waits = {
		.log = &self->log,
		.records_waits = options->waits,
		.sees_switches = self->outside,
		.take_sample = options->samples && !self->outside ? take_from_log : NULL,
		.take_note = options->allocations ? take_note : NULL,
		.take_process_end = take_process_end,
		.context = self,
	};
	struct error *err = waits_create(waits, &self->waits);
	if (err)
		return err;
	return options->pid_count ? attach_outside(self) : preload_agents(self, environment);
}

struct error *profile_recording_start(struct profile_recording *self,
				      struct profile_options options, struct live_file *file,
				      struct strings *environment)
{
	struct sampler *sampler = &self->sampler;
	struct error *err =
		sampler_init(sampler, (struct scope_options){ .describes_all = true }, NULL);
	if (err)
		return err;
	self->options = options;
	uint32_t least_period_ns = machine_cores() * (uint32_t)(NS_PER_S / SAMPLES_A_SECOND_MAX);
	sampler->shm->period_ns = options.period_ns ?
					  options.period_ns :
					  GREATER(sampler->shm->period_ns, least_period_ns);
	activity_log_init(&self->log, file, &sampler->code);
	self->allocations.writer = &self->log.writer;
	self->log.writer.facts = (struct run_facts){ .recorded = recorded_kinds(&options),
						     .start = lvr_monotonic_ns(),
						     .cores = machine_cores() };
	self->earlier_cpu_ns = children_cpu_ns();
	self->earlier_own_ns = own_cpu_ns();
	sampler->take = take_from_agent;
	sampler->review = review;
	err = sampler_start(sampler);
	if (err)
		return err;
	self->running = true;
	err = options.kernel ? start_kernel(self, environment) : start_engine(self, environment);
	self->options.kernel = err ? NULL : options.kernel;
	STORE(&self->is_ready, !err);
	return err;
}

bool profile_recording_lacks_agent(const struct profile_recording *self)
{
	return self->sampler.shm && !self->outside && !self->options.kernel &&
	       !self->sampler.shm->tallies[SHM_PROCESSES];
}

static void report_missed_time(const struct profile_recording *self, struct result *result)
{
	int64_t used = self->log.writer.facts.cpu_ns, missed = used - self->sampled_ns;
	if (missed < MISSED_MIN_NS || (double)missed < MISSED_SHARE_MIN * (double)used)
		return;
	const char *unseen =
		!self->outside ?
			"from within a program, lever misses short processes, static and "
			"set-user-ID ones, and those whose environment or user has been changed" :
		outside_sees_kernel(self->outside) ?
			"perf misses set-user-ID programs, and the last moments of each thread" :
			"perf misses set-user-ID programs, the last moments of each thread, and, "
			"unless kernel.perf_event_paranoid is 1 or less, short ones' time in the kernel";
	result_warn(result, "%s of the command's %s of CPU time (%s) is in no sample: %s",
		    show_ns(missed).text, show_ns(used).text,
		    show_share((double)missed / (double)used).text, unseen);
}

static void report_stacks(const struct profile_recording *self, struct result *result)
{
	const struct sampler *sampler = &self->sampler;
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
	if (self->outside && !outside_sees_kernel(self->outside) &&
	    self->callerless_ns >= MISSED_MIN_NS &&
	    (double)self->callerless_ns >= MISSED_SHARE_MIN * (double)self->sampled_ns)
		result_warn(
			result,
			"%s in the kernel shows as [kernel] with no caller; to see the callers, set "
			"kernel.perf_event_paranoid to 1, or use " SAMPLER_VARIABLE "=timer",
			show_ns(self->callerless_ns).text);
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

void profile_recording_stop(struct profile_recording *self)
{
	if (!self->running)
		return;
	int64_t end = lvr_monotonic_ns();
	if (self->outside)
		outside_stop(self->outside);
	if (self->options.kernel)
		kernel_recorder_stop(self->options.kernel);
	sampler_stop(&self->sampler);
	self->running = false;
	struct activity_writer *writer = &self->log.writer;
	update_facts(self, end);
	writer->facts.cpu_ns = children_cpu_ns() - self->earlier_cpu_ns;
	CLEANUP(result_deinit) struct result result = { 0 };
	if (self->options.kernel)
		kernel_recorder_finish(self->options.kernel, &result);
	else if (self->options.samples)
		report_missed_time(self, &result);
	if (self->waits)
		waits_finish(self->waits, end);
	if (self->outside && self->options.pid_count)
		result_warn(
			&result,
			"without the kernel engine, the waits of a process that was already running have no kind, stack or waker; run lever with sudo, or let it start the program");
	allocation_log_flush(&self->allocations);
	activity_writer_flush(writer);

	if (self->waits)
		waits_report(self->waits, &result);
	sampler_report(&self->sampler, &result);
	report_stacks(self, &result);
	if (self->options.allocations)
		allocation_log_report(&self->allocations, &result);
	for (size_t i = 0; i < result.warnings.count; i++)
		activity_writer_note(writer, result.warnings.items[i]);
}

void profile_recording_deinit(struct profile_recording *self)
{
	if (self->outside)
		outside_destroy(self->outside);
	if (self->waits)
		waits_destroy(self->waits);
	if (self->sampler.shm)
		sampler_deinit(&self->sampler);
	allocation_log_deinit(&self->allocations);
	activity_log_deinit(&self->log);
}
