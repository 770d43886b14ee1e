#include "import/mpi/job.h"

#include "util/number.h"
#include "util/units.h"

#define RUNS_NAMED 16
#define FATES_NAMED 20

struct mpi_job *job_hold(struct mpi_job *job)
{
	job->users++;
	return job;
}

void job_release(struct mpi_job *job)
{
	if (!job || --job->users)
		return;
	for (size_t i = 0; i < job->members.count; i++)
		strings_deinit(&job->members.items[i].remarks);
	free(job->members.items);
	strings_deinit(&job->remarks);
	free(job->path);
	free(job);
}

void member_pack(const struct member *member, struct parcel *parcel)
{
	PARCEL_PUT(parcel, member->facts);
	parcel_put_strings(parcel, &member->remarks);
}

void member_unpack(struct member *member, struct parcel *parcel)
{
	PARCEL_GET(parcel, member->facts);
	strings_deinit(&member->remarks);
	parcel_get_strings(parcel, &member->remarks);
}

static void close_run(struct rank_list *list)
{
	if (list->runs++ >= RUNS_NAMED) {
		list->unnamed += list->last - list->first + 1;
		return;
	}
	format_append(&list->text, "%s%u", list->text ? ", " : "", list->first);
	if (list->last != list->first)
		format_append(&list->text, "-%u", list->last);
}

void rank_list_add(struct rank_list *list, uint32_t first, uint32_t last)
{
	bool continues = list->count && first == list->last + 1;
	if (list->count && !continues)
		close_run(list);
	list->first = continues ? list->first : first;
	list->last = last;
	list->count += last - first + 1;
}

char *rank_list_finish(struct rank_list *list)
{
	if (!list->count)
		return format("no rank");
	close_run(list);
	AUTO_FREE char *text = list->text;
	list->text = NULL;
	return list->unnamed ?
		       format("ranks %s and %llu more", text, (unsigned long long)list->unnamed) :
		       format("rank%s %s", plural(list->count), text);
}

uint32_t job_size(const struct mpi_job *job)
{
	uint32_t size = job->size;
	for (size_t i = 0; i < job->members.count; i++)
		size = GREATER(size, job->members.items[i].facts.size);
	return size;
}

static void report_missing(const struct mpi_job *job, struct result *result)
{
	struct rank_list missing = { 0 };
	uint32_t size = job_size(job), next = 0;
	for (size_t i = 0; i <= job->members.count; i++) {
		uint32_t rank = i < job->members.count ? job->members.items[i].rank : size;
		if (rank > next)
			rank_list_add(&missing, next, rank - 1);
		next = rank + 1;
	}
	AUTO_FREE char *ranks = rank_list_finish(&missing);
	if (missing.count)
		result_warn(result,
			    "%s: no trace of %s, of %u: never started under lever, or wrote to a "
			    "folder that the hosts do not share",
			    job->path, ranks, size);
}

/** Each distinct warning, with the ranks that it applies to. */
struct fates {
	struct intern texts;
	VECTOR(struct rank_list) lists;
};

static void add_fate(struct fates *fates, const struct member *member, const char *text)
{
	uint32_t id = intern_number(&fates->texts, str_from(text));
	if (id == fates->lists.count)
		VECTOR_PUSH(&fates->lists, (struct rank_list){ 0 });
	struct rank_list *list = &fates->lists.items[id];
	if (!list->count || list->last != member->rank)
		rank_list_add(list, member->rank, member->rank);
}

/** NULL if it ended well. To be freed. */
static char *describe_end(const struct member_facts *facts)
{
	const char *early = facts->initialised && !facts->finalised ? " before MPI_Finalize" : "";
	if (facts->exited && facts->exit.signal)
		return format("killed by signal %d (%s)%s", facts->exit.signal,
			      strsignal(facts->exit.signal), early);
	if (facts->exited && (facts->exit.status || *early))
		return format("exited with status %d%s", facts->exit.status, early);
	return facts->exited || facts->partial ?
		       NULL :
		       format("ended%s, together with its lever; what it had recorded is here",
			      early);
}

/** The run that most ranks took part in, if any has a majority. */
static uint64_t usual_run(const struct mpi_job *job)
{
	uint64_t run = 0, lead = 0;
	for (size_t i = 0; i < job->members.count; i++) {
		uint64_t its = job->members.items[i].facts.run;
		run = lead || !its ? run : its;
		lead += !its ? 0 : its == run ? 1 : (uint64_t)-1;
	}
	return run;
}

void job_report(const struct mpi_job *job, struct result *result)
{
	for (size_t i = 0; i < job->remarks.count; i++)
		result_warn(result, "%s: %s", job->path, job->remarks.items[i]);
	report_missing(job, result);

	struct fates fates = { 0 };
	uint64_t run = usual_run(job);
	for (size_t i = 0; i < job->members.count; i++) {
		const struct member *member = &job->members.items[i];
		const struct member_facts *facts = &member->facts;
		AUTO_FREE char *end = describe_end(facts);
		if (end)
			add_fate(&fates, member, end);
		if (facts->run && facts->run != run)
			add_fate(
				&fates, member,
				"from another run than the rest, so times and messages do not match; "
				"record again");
		if (facts->has_events && facts->clock.basis == BASIS_WALL)
			add_fate(&fates, member,
				 "the clock was not measured, so times agree only as well as the "
				 "hosts' wall clocks do");
		if (facts->clock.basis == BASIS_START)
			add_fate(
				&fates, member,
				"the clock's drift was not measured; its uncertainty allows for 100 ppm");
		for (size_t j = 0; j < member->remarks.count; j++)
			add_fate(&fates, member, member->remarks.items[j]);
	}
	for (uint32_t i = 0; i < fates.lists.count; i++) {
		AUTO_FREE char *ranks = rank_list_finish(&fates.lists.items[i]);
		if (i < FATES_NAMED)
			result_warn(result, "%s: %s: %s", job->path, ranks,
				    intern_get(&fates.texts, i).data);
	}
	if (fates.lists.count > FATES_NAMED)
		result_warn(result,
			    "%s: %zu more warnings; 'lever summary' of a rank's file has its own",
			    job->path, fates.lists.count - FATES_NAMED);
	lvr_intern_deinit(&fates.texts);
	free(fates.lists.items);
}
