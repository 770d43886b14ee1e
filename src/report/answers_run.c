/* Answers about a run of a program: from its zones, its ranks and its causal profile. */
#include "report/answers.h"

#include "util/units.h"

#include <math.h>

#define ZONES_MAX 3
#define CAUSES_MAX 2
#define TARGETS_MAX 3
#define SHARE_OF_NOTE 0.05
#define SHARE_THAT_MISLEADS 0.1
#define GAIN_OF_NOTE 0.01

static void add_ranks(const struct report_section *section, struct answers *ret)
{
	double all_ns = 0, longest_ns = 0;
	for (struct row row = { report_table(section, "ranks"), 0 }; row_exists(row); row.index++) {
		double ns = row_number(row, "work_ns") + row_number(row, "mpi_ns");
		all_ns += ns;
		longest_ns = fmax(longest_ns, ns);
	}
	for (struct row row = { report_table(section, "causes"), 0 };
	     row_exists(row) && row.index < CAUSES_MAX &&
	     row_number(row, "caused_ns") >= SHARE_OF_NOTE * all_ns;
	     row.index++)
		VECTOR_PUSH(ret, (struct answer){
					 .tone = TONE_CAUSE,
					 .weight = 1 + row_number(row, "share"),
					 .row = row,
					 .figure = answer_percent(row_number(row, "share")),
					 .measure = "of all waiting",
					 .lead = format("Rank %lld is late from ",
							(long long)row_integer(row, "rank")),
					 .subject = row_text(row, "name"),
					 .rest = format(
						 ", which keeps the others waiting for %s in all.",
						 show_ns(row_integer(row, "caused_ns")).text),
				 });

	struct row row = { report_table(section, "imbalance"), 0 };
	if (row_exists(row) && row_number(row, "excess_ns") >= SHARE_OF_NOTE * longest_ns)
		VECTOR_PUSH(
			ret,
			(struct answer){
				.tone = TONE_CAUSE,
				.weight = row_number(row, "excess_ns") / longest_ns,
				.row = row,
				.figure = format("%s",
						 show_change(row_number(row, "imbalance")).text),
				.measure = "over the mean",
				.subject = row_text(row, "name"),
				.rest = format(
					" is uneven: it takes %s on rank %lld, and %s on average.",
					show_ns(row_integer(row, "max_ns")).text,
					(long long)row_integer(row, "max_rank"),
					show_ns(row_integer(row, "mean_ns")).text),
			});
}

void answers_from_trace(const struct report_section *section, struct answers *ret)
{
	add_ranks(section, ret);
	for (struct row row = { report_table(section, "zones"), 0 };
	     row_exists(row) && row.index < ZONES_MAX; row.index++) {
		double share = row_number(row, "share");
		if (row.index && share < SHARE_OF_NOTE)
			break;
		int64_t count = row_integer(row, "count");
		AUTO_FREE char *calls =
			section->sampled ? format("%s", "") :
			count == 1	 ? format(", in one call") :
					   format(", over %s calls", show_count(count).text);
		VECTOR_PUSH(
			ret,
			(struct answer){
				.tone = TONE_COST,
				.weight = share,
				.row = row,
				.figure = answer_percent(share),
				.measure = section->sampled ? "of samples" : "of zone time",
				.subject = row_text(row, "name"),
				.rest = format(" takes %s by itself%s.",
					       show_ns(row_integer(row, "self_ns")).text, calls),
			});
	}
}

static const char *target_of(struct row row)
{
	const char *name = row_text(row, "target"), *slash = strrchr(name, '/');
	return slash && row_is(row, "kind", "line") ? slash + 1 : name;
}

static char *kind_of(struct row row, const char *before)
{
	const char *kind = row_text(row, "kind");
	return format("%s%s ", before,
		      strcmp(kind, "kernel") == 0 ? "kernel function" :
		      strcmp(kind, "wait") == 0	  ? "the wait at" :
						    kind);
}

