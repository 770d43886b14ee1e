#include "cluster/launcher.h"

#include "util/memory.h"
#include "util/units.h"

#include <stddef.h>

/** The innermost first: an mpirun within an allocation inherits Slurm's variables. */
static const struct launcher {
	const char *rank, *size;
	const char *names[3];
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK",
	  "OMPI_COMM_WORLD_SIZE",
	  { "OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE" } },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", { "MPIRUN_ID" } },
	{ "PALS_RANKID", "PMI_SIZE", { "PALS_APID" } },
	// Whatever names an allocation is the same for each mpiexec within it.
	{ "PMI_RANK", "PMI_SIZE", { "PMI_JOBID" } },
	{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", { "FLUX_JOB_ID" } },
	// A batch script has a SLURM_PROCID too, but only a step has this size.
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", { "SLURM_JOB_ID", "SLURM_STEP_ID" } },
	{ "PMIX_RANK", NULL, { "PMIX_NAMESPACE" } },
};

static bool read_number(const char *variable, uint32_t *ret)
{
	const char *text = variable ? getenv(variable) : NULL;
	uint64_t number;
	if (!text || !parse_count(text, RANKS_MAX - 1, &number))
		return false;
	*ret = (uint32_t)number;
	return true;
}

static const struct launcher *find(struct job_place *ret)
{
	// One that gives both numbers is surer than one that gives only the rank.
	for (int sized = 1; sized >= 0; sized--) {
		for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++) {
			*ret = (struct job_place){ .launched = true };
			if (!read_number(launchers[i].rank, &ret->rank))
				continue;
			if (read_number(launchers[i].size, &ret->size) ? ret->rank < ret->size :
									 !sized)
				return &launchers[i];
		}
	}
	*ret = (struct job_place){ .size = 1 };
	return NULL;
}

struct job_place launcher_place(void)
{
	struct job_place place;
	find(&place);
	return place;
}

char *launcher_job_name(void)
{
	struct job_place place;
	const struct launcher *launcher = find(&place);
	char *name = NULL;
	for (size_t i = 0; launcher && launcher->names[i]; i++) {
		const char *part = getenv(launcher->names[i]);
		if (part)
			format_append(&name, "/%s", part);
	}
	return name;
}
