#include "import/mpi/read.h"

#include "cluster/launcher.h"
#include "format/reader.h"
#include "import/chrome_read.h"
#include "import/mpi/folder.h"
#include "import/open.h"
#include "util/progress.h"
#include "util/units.h"

#include <sys/resource.h>
#include <sys/stat.h>

// A rank's n-th process has n times this, plus the rank, as its pid. No real pid is that high.
#define PID_STEP 10000000LL

struct found {
	bool known, empty;
	uint64_t bytes;
	struct rank_identity identity;
	int64_t realtime_ns, boot_ns;
};

static int64_t boot_time(const struct file_header *header)
{
	int64_t ns = (int64_t)((uint64_t)header->realtime_ns - (uint64_t)header->calibration[0].ns);
	return LESSER(GREATER(ns, -TIME_MAX), TIME_MAX);
}

static struct found look_at(const char *folder, uint32_t rank)
{
	AUTO_FREE char *path = rank_file_path(folder, rank);
	struct rank_head head;
	struct stat status = { 0 };
	bool exists = stat(path, &status) == 0;
	if (!rank_head_read(path, &head))
		return (struct found){ .empty = exists && !status.st_size,
				       .bytes = (uint64_t)status.st_size };
	return (struct found){ .known = true,
			       .bytes = (uint64_t)status.st_size,
			       .identity = head.identity,
			       .realtime_ns = head.header.realtime_ns,
			       .boot_ns = boot_time(&head.header) };
}

/** The folder may hold files of two jobs. The hosts' clocks may differ, so go by `generation`. */
static const struct found *find_newest(const struct found *files, size_t count)
{
	const struct found *newest = NULL;
	for (const struct found *file = files; file < files + count; file++) {
		if (file->known &&
		    (!newest || file->identity.generation > newest->identity.generation ||
		     (file->identity.generation == newest->identity.generation &&
		      file->realtime_ns > newest->realtime_ns)))
			newest = file;
	}
	return newest;
}

static void choose_members(struct mpi_job *job, const struct rank_numbers *ranks,
			   const struct found *files, const struct rank_identity *newest)
{
	struct rank_list strangers = { 0 };
	bool referred = false;
	for (size_t i = 0; i < ranks->count; i++) {
		const struct found *file = &files[i];
		uint32_t rank = ranks->items[i];
		if (file->empty) // As a host that crashed may leave it. The rank is then missing.
			continue;
		if (file->known &&
		    (file->identity.launch != newest->launch ||
		     file->identity.size != newest->size || file->identity.rank != rank)) {
			rank_list_add(&strangers, rank, rank);
			continue;
		}
		VECTOR_PUSH(&job->members, (struct member){ .rank = rank, .bytes = file->bytes });
		job->size = GREATER(newest->size, rank + 1);
		if (file->known && !referred) {
			referred = true;
			job->reference_clock = file->identity.clock;
			job->reference_boot_ns = file->boot_ns;
		}
	}
	AUTO_FREE char *names = rank_list_finish(&strangers);
	if (strangers.count)
		strings_add(&job->remarks,
			    "left out the file%s named for %s, from another job or rank",
			    plural(strangers.count), names);
	if (ranks->others)
		strings_add(&job->remarks, "skipped %zu file%s that no rank wrote", ranks->others,
			    plural(ranks->others));
}

struct mpi_job *job_find(const char *folder)
{
	struct rank_numbers ranks = rank_files_list(folder);
	AUTO_FREE struct found *files = allocate(ranks.count, sizeof(*files));
	for (size_t i = 0; i < ranks.count; i++)
		files[i] = look_at(folder, ranks.items[i]);
	const struct found *newest = find_newest(files, ranks.count);
	struct mpi_job *job = NULL;
	if (newest) {
		job = job_hold(allocate(1, sizeof(*job)));
		job->path = format("%s", folder);
		choose_members(job, &ranks, files, &newest->identity);
	}
	free(ranks.items);
	if (!job || job->members.count)
		return job;
	job_release(job);
	return NULL;
}

