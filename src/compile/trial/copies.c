/* The workshop's two copies of the project's files: one as they are, and one to edit. */
#include "compile/file.h"
#include "compile/trial/patch.h"
#include "compile/trial/workshop.h"
#include "util/number.h"
#include "util/path.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_new(struct workshop *workshop, const char *path)
{
	uint32_t known = intern_count(&workshop->copied);
	return intern_number(&workshop->copied, str_from(path)) == known;
}

/** CMake's generated files include by absolute paths, which must lead to the copies too. */
static struct error *write_copy(const struct workshop *workshop, enum tree tree, const char *path,
				const char *text)
{
	static const char absolute[] = "#include \"/";
	AUTO_FREE char *led = format("%s", "");
	for (const char *at; (at = strstr(text, absolute)); text = at + strlen(absolute))
		format_append(&led, "%.*s#include \"%s/", (int)(at - text), text,
			      workshop->trees[tree]);
	format_append(&led, "%s", text);
	AUTO_FREE char *copy = format("%s%s", workshop->trees[tree], path);
	// A record from elsewhere could name anything.
	AUTO_FREE char *resolved = path_resolve(copy);
	if (!path_within(resolved, workshop->trees[tree]))
		return error_failed("%s: cannot be copied", path);
	return build_file_write(copy, str_from(led));
}

static struct error *copy_file(const struct workshop *workshop, const char *path)
{
	AUTO_FREE char *text = NULL;
	struct error *err = document_read(path, &text, NULL);
	for (enum tree tree = TREE_OLD; tree < TREES && !err; tree++)
		err = write_copy(workshop, tree, path, text);
	return err;
}

/** With its links, as builds often gather their headers in a folder of them. */
static struct error *copy_folder(const struct workshop *workshop, const char *path)
{
	struct error *err = NULL;
	for (enum tree tree = TREE_OLD; tree < TREES && !err; tree++) {
		AUTO_FREE char *copy = format("%s%s", workshop->trees[tree], path);
		err = path_make_folders(copy);
		DIR *folder = err ? NULL : opendir(path);
		for (const struct dirent *entry; folder && !err && (entry = readdir(folder));) {
			AUTO_FREE char *name = path_join(path, entry->d_name);
			struct stat status;
			if (lstat(name, &status) != 0 || !S_ISLNK(status.st_mode))
				continue;
			AUTO_FREE char *end = path_resolve(name);
			AUTO_FREE char *to = format("%s%s", workshop->trees[tree], end);
			AUTO_FREE char *link = path_join(copy, entry->d_name);
			if (symlink(to, link) != 0)
				err = error_failed("%s: cannot be copied", name);
		}
		if (folder)
			closedir(folder);
	}
	return err;
}

struct error *workshop_copy_unit(struct workshop *workshop, const struct whatif_unit *unit)
{
	const struct build_whatif *whatif = workshop->whatif;
	CLEANUP(strings_deinit) struct strings folders = { 0 };
	CLEANUP(strings_deinit) struct strings copied = { 0 };
	workshop_include_folders(unit, &folders);
	struct error *err = NULL;
	for (size_t i = 0; i < folders.count && !err; i++) {
		if (!workshop_is_copied(whatif, unit, folders.items[i]))
			continue;
		strings_add(&copied, "%s", folders.items[i]);
		if (is_new(workshop, folders.items[i]))
			err = copy_folder(workshop, folders.items[i]);
	}
	for (uint32_t i = 0; i < unit->reach.count && !err; i++) {
		const struct whatif_file *file = &whatif->files.items[unit->reach.nodes[i].file];
		bool needed = file->own;
		for (size_t j = 0; j < copied.count; j++)
			needed |= path_within(file->path, copied.items[j]) != NULL;
		if (needed && is_new(workshop, file->path))
			err = copy_file(workshop, file->path);
	}
	return err;
}

struct error *workshop_apply(struct workshop *workshop, const struct whatif_edit *edit, bool undo)
{
	const struct build_whatif *whatif = workshop->whatif;
	struct error *err = NULL;
	for (uint32_t file = 0; file < whatif->files.count && !err; file++) {
		if (!patch_touches(edit, file))
			continue;
		const char *path = whatif->files.items[file].path;
		if (is_new(workshop, path) || undo)
			err = copy_file(workshop, path);
		AUTO_FREE char *text = undo ? NULL : patch_edited_text(whatif, edit, file);
		if (text && !err)
			err = write_copy(workshop, TREE_NEW, path, text);
	}
	return err;
}
