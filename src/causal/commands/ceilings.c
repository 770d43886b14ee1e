#include "causal/commands/ceilings.h"

#include "causal/replay/whatif.h"
#include "cli/shared/print.h"
#include "import/import.h"
#include "util/number.h"

#include <math.h>

static struct error *take(struct import *import, struct trace *trace)
{
	struct whatif_options options = { .has_speedup = true, .speedup = RANKING_SPEEDUP };
	struct error *err = whatif_tabulate(trace, import->catalog, &options, import->result);
	trace_destroy(trace);
	return err;
}

static struct str text_at(const struct table *table, size_t row, const char *name)
{
	return intern_get(&table->texts, table_cell_named(table, row, name)->text);
}

struct error *ceilings_read(const char *path, struct ceilings *ret)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct import import = {
		.catalog = &catalog, .result = &result, .keep_args = true, .take = take
	};
	struct error *err = import_paths(&import, (char *const[]){ (char *)path }, 1);
	if (err)
		return err;
	print_warnings(&result);
	const struct table *curves = result_table(&result, "curves");
	for (size_t row = 0; row < table_rows(curves); row++) {
		uint32_t number = intern_number(&ret->names, text_at(curves, row, "target"));
		if (number == ret->gains.count)
			VECTOR_PUSH(&ret->gains, 0);
		ret->gains.items[number] = fmax(ret->gains.items[number],
						table_cell_named(curves, row, "gain_high")->real);
	}
	return NULL;
}

void ceilings_deinit(struct ceilings *ceilings)
{
	lvr_intern_deinit(&ceilings->names);
	free(ceilings->gains.items);
}