static void learn(const struct mpi_job *job, struct member *member, const struct trace *file)
{
	const struct reader *reader = file->reader;
	struct member_facts *facts = &member->facts;
	struct rank_identity identity = { .host = "?" };
	struct rank_reading start = { 0 }, end = { 0 };
	memset(facts, 0, sizeof(*facts));
	lvr_reader_attachment(reader, ATTACHMENT_MPI, RANK_IDENTITY, false, &identity,
			      sizeof(identity));
	memcpy(facts->host, identity.host, sizeof(facts->host) - 1);
	facts->initialised = lvr_reader_attachment(reader, ATTACHMENT_MPI, RANK_START, false,
						   &start, sizeof(start));
	facts->finalised =
		lvr_reader_attachment(reader, ATTACHMENT_MPI, RANK_END, true, &end, sizeof(end));
	facts->exited = lvr_reader_attachment(reader, ATTACHMENT_MPI, RANK_EXIT, true, &facts->exit,
					      sizeof(facts->exit));
	facts->partial = file->incomplete;
	facts->has_events = file->events;
	facts->run = start.run;
	// The agent has noted it if all ranks are in this one file.
	bool crowded = identity.size == 1 && start.size > 1;
	facts->size = start.size <= RANKS_MAX && !crowded ? start.size : 0;

	if (!rank_clock_fit(&facts->clock, facts->initialised ? &start : NULL,
			    facts->finalised ? &end : NULL, file->source->end)) {
		bool same = identity.clock && identity.clock == job->reference_clock;
		int64_t offset = same ? 0 : boot_time(&reader->header) - job->reference_boot_ns;
		facts->clock = (struct rank_clock){
			.basis = same ? BASIS_SAME : BASIS_WALL,
			.offset_ns = LESSER(GREATER(offset, -TIME_MAX / 4), TIME_MAX / 4),
		};
	}
	facts->start = rank_clock_convert(&facts->clock, file->source->start);
	facts->end = rank_clock_convert(&facts->clock, file->source->end);

	char text[LOSS_TEXT_MAX];
	strings_deinit(&member->remarks);
	if (facts->initialised && start.rank != member->rank && !crowded)
		strings_add(&member->remarks,
			    "MPI gave it another rank than the launcher did; start the program "
			    "with the launcher of its own MPI");
	for (size_t i = 0; i < file->warnings.count; i++)
		strings_add(&member->remarks, "%s", file->warnings.items[i]);
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (lvr_loss_describe(file->losses, kind, text))
			strings_add(&member->remarks, "%s", text);
	}
}

/** Hosts hand out the same pids and tids, so these are named and numbered by rank. */
static void label(struct catalog *catalog, const struct member *member, uint32_t first_process,
		  uint32_t first_track)
{
	for (uint32_t i = first_process; i < catalog_process_count(catalog); i++) {
		struct process *process = catalog_process(catalog, i);
		process->name = catalog_add_formatted(
			catalog,
			format("rank %u on %s: %s, pid %lld", member->rank, member->facts.host,
			       catalog_string(catalog, process->name).data,
			       (long long)process->pid));
		process->pid = (i - first_process + 1) * PID_STEP + member->rank;
	}
	for (uint32_t i = first_track; i < catalog_track_count(catalog); i++) {
		struct track *track = catalog_track(catalog, i);
		track->name = catalog_add_formatted(
			catalog, format("rank %u%s%s", member->rank, track->name ? ": " : "",
					catalog_string(catalog, track->name).data));
	}
	must(!catalog->exhausted);
}

static struct error *add_member(struct job_trace *whole, size_t number, struct catalog *catalog)
{
	struct member *member = &whole->job->members.items[number];
	AUTO_FREE char *path = rank_file_path(whole->job->path, member->rank);
	uint32_t first_process = catalog_process_count(catalog);
	uint32_t first_track = catalog_track_count(catalog);
	struct trace *file = NULL;
	struct load_options options = { .segment = CHROME_SEGMENT,
					.threads = 1,
					.memory = 1 << 30 };
	struct error *err = file_adopt(file_open(path, &options), catalog, &file);
	if (err || !file->reader) {
		AUTO_FREE char *cause =
			err ? format("%s", err->message) : format("%s: not a .lever file", path);
		error_destroy(err);
		trace_destroy(file);
		return error_failed("%s; without this file, the other ranks can be read", cause);
	}
	learn(whole->job, member, file);
	label(catalog, member, first_process, first_track);
	job_trace_add(whole, number, file);
	return NULL;
}

static struct error *hand_over(struct job_trace *whole, struct error *err, struct trace **ret)
{
	*ret = err ? NULL : &whole->trace;
	if (err)
		trace_destroy(&whole->trace);
	return err;
}

struct error *job_open_member(struct mpi_job *job, size_t member, struct catalog *catalog,
			      struct trace **ret)
{
	AUTO_FREE char *path = rank_file_path(job->path, job->members.items[member].rank);
	struct job_trace *whole = job_trace_create(job, path, catalog);
	return hand_over(whole, add_member(whole, member, catalog), ret);
}

struct error *job_open(struct mpi_job *job, struct catalog *catalog, bool ordered,
		       struct trace **ret)
{
	// Each file stays open.
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	struct job_trace *whole = job_trace_create(job, job->path, catalog);
	struct error *err = NULL;
	progress_step("reading", job->path, job->members.count);
	for (size_t i = 0; i < job->members.count && !err; i++) {
		progress_advance(i);
		err = add_member(whole, i, catalog);
	}
	for (size_t i = 0; i < whole->parts.count; i++)
		whole->parts.items[i].source.start = whole->source.start;
	whole->trace.incomplete |= job->members.count < job_size(job);
	if (!err && ordered)
		err = job_trace_order(whole);
	return hand_over(whole, err, ret);
}
