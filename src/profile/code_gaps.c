#include "profile/code_gaps.h"

#include "symbols/system_code.h"
#include "symbols/unreadable.h"
#include "util/units.h"

// Most programs spend a moment in some stripped library. A warning takes this many samples,
#define UNNAMED_MIN 10
#define UNNAMED_SHARE_MIN 0.1 // and this share of them all.

void code_gaps_count(struct code_index *code, uint32_t place)
{
	struct code_module *module =
		code->targets.items[code_index_place(code, place).function].unnamed_in;
	code->samples++;
	if (module)
		module->unnamed_samples++;
}

static void report_module(const struct code_index *code, const struct code_module *module,
			  struct result *result)
{
	if (!module->symbols.module) {
		result_warn(result,
			    "%s is gone or was rebuilt while it ran, so its code has no names or "
			    "callers",
			    module->path);
		return;
	}
	AUTO_FREE char *why = module_why_unreadable(&module->symbols);
	if (why)
		result_warn(result, "%s", why);
	double share = (double)module->unnamed_samples / (double)GREATER(code->samples, 1);
	if (module->unnamed_samples < UNNAMED_MIN || share < UNNAMED_SHARE_MIN)
		return;
	AUTO_FREE char *remedy =
		module_stripped_remedy(&module->symbols, is_system_program(module->path));
	result_warn(result,
		    "%s of the samples are in unnamed functions of %s, which is stripped; %s",
		    show_share(share).text, module->path, remedy);
}

void code_gaps_report(const struct code_index *code, struct result *result)
{
	if (code->full)
		result_warn(result, "there was too much code to keep tables for; some samples have "
				    "no names or callers");
	for (size_t i = 0; i < MODULES_MAX; i++) {
		if (code->modules[i].path && *code->modules[i].path == '/')
			report_module(code, &code->modules[i], result);
	}
}
