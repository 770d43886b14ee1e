/* The scope filter: is a symbol declared within the namespaces that a pattern names? */
#ifndef LEVER_COMPILE_CCCL_SCOPE_H
#define LEVER_COMPILE_CCCL_SCOPE_H

#include "util/nomalloc/intern.h"
#include "util/pattern.h"

/** `detail` is a signature, "name [signature]" or a mangled name, with a NUL after it. */
bool build_scope_matches(const struct patterns *pattern, struct str detail, struct buffer *scratch);

#endif
