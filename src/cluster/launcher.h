/* What mpirun, srun and their like tell a process through its environment. */
#ifndef LEVER_CLUSTER_LAUNCHER_H
#define LEVER_CLUSTER_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

#define WITHOUT_MPI                                                                         \
	"this lever was built without MPI; install one (on Debian and Ubuntu: apt install " \
	"libopenmpi-dev) or load your site's, and build lever again"

#define RANKS_MAX (1u << 23)

struct job_place {
	bool launched; // If not, this is rank 0 of 1.
	uint32_t rank;
	uint32_t size; // 0 if the launcher does not say.
};

struct job_place launcher_place(void);

/** Text that all ranks of this job share and no other job has, or NULL. To be freed. */
char *launcher_job_name(void);

#endif
