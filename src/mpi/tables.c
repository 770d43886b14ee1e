#include "mpi/culprits.h"
#include "trace/finding.h"
#include "trace/trace.h"
#include "util/nomalloc/out.h"
#include "util/number.h"
#include "util/units.h"

#include <math.h>

// People are shown no cause, wait or imbalance below this share of the largest in its table.
#define TRIFLE 0.005
#define HEADLINE_NAME_MAX 120
// The headline blames no one for less than this share of the time.
#define WAITING_NOTABLE 0.01
// A cause or an imbalance is a finding if it costs this share of the time.
#define FINDING_SHARE 0.05
#define CAUSE_FINDINGS_MAX 2
#define CAUSE_ROWS_TRIED 64
// Of all ranks: so many that are late together still stand out, if they cause nearly all the
// waiting.
#define CULPRITS_SHARE_MAX 0.8
#define NEARLY_ALL 0.9

static const struct column cause_columns[] = {
	{ "rank", "rank", UNIT_PLAIN, 0, 0 },
	{ "host", "host", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_SPARE, 0 },
	{ "name", "was late from", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "share", "of all waiting", UNIT_SHARE, 0, 0 },
	{ "caused_ns", "caused", UNIT_NS, 0, 0 },
	{ "direct_ns", "directly", UNIT_NS, COLUMN_SPARE, 0 },
};

static const struct column wait_columns[] = {
	{ "name", "waited in", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "kind", "for", UNIT_PLAIN, 0, 0 },
	{ "share", "of all waiting", UNIT_SHARE, 0, 0 },
	{ "count", "times", UNIT_COUNT, COLUMN_SPARE, 0 },
	{ "wait_ns", "total", UNIT_NS, 0, 0 },
	{ "max_ns", "max", UNIT_NS, COLUMN_SPARE, 0 },
};

static const struct column imbalance_columns[] = {
	{ "name", "self time by rank", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "ranks", "ranks", UNIT_COUNT, COLUMN_SPARE, 0 },
	{ "min_ns", "min", UNIT_NS, COLUMN_SPARE, 0 },
	{ "mean_ns", "mean", UNIT_NS, 0, 0 },
	{ "max_ns", "max", UNIT_NS, 0, 0 },
	{ "max_rank", "on rank", UNIT_PLAIN, 0, 0 },
	{ "excess_ns", "over mean", UNIT_NS_CHANGE, 0, 0 },
	{ "imbalance", "imbalance", UNIT_CHANGE, 0, 0 },
};

static const struct column rank_columns[] = {
	{ "rank", "rank", UNIT_PLAIN, 0, 0 },
	{ "host", "host", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "work_ns", "work", UNIT_NS, 0, 0 },
	{ "mpi_ns", "in MPI", UNIT_NS, 0, 0 },
	{ "late_sender_ns", "late sender", UNIT_NS, COLUMN_QUIET, 0 },
	{ "late_receiver_ns", "late receiver", UNIT_NS, COLUMN_QUIET, 0 },
	{ "collective_ns", "at collectives", UNIT_NS, COLUMN_QUIET, 0 },
	{ "lock_ns", "for locks", UNIT_NS, COLUMN_QUIET, 0 },
	{ "unfinished_ns", "unfinished", UNIT_NS, COLUMN_QUIET, 0 },
	{ "caused_ns", "caused", UNIT_NS, 0, 0 },
	{ "calls", NULL, UNIT_COUNT, 0, 0 },
	{ "messages", "messages", UNIT_COUNT, COLUMN_QUIET | COLUMN_SPARE, 0 },
	{ "bytes", "sent", UNIT_BYTES, COLUMN_QUIET | COLUMN_SPARE, 0 },
};

static const struct column clock_columns[] = {
	{ "rank", "rank", UNIT_PLAIN, 0, 0 },
	{ "host", "host", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "offset_ns", "clock ahead by", UNIT_NS_CHANGE, 0, 0 },
	{ "drift_ppm", "drift, ppm", UNIT_COUNT, 0, 0 },
	{ "uncertainty_ns", "uncertainty", UNIT_NS, 0, 0 },
	{ "basis", "from", UNIT_PLAIN, 0, 0 },
};

