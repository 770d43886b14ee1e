#include "causal/replay/study.h"

bool whatif_applies(const struct trace *trace)
{
	const int64_t needed = ACTIVITY_BIT(ACTIVITY_SAMPLE) | ACTIVITY_BIT(ACTIVITY_WAIT);
	return trace->activity && (trace->activity->facts.recorded & needed) == needed &&
	       !trace->activity->facts.lacks && !trace->weight.name;
}

struct error *whatif_tabulate(const struct trace *trace, struct catalog *catalog,
			      const struct whatif_options *options, struct result *result)
{
	if (trace->weight.name)
		return error_failed(
			"%s: a replay needs to know how long things took, and this profile only counts %s; record with 'lever profile'",
			trace->path, catalog_string(catalog, trace->weight.name).data);
	if (trace->activity && trace->activity->facts.lacks & LACKS_CAUSES)
		return error_failed(
			"%s: a replay needs to know what threads waited for, and this trace does not say; record with 'lever profile'",
			trace->path);
	if (!whatif_applies(trace))
		return error_failed(
			"%s: a replay needs samples and waits, and this has no %s; record "
			"with 'lever profile'",
			trace->path,
			activity_count(trace->activity, ACTIVITY_BIT(ACTIVITY_SAMPLE)) ? "waits" :
											 "samples");
	CLEANUP(replay_study_deinit) struct replay_study study;
	struct error *err = replay_study_run(&study, trace, catalog, options);
	if (!err)
		replay_study_tabulate(&study, result);
	return err;
}

void whatif_add_fixes(const struct trace *trace, struct catalog *catalog, size_t top,
		      struct result *result)
{
	if (!whatif_applies(trace))
		return;
	CLEANUP(replay_study_deinit) struct replay_study study;
	struct whatif_options options = {
		.has_speedup = true, .speedup = 0.5, .top = top, .is_brief = true
	};
	struct error *err = replay_study_run(&study, trace, catalog, &options);
	if (!err)
		replay_study_add_fixes(&study, top, result);
	error_destroy(err);
}
