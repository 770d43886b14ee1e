/* An edit's precompiled header, built and used with the options that CMake would give. */
#include "compile/advice/steps.h"
#include "compile/file.h"
#include "compile/run/process.h"
#include "compile/trial/pair.h"
#include "compile/trial/task.h"
#include "util/nomalloc/sys.h"

#include <unistd.h>

void pch_add_include(const struct whatif_unit *unit, const char *header, struct strings *ret)
{
	if (unit->compiler == COMPILER_CLANG)
		build_words_add(ret, "-Xclang", "-include", "-Xclang", header, NULL);
	else
		build_words_add(ret, "-include", header, NULL);
}

/** gcc finds it by this name. To be freed. */
static char *compiled_name(const char *header)
{
	return format("%s.gch", header);
}

void pch_add_use(const struct whatif_unit *unit, const char *header, struct strings *ret)
{
	AUTO_FREE char *compiled = compiled_name(header);
	if (unit->compiler == COMPILER_CLANG)
		build_words_add(ret, "-Xclang", "-include-pch", "-Xclang", compiled, NULL);
	build_words_add(ret, "-Werror=invalid-pch", NULL);
}

void pch_discard(struct trial *trial)
{
	AUTO_FREE char *compiled = trial->pch ? compiled_name(trial->pch) : NULL;
	if (compiled) // It is large.
		unlink(compiled);
	free(trial->pch);
	trial->pch = NULL;
}

static char *write_header(struct trial *trial, const struct whatif_unit *unit)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	AUTO_FREE char *text = format("#pragma %s system_header\n",
				      unit->compiler == COMPILER_CLANG ? "clang" : "GCC");
	for (size_t i = 0; i < trial->edit->headers.count; i++) {
		uint32_t header = trial->edit->headers.items[i];
		const struct whatif_file *file = &whatif->files.items[header];
		AUTO_FREE char *name =
			file->own ? format("\"%s\"", file->path) : whatif_spell(whatif, header);
		format_append(&text, "#include %s\n", name);
	}
	char *path = workshop_name(trial->workshop, ".h");
	error_destroy(build_file_write(path, str_from(text))); // The compiler will say so.
	return path;
}

struct precompiling {
	struct trial *trial;
	char *messages;
	int64_t cpu_ns;
	bool done;
	double then_ns, now_ns; // What the units that were compiled meanwhile took.
};

static void precompile(void *argument)
{
	struct precompiling *it = argument;
	struct trial *trial = it->trial;
	const struct whatif_unit *unit =
		&trial->workshop->whatif->units.items[trial->edit->units.items[0]];
	trial->pch = write_header(trial, unit);
	AUTO_FREE char *source = workshop_write_source(trial->workshop, unit, "\n");
	AUTO_FREE char *compiled = compiled_name(trial->pch);
	CLEANUP(strings_deinit) struct strings words = { 0 };
	workshop_options(trial->workshop, unit, TREE_USERS, &words);
	pch_add_include(unit, trial->pch, &words);
	if (unit->compiler == COMPILER_CLANG)
		build_words_add(&words, "-fpch-instantiate-templates", "-Xclang", "-emit-pch",
				NULL);
	build_words_add(&words, "-x", whatif_is_c(unit) ? "c-header" : "c++-header", "-c", source,
			"-o", compiled, NULL);
	it->cpu_ns = workshop_run(trial->workshop, &words, &it->messages);
	STORE(&it->done, true);
}

/** The header has no counterpart in the build, so units show how fast the machine is meanwhile. */
static void keep_pace(void *argument)
{
	struct precompiling *it = argument;
	struct workshop *workshop = it->trial->workshop;
	const whatif_numbers *units = &it->trial->edit->units;
	AUTO_FREE char *object = workshop_name(workshop, ".o");
	for (size_t i = 0; i < units->count && !LOAD(&it->done); i++) {
		const struct whatif_unit *unit = &workshop->whatif->units.items[units->items[i]];
		int64_t cpu_ns = workshop_compile(workshop, unit, TREE_USERS, object, NULL);
		it->then_ns += cpu_ns < 0 ? 0 : unit->cpu;
		it->now_ns += (double)GREATER(cpu_ns, 0);
	}
}

char *pch_build(struct trial *trial, bool timed)
{
	struct precompiling it = { .trial = trial };
	pch_discard(trial);
	// Twice its length, since each unit's time in the build is noisy too.
	if (timed)
		pair_run((struct pair_side){ precompile, &it, 1 },
			 (struct pair_side){ keep_pace, &it, 2 }, 0);
	else
		precompile(&it);
	trial->pch_cpu = (double)it.cpu_ns * (it.now_ns > 0 ? it.then_ns / it.now_ns : 1);
	AUTO_FREE char *messages = it.messages;
	return it.cpu_ns < 0 ? messages_first_error(trial->workshop, messages) : NULL;
}