/** What is needed to add one job's rows to the tables, which all jobs share. */
struct sheet {
	const struct ranks *ranks;
	const struct name_filter *names;
	size_t top;
	struct result *result;
	bool several; // There are other jobs, so people need to see which one a row is of.
	struct cause *causes;
	size_t cause_count;
	int64_t *caused; // The waiting that each member caused, in ns.
	double waited; // By all members together.
	double all_ranks_ns, longest_rank_ns; // Over all jobs.
};

/** Something that may get a row. */
struct entry {
	int64_t weight;
	size_t index;
};

struct entries {
	VECTOR(struct entry);
};

static int by_weight(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

static int by_index(const void *left, const void *right)
{
	return COMPARE(((const struct entry *)left)->index, ((const struct entry *)right)->index);
}

/**
 * Keep the `top` heaviest entries. Ranks are then put back in their own order. For other things, a
 * limit also drops those that weigh less than TRIFLE of the first.
 */
static void choose(struct entries *entries, struct table *table, size_t top, bool are_ranks)
{
	VECTOR_SORT(entries, by_weight);
	size_t kept = top ? LESSER(top, entries->count) : entries->count;
	while (top && !are_ranks && kept > 1 &&
	       (double)entries->items[kept - 1].weight < TRIFLE * (double)entries->items[0].weight)
		kept--;
	entries->count = table_limit(table, entries->count, kept);
	if (are_ranks)
		VECTOR_SORT(entries, by_index);
}

static struct table *table_for(const struct sheet *sheet, const char *name,
			       const struct column *columns, size_t count, bool with_source)
{
	struct table *table = result_table(sheet->result, name);
	if (table)
		return table;
	table = result_add_table_of(sheet->result, name, columns, count);
	struct column job = { "job", sheet->several ? "job" : NULL, UNIT_PLAIN, COLUMN_ELASTIC,
			      -1 };
	if (with_source)
		table_add_source_columns(table);
	table_add_columns(table, &job, 1);
	return table;
}

static struct str place_name(const struct sheet *sheet, uint32_t place)
{
	return catalog_site_name(&sheet->ranks->places, place);
}

static bool is_wanted(const struct sheet *sheet, uint32_t place)
{
	struct str name = place_name(sheet, place);
	return name_filter_keeps(sheet->names, name.data, name.size);
}

static void put_member(struct table *table, const struct sheet *sheet, size_t number)
{
	const struct member *member = &sheet->ranks->job->members.items[number];
	table_put_integer(table, member->rank);
	table_put_text(table, str_from(member->facts.host));
}

static void end_row(struct table *table, const struct sheet *sheet, uint32_t place)
{
	const struct catalog *places = &sheet->ranks->places;
	if (place)
		table_put_source(table, places, place, catalog_site(places, place)->file != 0);
	table_put_text(table, str_from(sheet->ranks->job->path));
}

/** Whether an earlier finding has named this cause's rank along with another. */
static bool is_named(const struct table *table, const char *place, int64_t ns)
{
	for (size_t i = 0; i < table->findings.count; i++) {
		const struct finding *other = &table->findings.items[i];
		int64_t leader_ns = table_cell_named(table, other->row, "caused_ns")->integer;
		if (strcmp(other->subject, place) == 0 &&
		    (double)ns >= CULPRIT_LIKE * (double)leader_ns)
			return true;
	}
	return false;
}

/** For the row that was just added, with the ranks that are as late from the same place. */
static void add_cause_finding(struct table *table, const struct sheet *sheet,
			      const struct cause *cause)
{
	size_t row = table_rows(table) - 1;
	const char *place = place_name(sheet, cause->place).data;
	if (table->findings.count >= CAUSE_FINDINGS_MAX || row >= CAUSE_ROWS_TRIED ||
	    is_named(table, place, cause->ns))
		return;
	AUTO_FREE int64_t *caused_here =
		allocate(sheet->ranks->job->members.count, sizeof(*caused_here));
	for (size_t i = 0; i < sheet->cause_count; i++) {
		if (sheet->causes[i].place == cause->place)
			caused_here[sheet->causes[i].member] = sheet->causes[i].ns;
	}
	struct culprits culprits = culprits_like(sheet->ranks, caused_here, cause->member);
	AUTO_FREE char *names = culprits.names;
	AUTO_FREE char *hidden = culprits_name_hidden(sheet->ranks, sheet->caused, cause->member);
	if ((double)culprits.ns < FINDING_SHARE * sheet->all_ranks_ns)
		return;
	double share = (double)culprits.ns / sheet->waited;
	struct finding finding = {
		.tone = TONE_CAUSE,
		.subject = place,
		.row = row,
		.weight = 1 + share, // Ahead of the imbalance, which only hints at a cause.
		.figure = show_share(share),
		.measure = "of all waiting",
		.lead = table_format(table, "%s %s late from ", names,
				     culprits.count > 1 ? "are" : "is"),
		.rest = table_format(table, ", which keeps the others waiting for %s in all.%s",
				     show_ns(culprits.ns).text, hidden),
	};
	table_add_finding(table, finding);
}

static void add_causes(const struct sheet *sheet)
{
	struct table *table =
		table_for(sheet, "causes", cause_columns, ARRAY_SIZE(cause_columns), true);
	struct entries rows = { 0 };
	for (size_t i = 0; i < sheet->cause_count; i++) {
		if (is_wanted(sheet, sheet->causes[i].place))
			VECTOR_PUSH(&rows, (struct entry){ sheet->causes[i].ns, i });
	}
	choose(&rows, table, sheet->top, false);
	for (size_t i = 0; i < rows.count; i++) {
		const struct cause *cause = &sheet->causes[rows.items[i].index];
		put_member(table, sheet, cause->member);
		table_put_text(table, place_name(sheet, cause->place));
		table_put_real(table, (double)cause->ns / sheet->waited);
		table_put_integer(table, cause->ns);
		table_put_integer(table, cause->direct_ns);
		end_row(table, sheet, cause->place);
		add_cause_finding(table, sheet, cause);
	}
	free(rows.items);
}

/** The mean over all members, with 0 for those that never ran it: they could have shared the work.
 */
static int64_t mean_of(const struct sheet *sheet, const struct sum *sum)
{
	return sum->ns / (int64_t)sheet->ranks->job->members.count;
}

static struct entries choose_sums(const struct sheet *sheet, struct table *table,
				  enum sum_kind kind)
{
	struct entries rows = { 0 };
	for (size_t i = 0; i < sheet->ranks->sums.count; i++) {
		const struct sum *sum = &sheet->ranks->sums.items[i];
		if (sum->key.kind == kind && is_wanted(sheet, sum->key.at.place))
			VECTOR_PUSH(&rows,
				    (struct entry){ kind == SUM_CALL ?
							    sum->ns :
							    sum->max_ns - mean_of(sheet, sum),
						    i });
	}
	choose(&rows, table, sheet->top, false);
	return rows;
}

static void add_waits(const struct sheet *sheet)
{
	static const char *const kinds[RANK_WAIT_KINDS] = { "late sender", "late receiver",
							    "collective", "lock", "unfinished" };
	struct table *table =
		table_for(sheet, "waits", wait_columns, ARRAY_SIZE(wait_columns), true);
	struct entries rows = choose_sums(sheet, table, SUM_CALL);
	for (size_t i = 0; i < rows.count; i++) {
		const struct sum *sum = &sheet->ranks->sums.items[rows.items[i].index];
		table_put_text(table, place_name(sheet, sum->key.at.place));
		table_put_text(table, str_from(kinds[sum->key.at.rank_wait_kind]));
		table_put_real(table, (double)sum->ns / sheet->waited);
		table_put_integer(table, sum->count);
		table_put_integer(table, sum->ns);
		table_put_integer(table, sum->max_ns);
		end_row(table, sheet, sum->key.at.place);
	}
	free(rows.items);
}

/** For the first row, if its slowest rank is far enough over the mean. */
static void add_imbalance_finding(struct table *table, const struct sheet *sheet,
				  const struct sum *sum, double imbalance)
{
	double excess_ns = (double)(sum->max_ns - mean_of(sheet, sum));
	if (table_rows(table) > 1 || excess_ns < FINDING_SHARE * sheet->longest_rank_ns)
		return;
	struct finding finding = {
		.tone = TONE_CAUSE,
		.subject = place_name(sheet, sum->key.at.place).data,
		.weight = excess_ns / sheet->longest_rank_ns,
		.figure = show_change(imbalance),
		.measure = "over the mean",
		.rest = table_format(table,
				     " is uneven: it takes %s on rank %u, and %s on average.",
				     show_ns(sum->max_ns).text,
				     sheet->ranks->job->members.items[sum->max_member].rank,
				     show_ns(mean_of(sheet, sum)).text),
	};
	table_add_finding(table, finding);
}

static void add_imbalance(const struct sheet *sheet)
{
	const struct mpi_job *job = sheet->ranks->job;
	struct table *table = table_for(sheet, "imbalance", imbalance_columns,
					ARRAY_SIZE(imbalance_columns), true);
	struct entries rows = choose_sums(sheet, table, SUM_PLACE);
	for (size_t i = 0; i < rows.count; i++) {
		const struct sum *sum = &sheet->ranks->sums.items[rows.items[i].index];
		table_put_text(table, place_name(sheet, sum->key.at.place));
		table_put_integer(table, sum->count);
		table_put_integer(table,
				  sum->count < (int64_t)job->members.count ? 0 : sum->min_ns);
		table_put_integer(table, mean_of(sheet, sum));
		table_put_integer(table, sum->max_ns);
		table_put_integer(table, job->members.items[sum->max_member].rank);
		table_put_integer(table, rows.items[i].weight);
		double imbalance =
			(double)sum->max_ns * (double)job->members.count / (double)sum->ns - 1;
		table_put_real(table, imbalance);
		end_row(table, sheet, sum->key.at.place);
		add_imbalance_finding(table, sheet, sum, imbalance);
	}
	free(rows.items);
}

static void add_ranks(const struct sheet *sheet)
{
	struct table *table =
		table_for(sheet, "ranks", rank_columns, ARRAY_SIZE(rank_columns), false);
	struct entries rows = { 0 };
	for (size_t i = 0; i < sheet->ranks->job->members.count; i++)
		VECTOR_PUSH(&rows, (struct entry){ sheet->caused[i], i });
	choose(&rows, table, sheet->top, true);
	for (size_t i = 0; i < rows.count; i++) {
		const struct member_figures *figures = &sheet->ranks->figures[rows.items[i].index];
		put_member(table, sheet, rows.items[i].index);
		table_put_integer(table, figures->work_ns);
		table_put_integer(table, figures->mpi_ns);
		for (int kind = 0; kind < RANK_WAIT_KINDS; kind++)
			table_put_integer(table, figures->wait_ns[kind]);
		table_put_integer(table, rows.items[i].weight);
		table_put_integer(table, figures->calls);
		table_put_integer(table, figures->messages);
		table_put_integer(table, figures->bytes);
		end_row(table, sheet, 0);
	}
	free(rows.items);
}

static bool shares_clock(const struct member_facts *a, const struct member_facts *b)
{
	return strcmp(a->host, b->host) == 0 && a->clock.basis == b->clock.basis &&
	       a->clock.offset_ns == b->clock.offset_ns;
}

/** Returns a sentence about them, to be freed. */
static char *add_clocks(const struct sheet *sheet)
{
	const struct mpi_job *job = sheet->ranks->job;
	struct table *table =
		table_for(sheet, "clocks", clock_columns, ARRAY_SIZE(clock_columns), false);
	struct entries rows = { 0 };
	bool same = true, unmeasured = false;
	int64_t worst = 0;
	for (size_t i = 0; i < job->members.count; i++) {
		const struct rank_clock *clock = &job->members.items[i].facts.clock;
		same &= clock->basis == BASIS_SAME;
		unmeasured |= clock->basis == BASIS_WALL;
		worst = GREATER(worst, clock->error_ns);
		// With a limit on rows, show only the first of a run of ranks that share a clock.
		if (sheet->top && i &&
		    shares_clock(&job->members.items[i - 1].facts, &job->members.items[i].facts)) {
			table->omitted++;
			continue;
		}
		VECTOR_PUSH(&rows,
			    (struct entry){
				    clock->basis == BASIS_WALL ? INT64_MAX : clock->error_ns, i });
	}
	table->for_programs = same && (table->for_programs || !table_rows(table));
	choose(&rows, table, sheet->top, true);
	for (size_t i = 0; i < rows.count; i++) {
		const struct rank_clock *clock =
			&job->members.items[rows.items[i].index].facts.clock;
		bool steady = clock->basis == BASIS_SAME || clock->basis == BASIS_BOTH;
		put_member(table, sheet, rows.items[i].index);
		table_put_integer(table, -clock->offset_ns);
		table_put_real(table,
			       steady ? round(1e8 / (1 + clock->drift) - 1e8) / 100 + 0.0 : NAN);
		table_put_known(table, clock->basis != BASIS_WALL, clock->error_ns);
		table_put_text(table, str_from(rank_clock_basis(clock)));
		end_row(table, sheet, 0);
	}
	free(rows.items);
	return same ? format("All ranks share one clock.") :
	       unmeasured ?
		      format("Not every clock was measured.") :
		      format("Times are on rank 0's clock, to within %s.", show_ns(worst).text);
}

static int64_t caused_at(const struct sheet *sheet, uint32_t place)
{
	int64_t ns = 0;
	for (size_t i = 0; i < sheet->cause_count; i++)
		ns = add_ns(ns, sheet->causes[i].place == place ? sheet->causes[i].ns : 0);
	return ns;
}

static char *name_culprit(const struct sheet *sheet, double total)
{
	const struct mpi_job *job = sheet->ranks->job;
	const struct cause *worst = NULL;
	size_t first = 0;
	for (size_t i = 0; i < job->members.count; i++)
		first = sheet->caused[i] > sheet->caused[first] ? i : first;
	for (const struct cause *cause = sheet->causes;
	     cause && cause < sheet->causes + sheet->cause_count; cause++) {
		if (cause->member == first && (!worst || cause->ns > worst->ns))
			worst = cause;
	}
	if (!worst || worst->place == PLACE_IN_MPI || sheet->waited < WAITING_NOTABLE * total)
		return format("%s", "");
	struct culprits culprits = culprits_like(sheet->ranks, sheet->caused, (uint32_t)first);
	AUTO_FREE char *names = culprits.names;
	double share = (double)sheet->caused[first] / sheet->waited,
	       size = (double)job->members.count;
	bool are_several = culprits.count > 1 &&
			   (double)culprits.count <= CULPRITS_SHARE_MAX * size &&
			   (double)culprits.ns >= NEARLY_ALL * sheet->waited;
	// Someone is always last, so it takes more than an even share to stand out.
	if (!are_several && share < fmax(1.5 / size, 0.1))
		return format("No one rank stands out as the cause. ");
	struct str name = place_name(sheet, worst->place);
	name.size = strcspn(name.data, "\n");
	bool is_theirs = !are_several || caused_at(sheet, worst->place) > culprits.ns / 2;
	name.size = worst->place == PLACE_OTHER || !is_theirs ?
			    0 :
			    lvr_utf8_shorten(name, HEADLINE_NAME_MAX);
	AUTO_FREE char *one = format("Rank %u on %s", job->members.items[first].rank,
				     job->members.items[first].facts.host);
	AUTO_FREE char *hidden = culprits_name_hidden(sheet->ranks, sheet->caused, (uint32_t)first);
	return format("%s caused %.0f%% of that%s%.*s.%s\n", are_several ? names : one,
		      100 * (are_several ? (double)culprits.ns / sheet->waited : share),
		      name.size ? ", most of all in " : "", (int)name.size, name.data, hidden);
}

static char *describe(const struct sheet *sheet, const char *clocks)
{
	const struct mpi_job *job = sheet->ranks->job;
	CLEANUP(lvr_intern_deinit) struct intern hosts = { 0 };
	double total = 0;
	int64_t calls = 0;
	for (size_t i = 0; i < job->members.count; i++) {
		const struct member_figures *figures = &sheet->ranks->figures[i];
		intern_number(&hosts, str_from(job->members.items[i].facts.host));
		total += (double)figures->work_ns + (double)figures->mpi_ns;
		calls += figures->calls;
	}
	AUTO_FREE char *of = job->members.count < job_size(job) ?
				     format(" of %s", show_count(job_size(job)).text) :
				     format("%s", "");
	AUTO_FREE char *waiting = calls ? format("spent %.1f%% of the time waiting for each other",
						 total > 0 ? 100 * sheet->waited / total : 0) :
					  format("recorded no MPI call");
	AUTO_FREE char *culprit = name_culprit(sheet, total);
	return format("%s%s%s%s rank%s on %s host%s %s.\n%s%s", sheet->several ? job->path : "",
		      sheet->several ? ": " : "", show_count((int64_t)job->members.count).text, of,
		      plural(job_size(job)), show_count(intern_count(&hosts)).text,
		      plural(intern_count(&hosts)), waiting, culprit, clocks);
}

/** Say in which calls the traces end, as they do when a job hangs or is aborted. */
static void warn_of_stuck(const struct sheet *sheet)
{
	const struct ranks *ranks = sheet->ranks;
	struct rank_list list = { 0 };
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind != SUM_STUCK)
			continue;
		uint32_t rank = ranks->job->members.items[sum->key.at.member].rank;
		rank_list_add(&list, rank, rank);
		if (i + 1 < ranks->sums.count && sum[1].key.kind == SUM_STUCK &&
		    sum[1].key.at.place == sum->key.at.place)
			continue;
		const struct site *site = catalog_site(&ranks->places, sum->key.at.place);
		AUTO_FREE char *who = rank_list_finish(&list);
		AUTO_FREE char *where =
			site->line ?
				format(" at %s:%u", catalog_string(&ranks->places, site->file).data,
				       site->line) :
				format("%s", "");
		result_warn(sheet->result, "%s: %s: the trace ends within %s%s", ranks->job->path,
			    who, place_name(sheet, sum->key.at.place).data, where);
		list = (struct rank_list){ 0 };
	}
}

