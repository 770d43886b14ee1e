/* A build as `whatif` sees it: its units, the files that they read, and what each of those costs.
 */
#ifndef LEVER_COMPILE_ADVICE_WHATIF_H
#define LEVER_COMPILE_ADVICE_WHATIF_H

#include "compile/advice/reach.h"
#include "compile/analysis/digest.h"
#include "compile/plan.h"
#include "util/error.h"

#include <pthread.h>

/** Numbers of units, or of files. Starts zeroed. */
typedef VECTOR(uint32_t) whatif_numbers;

struct whatif_file {
	char *path; // Absolute.
	bool own; // It is the project's, and not the system's.
	bool generated;
	bool merged; // It is a source that another includes, as in a unity build.
	bool precompiled; // It is in a precompiled header.
};

/** Times, and the costs in `reach`, are nanoseconds of CPU. */
struct whatif_unit {
	struct build_label label;
	struct build_unit command;
	int64_t start_ns, wall_ns;
	double cpu, in_headers, start_up;
	uint32_t flags; // Units with the same number have the same language and options.
	enum build_compiler compiler;
	bool timed; // Its trace has times for its headers. If not, they are costed by their lines.
	bool uses_pch, makes_pch, is_unity;
	struct build_reach reach; // Has no nodes if its includes are unknown.
	uint32_t step;
};

/** What CMake calls a target. In any other build, the units that have the same options. */
struct whatif_target {
	char *name;
	char *folder; // Where CMake builds it; NULL if CMake does not.
	whatif_numbers units; // In the order in which the project lists them.
	bool is_program;
};

/** What a source that includes one header took, over one that includes none. */
struct whatif_timing {
	uint32_t header;
	double cpu;
};

struct build_whatif {
	pthread_mutex_t lock;
	struct intern names, flag_sets;
	VECTOR(struct whatif_file) files; // By the number of their name.
	VECTOR(struct whatif_unit) units;
	VECTOR(struct whatif_target) targets;
	// For compilers that cannot trace: their leading headers, and an empty source.
	VECTOR(struct whatif_timing) timings;
	double empty_cpu;
	bool tried; // The leading edits have been compiled.
	size_t graphless; // Units with no graph of includes.
	double cpu; // Of all units.
	int64_t last_build_ns; // Its wall time in Ninja's log; 0 if there is no log.
	const char *root;
	char *build_dir; // NULL unless the build has a folder with none of the project's files.
	char *cmake_source; // The folder of the top CMakeLists.txt, or NULL.
};

void build_whatif_init(struct build_whatif *whatif);
void build_whatif_deinit(struct build_whatif *whatif);

/** From any thread. */
void build_whatif_add(struct build_whatif *whatif, const struct build_digest *digest);

/**
 * After the last unit. Puts the units in order, and matches them to the steps of `plan`, adding any
 * that it lacks. Borrows the root of `place`.
 */
void build_whatif_settle(struct build_whatif *whatif, struct build_plan *plan,
			 struct build_place place);

/** The most compiles that ran at once, of those that lever launched. */
size_t build_whatif_peak(const struct build_whatif *whatif);

/** In project.c: find the targets, and the files that are not to be edited. */
void whatif_survey(struct build_whatif *whatif, const struct build_plan *plan,
		   const char *build_dir);

/** In costs.c: give costs to the headers of units whose compiler cannot trace them. */
void whatif_cost_by_lines(struct build_whatif *whatif);

static inline const char *whatif_name(const struct build_whatif *whatif, uint32_t file)
{
	return intern_get(&whatif->names, file).data;
}

static inline bool whatif_is_editable(const struct build_whatif *whatif, uint32_t file)
{
	const struct whatif_file *it = &whatif->files.items[file];
	return it->own && !it->generated && !it->merged && !it->precompiled;
}

static inline uint32_t whatif_source_of(const struct build_whatif *whatif, uint32_t unit)
{
	return whatif->units.items[unit].reach.nodes[0].file;
}

/** The first unit that reads a file, and the file's node there; or NULL. */
const struct whatif_unit *whatif_user_of(const struct build_whatif *whatif, uint32_t file,
					 uint32_t *ret_node);

/** CMake's name for the language of a source: "C" or "CXX". NULL for any other. */
const char *whatif_language(const char *source);

static inline bool whatif_is_c(const struct whatif_unit *unit)
{
	const char *language = whatif_language(unit->command.source);
	return language && strcmp(language, "C") == 0;
}

/** Whether a file's name is that of a header, and not of a source or a piece of one. */
bool whatif_is_header(const char *path);

bool whatif_numbers_have(const whatif_numbers *numbers, uint32_t number);

#endif
