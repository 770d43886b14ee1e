/* The job matrix of a GitHub workflow, from a list of benchmark configs. */
#ifndef LEVER_EXPORT_BUILD_MATRIX_H
#define LEVER_EXPORT_BUILD_MATRIX_H

#include "base/build/document.h"

/** Check each of `configs`, which `where` names, and add its entry to the array `entries`. */
struct error *build_matrix_expand(const json_t *configs, const char *where, json_t *entries);

#endif
