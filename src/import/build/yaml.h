/* Part of a YAML file as JSON, with plain scalars typed by YAML 1.1's rules. */
#ifndef LEVER_IMPORT_BUILD_YAML_H
#define LEVER_IMPORT_BUILD_YAML_H

#include "base/build/document.h"

/** The value of one top-level key. `*ret` is NULL if there is none. Errors are of usage. */
struct error *build_yaml_read(const char *path, const char *key, json_t **ret);

#endif
