#include "compile/trial/workshop.h"

#include "compile/file.h"
#include "compile/run/process.h"
#include "compile/run/scratch.h"
#include "compile/trial/sameness.h"
#include "record/child.h"
#include "util/nomalloc/sys.h"
#include "util/number.h"
#include "util/path.h"

struct error *workshop_open(struct workshop *workshop, const struct build_whatif *whatif,
			    size_t jobs, int64_t budget_ns)
{
	*workshop = (struct workshop){ .whatif = whatif, .jobs = jobs, .budget_ns = budget_ns };
	build_interrupts_catch();
	struct error *err = build_scratch_create("lever-trial-", &workshop->folder);
	if (err)
		return err;
	workshop->trees[TREE_USERS] = format("%s", "");
	workshop->trees[TREE_OLD] = path_join(workshop->folder, "old");
	workshop->trees[TREE_NEW] = path_join(workshop->folder, "new");
	workshop->fingerprints = allocate(whatif->units.count, sizeof(struct fingerprint *));
	for (uint32_t i = 0; i < whatif->files.count; i++) {
		struct str path = str_from(whatif->files.items[i].path);
		if (intern_number(&workshop->paths, path) == workshop->files.count)
			VECTOR_PUSH(&workshop->files, i);
	}
	return NULL;
}

void workshop_close(struct workshop *workshop)
{
	if (workshop->folder)
		error_destroy(path_remove(workshop->folder));
	build_interrupts_release();
	for (size_t i = 0; workshop->fingerprints && i < workshop->whatif->units.count; i++)
		fingerprint_destroy(workshop->fingerprints[i]);
	free(workshop->fingerprints);
	for (int tree = 0; tree < TREES; tree++)
		free(workshop->trees[tree]);
	free(workshop->folder);
	free(workshop->files.items);
	lvr_intern_deinit(&workshop->paths);
	lvr_intern_deinit(&workshop->copied);
}

double workshop_left(const struct workshop *workshop)
{
	return (double)(workshop->budget_ns - LOAD(&workshop->spent_ns));
}

char *workshop_name(struct workshop *workshop, const char *ending)
{
	return format("%s/%u%s", workshop->folder, FETCH_ADD(&workshop->names, 1), ending);
}

uint32_t workshop_find(const struct workshop *workshop, const char *path, enum tree *ret_tree)
{
	if (*path != '/')
		return BUILD_NONE;
	AUTO_FREE char *resolved = path_resolve(path);
	*ret_tree = path_within(resolved, workshop->trees[TREE_OLD]) ? TREE_OLD :
		    path_within(resolved, workshop->trees[TREE_NEW]) ? TREE_NEW :
								       TREE_USERS;
	uint32_t number = lvr_intern_find(&workshop->paths,
					  str_from(resolved + strlen(workshop->trees[*ret_tree])));
	return number == BUILD_NONE ? BUILD_NONE : workshop->files.items[number];
}

/** Take each `part` out of `text`. */
static void strike(char *text, const char *part)
{
	for (size_t size = strlen(part); (text = strstr(text, part));)
		memmove(text, text + size, strlen(text + size) + 1);
}

char *workshop_retell(const struct workshop *workshop, const char *text)
{
	char *told = format("%s", text);
	AUTO_FREE char *root = format("%s/", workshop->whatif->root);
	strike(told, workshop->trees[TREE_OLD]);
	strike(told, workshop->trees[TREE_NEW]);
	if (strlen(workshop->whatif->root) > 1)
		strike(told, root);
	return told;
}

int64_t workshop_run(struct workshop *workshop, struct strings *words, char **ret_output)
{
	CLEANUP(strings_deinit) struct strings environment;
	environment_init(&environment);
	environment_set(&environment, "CCACHE_DISABLE", "1");
	environment_set(&environment, "DISTCC_HOSTS", "localhost");
	environment_set(&environment, "ICECC", "no");
	environment_set(&environment, "LC_ALL", "C"); // Its messages are parsed.
	environment_set(&environment, "TMPDIR", workshop->folder);
	environment_set(&environment, "PWD", workshop->folder);
	CLEANUP(lvr_buffer_deinit) struct buffer output = { 0 };
	int64_t cpu_ns = 0;
	build_words_add(words, NULL);
	struct error *err = build_process_run(
		&(struct build_process){ words->items, workshop->folder, &environment, &output,
					 ERRORS_WITH_OUTPUT, .cpu_ns = &cpu_ns });
	FETCH_ADD(&workshop->spent_ns, cpu_ns);
	if (ret_output)
		*ret_output = format("%s", output.size ? output.data : err ? err->message : "");
	if (err)
		cpu_ns = -1;
	error_destroy(err);
	return cpu_ns;
}

int64_t workshop_compile(struct workshop *workshop, const struct whatif_unit *unit, enum tree tree,
			 const char *object, char **ret_output)
{
	AUTO_FREE char *source = format("%s%s", workshop->trees[tree], unit->command.source);
	CLEANUP(strings_deinit) struct strings words = { 0 };
	workshop_options(workshop, unit, tree, &words);
	build_words_add(&words, "-c", source, "-o", object, NULL);
	return workshop_run(workshop, &words, ret_output);
}

char *workshop_write_source(struct workshop *workshop, const struct whatif_unit *unit,
			    const char *text)
{
	char *path = workshop_name(workshop, whatif_is_c(unit) ? ".c" : ".cxx");
	error_destroy(build_file_write(path, str_from(text))); // The compiler will say so.
	return path;
}
