/* Files that appear whole or not at all, and JSON as Python's json module writes it. */
#ifndef LEVER_COMPILE_FILE_H
#define LEVER_COMPILE_FILE_H

#include "util/document.h"
#include "util/memory_out.h"
#include "util/nomalloc/json_writer.h"

/** Also makes its folder. A file of another `kind` is refused; NULL is for lever's own names. */
struct error *build_file_create(struct out *out, const char *path, file_kind *kind);
struct error *build_file_close(struct out *out, const char *path);
struct error *build_file_write(const char *path, struct str text);
/** Decompresses it on the way, as document_read() does. */
struct error *build_file_copy(const char *from, const char *to);
struct error *build_file_write_json(const char *path, const json_t *value, enum json_layout layout);

/** In ASCII alone. JSON_INDENTED also sorts the keys. */
void build_put_json(struct out *out, const json_t *value, enum json_layout layout);

/** As Python spells a float: 1.0, 1e-05. */
void build_put_json_real(struct json_writer *json, double value);

#endif
