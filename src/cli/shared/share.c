#include "cli/shared/share.h"

#include "cluster/launcher.h"
#include "util/path.h"

#include <string.h>

#define MODULE "cluster"

const struct flag share_flags[] = {
	{ "mpi", 0, NULL, "Under mpirun or srun, share the files out; the output is the same" },
	{ 0 },
};

struct error *share_run(const struct arguments *arguments,
			struct error *(*run)(const struct arguments *arguments,
					     struct cluster *cluster))
{
	if (!arguments_get(arguments, "mpi"))
		return run(arguments, NULL);

	// mpirun gives a rank a terminal of its own, even if the output then goes to a file.
	if (launcher_place().launched)
		setenv("NO_COLOR", "1", 1);
	AUTO_FREE char *module = agent_path(MODULE);
	struct cluster *cluster;
	struct error *err = cluster_join(module, &cluster);
	for (size_t i = 0; i < arguments->operand_count && !err; i++) {
		if (strcmp(arguments->operands[i], "-") == 0)
			err = error_usage("--mpi shares files out, so it cannot read stdin");
	}
	if (!err)
		err = run(arguments, cluster);
	if (!cluster_is_first(cluster)) {
		error_destroy(err);
		err = NULL;
	}
	cluster_destroy(cluster);
	return err;
}

struct error *share_probe(void)
{
	AUTO_FREE char *module = agent_path(MODULE);
	return cluster_probe(module);
}
