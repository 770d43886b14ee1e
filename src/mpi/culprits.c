#include "mpi/culprits.h"

#include <math.h>

// Of how much longer a member works than the one that works least.
#define WORKS_AS_LONG 0.1
// Of its work: a smaller lead is not what makes it late.
#define LEAD_OF_NOTE 0.05

/** It starts a sentence. */
static char *finish_list(struct rank_list *list)
{
	char *text = rank_list_finish(list);
	*text = 'R';
	return text;
}

static bool is_like(const int64_t *caused, size_t member, uint32_t leader)
{
	return (double)caused[member] >= CULPRIT_LIKE * (double)caused[leader];
}

struct culprits culprits_like(const struct ranks *ranks, const int64_t *caused, uint32_t leader)
{
	struct culprits culprits = { 0 };
	struct rank_list list = { 0 };
	for (size_t i = 0; i < ranks->job->members.count; i++) {
		if (!is_like(caused, i, leader) || caused[i] > caused[leader])
			continue;
		uint32_t rank = ranks->job->members.items[i].rank;
		rank_list_add(&list, rank, rank);
		culprits.count++;
		culprits.ns = add_ns(culprits.ns, caused[i]);
	}
	culprits.names = finish_list(&list);
	return culprits;
}

char *culprits_name_hidden(const struct ranks *ranks, const int64_t *caused, uint32_t leader)
{
	double work_ns = (double)ranks->figures[leader].work_ns, lead_ns = 0;
	for (size_t i = 0; i < ranks->job->members.count; i++)
		lead_ns = fmax(lead_ns, work_ns - (double)ranks->figures[i].work_ns);
	struct rank_list list = { 0 };
	for (size_t i = 0; i < ranks->job->members.count && lead_ns > LEAD_OF_NOTE * work_ns; i++) {
		uint32_t rank = ranks->job->members.items[i].rank;
		if (!is_like(caused, i, leader) &&
		    fabs((double)ranks->figures[i].work_ns - work_ns) <= WORKS_AS_LONG * lead_ns)
			rank_list_add(&list, rank, rank);
	}
	if (!list.count)
		return format("%s", "");
	AUTO_FREE char *names = finish_list(&list);
	return format(" %s work%s as long, and may be late next.", names,
		      list.count == 1 ? "s" : "");
}
