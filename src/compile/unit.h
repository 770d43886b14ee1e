/* What a compiler's trace leaves out: the command that ran, and the whole graph of includes. */
#ifndef LEVER_COMPILE_UNIT_H
#define LEVER_COMPILE_UNIT_H

#include "compile/agent/compiler.h"
#include "util/document.h"
#include "util/nomalloc/intern.h"

// `lever build run` keeps these beside each trace, under its name.
#define BUILD_UNIT_SUFFIX ".unit"
#define BUILD_INCLUDES_SUFFIX ".includes"
// And these in each folder of traces.
#define BUILD_INFO_FILE "build.info"
#define BUILD_LOG_FILE "ninja.log"
#define BUILD_OUTCOMES_FILE "edits.tried"

/** Starts zeroed. Paths are absolute. */
struct build_unit {
	char *source, *object; // The object may be NULL.
	char *directory;
	struct strings arguments; // From the compiler's name on.
	enum build_compiler compiler;
	bool launched; // By lever, which measured the rest.
	bool untraced; // Its compiler wrote no trace, so lever wrote one of a single event.
	int64_t granularity;
	int64_t start_ns, wall_ns, cpu_ns;
	int status;
};

void build_unit_deinit(struct build_unit *unit);
void build_unit_copy(struct build_unit *to, const struct build_unit *from);

/** False if `path` does not hold one. */
bool build_unit_read(const char *path, struct build_unit *ret);
struct error *build_unit_write(const char *path, const struct build_unit *unit);

struct build_included {
	uint32_t lines; // That are not blank after preprocessing; its own only.
	uint32_t includer; // The file that first included it.
	bool system;
};

struct build_include {
	uint32_t from, to;
	uint32_t line; // 0 for one that the command line asks for.
};

/** Has the includes that a guard skipped too. Starts zeroed. File 0 is the source. */
struct build_includes {
	struct intern paths; // Absolute and resolved.
	VECTOR(struct build_included) files;
	VECTOR(struct build_include) edges; // As the preprocessor met them.
	uint64_t code_lines; // As `lever build tus` counts them.
};

void build_includes_deinit(struct build_includes *includes);

/** The file's number, which is new if it is the last. */
uint32_t build_includes_add(struct build_includes *includes, const char *path, uint32_t includer,
			    bool system);

/** False if `path` does not hold one. */
bool build_includes_read(const char *path, struct build_includes *ret);
struct error *build_includes_write(const char *path, const struct build_includes *includes);

/** Lines of C or C++ that are neither blank nor only comment. `text` has a NUL after it. */
uint64_t build_count_code_lines(struct str text);

#endif