static void warn(const struct sheet *sheet)
{
	warn_of_stuck(sheet);
	const struct rank_totals *totals = &sheet->ranks->totals;
	const char *path = sheet->ranks->job->path;
	if (totals->unsent && !sheet->ranks->partial)
		result_warn(sheet->result,
			    "%s: %s message%s no send in the trace, so any wait is not counted",
			    path, show_count((int64_t)totals->unsent).text,
			    totals->unsent == 1 ? " has" : "s have");
	if (totals->unreceived && !sheet->ranks->partial)
		result_warn(sheet->result, "%s: %s message%s no receive in the trace", path,
			    show_count((int64_t)totals->unreceived).text,
			    totals->unreceived == 1 ? " has" : "s have");
	if (totals->early)
		result_warn(
			sheet->result,
			"%s: %s message%s seemed to arrive before being sent, by up to %s; a wait "
			"may be off by as much",
			path, show_count((int64_t)totals->early).text, plural(totals->early),
			show_ns(totals->earliest_ns).text);
}

char *ranks_tabulate(struct ranks *const *jobs, size_t count, const struct name_filter *names,
		     size_t top, struct result *result)
{
	double all_ranks_ns = 0, longest_rank_ns = 0;
	for (size_t job = 0; job < count; job++) {
		for (size_t i = 0; i < jobs[job]->job->members.count; i++) {
			double ns = (double)jobs[job]->figures[i].work_ns +
				    (double)jobs[job]->figures[i].mpi_ns;
			all_ranks_ns += ns;
			longest_rank_ns = fmax(longest_rank_ns, ns);
		}
	}
	char *lines = format("%s", "");
	for (size_t job = 0; job < count; job++) {
		const struct ranks *ranks = jobs[job];
		struct sheet sheet = { .ranks = ranks,
				       .names = names,
				       .top = top,
				       .result = result,
				       .several = count > 1,
				       .all_ranks_ns = all_ranks_ns,
				       .longest_rank_ns = longest_rank_ns };
		sheet.causes = blame_follow(ranks, &sheet.cause_count);
		sheet.caused = allocate(ranks->job->members.count, sizeof(*sheet.caused));
		for (size_t i = 0; i < sheet.cause_count; i++) {
			int64_t *caused = &sheet.caused[sheet.causes[i].member];
			*caused = add_ns(*caused, sheet.causes[i].ns);
		}
		for (size_t i = 0; i < ranks->job->members.count; i++) {
			for (int kind = 0; kind < RANK_WAIT_KINDS; kind++)
				sheet.waited += (double)ranks->figures[i].wait_ns[kind];
		}
		add_causes(&sheet);
		add_waits(&sheet);
		add_imbalance(&sheet);
		add_ranks(&sheet);
		AUTO_FREE char *clocks = add_clocks(&sheet);
		AUTO_FREE char *description = describe(&sheet, clocks);
		format_append(&lines, "\n%s", description);
		warn(&sheet);
		free(sheet.causes);
		free(sheet.caused);
	}
	return lines;
}
