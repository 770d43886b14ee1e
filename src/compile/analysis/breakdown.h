/* A build's time added up in other ways than the summary's: by namespace, by library, or by how one
 * header comes in. */
#ifndef LEVER_COMPILE_ANALYSIS_BREAKDOWN_H
#define LEVER_COMPILE_ANALYSIS_BREAKDOWN_H

#include "compile/analysis/digest.h"
#include "trace/table.h"

#include <pthread.h>

enum breakdown_kind { BREAKDOWN_NAMESPACE, BREAKDOWN_LIBRARY, BREAKDOWN_HEADER };

struct build_breakdown {
	enum breakdown_kind kind;
	const char *header; // The end of its path.
	pthread_mutex_t lock;
	struct spill spill;
	struct totals totals;
	uint32_t units; // So far.
};

/** `header` is for BREAKDOWN_HEADER, and is borrowed. */
void build_breakdown_init(struct build_breakdown *breakdown, enum breakdown_kind kind,
			  const char *header);
void build_breakdown_deinit(struct build_breakdown *breakdown);

/** From any thread. */
void build_breakdown_add(struct build_breakdown *breakdown, const struct build_digest *digest);

/** After the last trace: give the first rank what all have added. */
void build_breakdown_gather(struct build_breakdown *breakdown, struct cluster *cluster);

/** Add the table "namespaces" or "libraries", or else "includers" and "routes". */
struct error *build_breakdown_tabulate(const struct build_breakdown *breakdown, size_t top,
				       struct result *result);

#endif
