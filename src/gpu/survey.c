#include "gpu/survey.h"

// CUPTI numbers every call, and PyTorch leaves out the trivial ones. Its whole traces skip this
// many numbers at once only where a library starts, and looks the driver's functions up.
#define SKIPPED_IDS_MIN 256
// So a trace that does it this often, and at one call in this many, has been thinned.
#define SKIPS_MIN 16
#define SKIPS_SHARE 50

void gpu_survey_calls(struct gpu_work *work)
{
	AUTO_FREE uint64_t *highest_ids = allocate(work->scopes, sizeof(*highest_ids));
	size_t skips = 0;
	for (size_t i = 0; i < work->roots.count; i++) {
		struct gpu_call *call = &work->calls.items[work->roots.items[i]];
		const struct site *site = catalog_site(work->catalog, call->site);
		work->counts.unplaced += site->file && !site->line;
		work->counts.directives += call->is_directive;

		uint64_t *highest = &highest_ids[call->scope];
		if (!scope_is_file(call->scope) || call->id <= *highest)
			continue;
		call->skips_ids = *highest && call->id - *highest > SKIPPED_IDS_MIN;
		skips += call->skips_ids;
		*highest = call->id;
	}
	work->thinned = skips >= SKIPS_MIN && skips >= work->roots.count / SKIPS_SHARE;
}
