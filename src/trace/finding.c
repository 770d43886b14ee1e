#include "trace/finding.h"

#include <math.h>

void table_add_finding(struct table *table, struct finding finding)
{
	if (!finding.where.file)
		finding.where = table_source(table, finding.row);
	if (!isfinite(finding.weight))
		finding.weight = 0;
	const char **strings[] = { &finding.kind,	&finding.subject, &finding.within,
				   &finding.problem,	&finding.fix,	  &finding.where.file,
				   &finding.where.text, &finding.measure, &finding.lead,
				   &finding.rest };
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (*strings[i])
			*strings[i] = table_format(table, "%s", *strings[i]);
	}
	VECTOR_PUSH(&table->findings, finding);
}
