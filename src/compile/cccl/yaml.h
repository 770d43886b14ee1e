/* Part of a YAML file as JSON, with plain scalars typed by YAML 1.1's rules. */
#ifndef LEVER_COMPILE_CCCL_YAML_H
#define LEVER_COMPILE_CCCL_YAML_H

#include "util/document.h"

/** The value of one top-level key. `*ret` is NULL if there is none. Errors are of usage. */
struct error *build_yaml_read(const char *path, const char *key, json_t **ret);

#endif