static struct answer gain_at(struct row row)
{
	double speedup = row_number(row, "speedup"), gain = row_number(row, "gain");
	AUTO_FREE char *by = answer_percent(speedup);
	AUTO_FREE char *how = fabs(speedup - 0.5) < 1e-6 ?
				      format("Halving the time of ") :
				      format("Cutting %s from the time of ", by);
	AUTO_FREE char *low = answer_percent(row_number(row, "gain_low"));
	AUTO_FREE char *high = answer_percent(row_number(row, "gain_high"));
	AUTO_FREE char *cap = answer_percent(row_number(row, "cap"));
	AUTO_FREE char *limit = row_is(row, "shape", "capped") ?
					format(" It can gain %s at most.", cap) :
					format("%s", "");
	return (struct answer){
		.tone = TONE_GAIN,
		.weight = gain,
		.row = row,
		.figure = answer_percent(gain),
		.measure = "to gain",
		.lead = kind_of(row, how),
		.subject = target_of(row),
		.rest = format(" would cut the %s “%s” by %s to %s.%s",
			       row_is(row, "metric", "latency") ? "latency of" : "time per",
			       row_text(row, "progress"), low, high, limit),
	};
}

static struct answer no_gain_at(struct row row)
{
	bool negative = row_is(row, "shape", "negative");
	return (struct answer){
		.tone = negative ? TONE_COST : TONE_NEUTRAL,
		.weight = row_number(row, "share"),
		.row = row,
		.figure = isnan(row_number(row, "share")) ?
				  NULL :
				  answer_percent(row_number(row, "share")),
		.measure = isnan(row_number(row, "share")) ? NULL : "of samples",
		.lead = kind_of(row, negative ? "Look for contention: speeding up " : "Leave "),
		.subject = target_of(row),
		.rest = negative ?
				format(" makes “%s” slower.", row_text(row, "progress")) :
				format(" alone. It is hot, but speeding it up gains “%s” nothing.",
				       row_text(row, "progress")),
	};
}

static bool is_told(const struct answers *answers, size_t first, struct row row)
{
	for (size_t i = first; i < answers->count; i++) {
		if (row_is(answers->items[i].row, "target", row_text(row, "target")))
			return true;
	}
	return false;
}

void answers_from_causal(const struct report_section *section, struct answers *ret)
{
	const struct table *targets = report_table(section, "targets");
	size_t first = ret->count, gains = 0;
	struct row idle = { 0 }, contended = { 0 };
	for (struct row row = { targets, 0 }; row_exists(row); row.index++) {
		// A whole process would outrank everything in it, and names nothing to fix.
		if (row_is(row, "kind", "process") && row_integer(row, "rank") > 1)
			continue;
		gains = row_integer(row, "rank") == 1 ? 0 : gains;
		if (row_is(row, "shape", "negative")) {
			contended = contended.table ? contended : row;
		} else if (row_is(row, "shape", "flat")) {
			if (row_number(row, "share") >=
			    (idle.table ? row_number(idle, "share") : SHARE_THAT_MISLEADS))
				idle = row;
		} else if (row_number(row, "gain_low") > 0 &&
			   row_number(row, "gain") >= GAIN_OF_NOTE && !is_told(ret, first, row) &&
			   gains++ < TARGETS_MAX) {
			struct answer answer = gain_at(row);
			// The ranking also weighs how sure each gain is; keep to it.
			if (gains > 1 && ret->count > first)
				answer.weight = fmin(answer.weight, VECTOR_LAST(ret).weight);
			VECTOR_PUSH(ret, answer);
		}
	}
	struct row best = { targets, 0 };
	if (ret->count == first && row_exists(best))
		VECTOR_PUSH(ret,
			    (struct answer){
				    .tone = TONE_NEUTRAL,
				    .weight = 1,
				    .row = best,
				    .lead = kind_of(best,
						    "No target is sure to gain. First in rank is "),
				    .subject = target_of(best),
				    .rest = format(": %s.", row_text(best, "verdict")),
			    });
	if (contended.table && !is_told(ret, first, contended))
		VECTOR_PUSH(ret, no_gain_at(contended));
	if (idle.table && !is_told(ret, first, idle))
		VECTOR_PUSH(ret, no_gain_at(idle));
}
