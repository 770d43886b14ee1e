/* What a file is, by its first bytes. */
#ifndef LEVER_IMPORT_SNIFF_H
#define LEVER_IMPORT_SNIFF_H

#include "util/nomalloc/intern.h"

enum file_kind { FILE_IS_LEVER, FILE_IS_JSON, FILE_IS_OTHER };

/** For FILE_IS_OTHER, `ret_looks` says what it looks like and, if there is one, the way on. */
enum file_kind sniff(struct str head, const char **ret_looks);

#endif
