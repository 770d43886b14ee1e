#include "compile/run/worktree.h"

#include "compile/run/process.h"
#include "compile/run/scratch.h"
#include "record/child.h"
#include "util/document.h"
#include "util/path.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define SCRATCH_PREFIX "lever-baseline-"

/** Its error has what it printed. `ret_output` may be NULL. */
static struct error *git(const char *folder, const char *const *arguments, bool tidies,
			 char **ret_output)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	CLEANUP(strings_deinit) struct strings environment = { 0 };
	CLEANUP(lvr_buffer_deinit) struct buffer output = { 0 };
	// Within a hook these name the user's index and tree, which a checkout would then change.
	for (char **entry = environ; *entry; entry++) {
		if (strncmp(*entry, "GIT_INDEX_FILE=", 15) != 0 &&
		    strncmp(*entry, "GIT_DIR=", 8) != 0 &&
		    strncmp(*entry, "GIT_WORK_TREE=", 14) != 0)
			build_words_add(&environment, *entry, NULL);
	}
	environment_set(&environment, "GIT_TERMINAL_PROMPT", "0");
	build_words_add(&words, "git", "-C", folder, "-c", "core.hooksPath=/dev/null", NULL);
	// Only local objects are used: a partial clone would fetch what it lacks.
	environment_set(&environment, "GIT_ALLOW_PROTOCOL", "file");
	for (const char *const *argument = arguments; *argument; argument++)
		build_words_add(&words, *argument, NULL);

	struct error *err = build_process_run(&(struct build_process){
		words.items, NULL, &environment, &output, ERRORS_WITH_OUTPUT, .tidies = tidies });
	while (output.size && output.data[output.size - 1] == '\n')
		output.data[--output.size] = '\0';
	if (err && output.size && !build_interrupted()) {
		error_destroy(err);
		err = error_failed("git %s: %s", arguments[0], output.data);
	}
	if (ret_output)
		*ret_output = format("%s", output.size ? output.data : "");
	return err;
}

/** Git still lists a killed lever's checkout once its folder has gone. */
static void forget_vanished(const char *repository)
{
	AUTO_FREE char *list = NULL;
	error_destroy(git(repository, (const char *[]){ "worktree", "list", "--porcelain", NULL },
			  false, &list));
	for (char *rest = list, *line; (line = document_next_line(&rest));) {
		if (fnmatch("worktree */" SCRATCH_PREFIX "*/baseline", line, 0) != 0)
			continue;
		const char *path = strchr(line, ' ') + 1;
		if (!path_is_folder(path))
			error_destroy(git(repository,
					  (const char *[]){ "worktree", "remove", "--force",
							    "--force", path, NULL },
					  false, NULL));
	}
}

static struct error *add_submodules(const char *original, const char *checkout);

/** The copy borrows the objects of the user's own, and writes nothing there. */
static struct error *add_submodule(const char *original, const char *copy, const char *commit)
{
	struct error *err = git(original,
				(const char *[]){ "clone", "--quiet", "--shared", "--no-checkout",
						  original, copy, NULL },
				false, NULL);
	if (err)
		return err;
	err = git(copy, (const char *[]){ "checkout", "--quiet", "--detach", commit, NULL }, false,
		  NULL);
	if (!err || build_interrupted())
		return err ? err : add_submodules(original, copy);
	struct error *told = error_failed(
		"--baseline-ref: cannot check out commit %s of the submodule %s; fetch it there first (%s)",
		commit, original, err->message);
	error_destroy(err);
	return told;
}

/** Only those that the user has checked out. The others stay empty, as they are for the user. */
static struct error *add_submodules(const char *original, const char *checkout)
{
	if (!path_has(checkout, ".gitmodules"))
		return NULL;
	AUTO_FREE char *list = NULL;
	struct error *err =
		git(checkout,
		    (const char *[]){ "-c", "core.quotePath=false", "ls-files", "--stage", NULL },
		    false, &list);
	// A submodule's line is "160000 COMMIT 0", a tab, and its path.
	for (char *rest = list, *line; !err && (line = document_next_line(&rest));) {
		char *fields = strsep(&line, "\t");
		if (!line || strcmp(strsep(&fields, " "), "160000") != 0 || !fields)
			continue;
		AUTO_FREE char *from = path_join(original, line);
		AUTO_FREE char *to = path_join(checkout, line);
		if (path_has(from, ".git"))
			err = add_submodule(from, to, strsep(&fields, " "));
	}
	return err;
}

struct error *build_worktree_create(struct build_worktree *worktree, const char *repository,
				    const char *ref)
{
	if (!path_has(repository, ".git"))
		return error_failed("--baseline-ref: %s is not in a git repository", repository);
	AUTO_FREE char *wanted = format("%s^{commit}", ref);
	AUTO_FREE char *commit = NULL;
	struct error *err = git(repository,
				(const char *[]){ "rev-parse", "--verify", "--quiet",
						  "--end-of-options", wanted, NULL },
				false, &commit);
	if (err && !*commit && strstr(err->message, "exited")) {
		error_destroy(err);
		return error_failed(
			"--baseline-ref: %s has no commit '%s'; in a shallow clone, fetch it "
			"first",
			repository, ref);
	}
	if (err)
		return err;

	err = build_scratch_create(SCRATCH_PREFIX, &worktree->scratch);
	if (err)
		return err;
	forget_vanished(repository);
	worktree->repository = format("%s", repository);
	worktree->path = path_join(worktree->scratch, "baseline");
	// A warning, such as of an ambiguous name, comes before the commit.
	const char *last_line = strrchr(commit, '\n');
	err = git(repository,
		  (const char *[]){ "worktree", "add", "--quiet", "--detach", worktree->path,
				    last_line ? last_line + 1 : commit, NULL },
		  false, NULL);
	return err ? err : add_submodules(repository, worktree->path);
}

struct error *build_worktree_remove(struct build_worktree *worktree)
{
	if (!worktree->scratch)
		return NULL;
	// This fails if the checkout never began. Twice --force is for one that was cut short.
	const char *const arguments[] = { "worktree", "remove",	      "--force",
					  "--force",  worktree->path, NULL };
	struct error *refused = git(worktree->repository, arguments, true, NULL);
	struct error *err = path_remove(worktree->scratch);
	if (refused)
		error_destroy(git(worktree->repository, arguments, true, NULL));
	error_destroy(refused);
	free(worktree->repository);
	free(worktree->scratch);
	free(worktree->path);
	*worktree = (struct build_worktree){ 0 };
	return err;
}
