/* What each of Chrome's events becomes in a store. */
#ifndef LEVER_IMPORT_CHROME_STORE_H
#define LEVER_IMPORT_CHROME_STORE_H

#include "import/chrome_parse.h"
#include "import/store.h"

/** Take in a parser's events, which are the next in the file. Call chrome_profiles_finish() after
 * the last. */
void chrome_store_events(struct store *store, struct parser *parser);

/** The same, with this track in place of the thread that their ids name. */
void chrome_store_events_on(struct store *store, struct parser *parser, uint32_t track);

#endif
