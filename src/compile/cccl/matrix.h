/* The job matrix of a GitHub workflow, from a list of benchmark configs. */
#ifndef LEVER_COMPILE_CCCL_MATRIX_H
#define LEVER_COMPILE_CCCL_MATRIX_H

#include "util/document.h"

/** Check each of `configs`, which `where` names, and add its entry to the array `entries`. */
struct error *build_matrix_expand(const json_t *configs, const char *where, json_t *entries);

#endif
