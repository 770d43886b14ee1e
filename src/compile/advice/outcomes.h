/* What `lever build run` learnt by trying edits. It is kept with the traces, as JSON. */
#ifndef LEVER_COMPILE_ADVICE_OUTCOMES_H
#define LEVER_COMPILE_ADVICE_OUTCOMES_H

#include "compile/advice/edits.h"

struct error *whatif_outcomes_write(const struct build_whatif *whatif, const char *folder,
				    const whatif_edit_list *edits);

/** NULL if the folder has none, which the two below take too. */
json_t *whatif_outcomes_read(const char *folder);

/** Before build_whatif_settle(). */
void whatif_outcomes_recall_timings(struct build_whatif *whatif, const json_t *outcomes);

/** Make the edits that were tried as they were afterwards. */
void whatif_outcomes_recall(struct build_whatif *whatif, const json_t *outcomes,
			    whatif_edit_list *edits);

#endif
