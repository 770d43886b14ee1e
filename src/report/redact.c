#include "report/redact.h"

#include "util/nomalloc/buffer.h"
#include "util/number.h"
#include "util/path.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

// What a path cannot go on with, and what it may follow.
#define PATH_ENDS " \t\n\"'`<>|:;,=()[]{}"
// A shorter name of a host, or one of letters alone, could as well be a word of the program's.
#define TELLING_HOST_SIZE 5

void redactor_deinit(struct redactor *redactor)
{
	strings_deinit(&redactor->homes);
	lvr_intern_deinit(&redactor->hosts);
}

void redactor_add_host(struct redactor *redactor, const char *name)
{
	if (isalnum((unsigned char)*name))
		intern_number(&redactor->hosts, str_from(name));
}

void redactor_add_own(struct redactor *redactor)
{
	char host[HOST_NAME_MAX + 1] = "";
	gethostname(host, sizeof(host) - 1);
	redactor_add_host(redactor, host);
	host[strcspn(host, ".")] = '\0';
	redactor_add_host(redactor, host);

	const char *home = getenv("HOME");
	if (!home || *home != '/' || !home[strspn(home, "/")])
		return;
	VECTOR_PUSH(&redactor->homes, path_tidy(home));
	VECTOR_PUSH(&redactor->homes, path_resolve(home));
}

/** The size of the "/NAME" at the start of a path, if more of the path follows; or 0. */
static size_t folder_size(const char *path)
{
	size_t size = *path == '/' ? 1 + strcspn(path + 1, "/" PATH_ENDS) : 0;
	return size > 1 && path[size] == '/' ? size : 0;
}

/** As "/home/" or a cluster's "/home2/" does. */
static bool starts_with_homes(const char *path)
{
	const size_t size = strlen("/home");
	return (strncmp(path, "/home", size) == 0 &&
		path[size + strspn(path + size, "0123456789")] == '/') ||
	       strncmp(path, "/Users/", strlen("/Users/")) == 0;
}

/** The size of the home folder that a path starts with, or 0. */
static size_t home_size(const struct redactor *redactor, const char *path)
{
	for (size_t i = 0; i < redactor->homes.count; i++) {
		size_t size = strlen(redactor->homes.items[i]);
		// strchr() finds the end of the text too.
		if (strncmp(path, redactor->homes.items[i], size) == 0 &&
		    strchr("/" PATH_ENDS, path[size]))
			return size;
	}
	if (strncmp(path, "/root/", strlen("/root/")) == 0)
		return strlen("/root");
	// The homes may be on a file system of their own, as /gpfs/home is.
	size_t at = starts_with_homes(path) ? 0 : folder_size(path);
	if (!starts_with_homes(path + at))
		return 0;
	at += folder_size(path + at);
	return folder_size(path + at) ? at + folder_size(path + at) : 0;
}

/** Not within another path, but perhaps in an option such as -I/usr/include. */
static bool starts_path(const char *text, const char *at)
{
	const char *word = at;
	while (word > text && isalpha((unsigned char)word[-1]))
		word--;
	if (word < at && (word == text || *--word != '-'))
		return false;
	return word == text || strchr("/@" PATH_ENDS, word[-1]) || word[-1] & 0x80;
}

/** lever's own sentences have a host after a rank: "rank 3 on HOST". */
static bool follows_rank(const char *text, const char *at)
{
	const size_t size = strlen(" on ");
	return (size_t)(at - text) > size && strncmp(at - size, " on ", size) == 0 &&
	       isdigit((unsigned char)at[-1 - (ptrdiff_t)size]);
}

/** The size of the longest name of a host that starts at this word, or 0; and its number. */
static size_t host_size(const struct redactor *redactor, const char *text, const char *at,
			uint32_t *ret)
{
	size_t found = 0;
	bool is_telling = false;
	for (size_t size = 1; size <= HOST_NAME_MAX; size++) {
		unsigned char last = (unsigned char)at[size - 1];
		if (!isalnum(last) && last != '-' && last != '.' && last != '_')
			break;
		is_telling |= !isalpha(last);
		if (isalnum((unsigned char)at[size]) ||
		    !((is_telling && size >= TELLING_HOST_SIZE) || follows_rank(text, at)))
			continue;
		uint32_t number = lvr_intern_find(&redactor->hosts, (struct str){ at, size });
		if (number != INTERN_NONE) {
			found = size;
			*ret = number;
		}
	}
	return found;
}

static char *host_label(uint32_t number)
{
	return format("host #%u", number + 1);
}

char *redact_text(const struct redactor *redactor, const char *text)
{
	CLEANUP(lvr_buffer_deinit) struct buffer done = { 0 };
	const char *copied = text;
	for (const char *at = text; redactor && *at; at++) {
		bool starts_word = isalnum((unsigned char)*at) &&
				   (at == text || !isalnum((unsigned char)at[-1]));
		uint32_t host = 0;
		size_t size = *at == '/' && starts_path(text, at) ? home_size(redactor, at) :
			      starts_word ? host_size(redactor, text, at, &host) :
					    0;
		if (!size)
			continue;
		AUTO_FREE char *stand_in = starts_word ? host_label(host) : format("~");
		must(lvr_buffer_append(&done, copied, (size_t)(at - copied)) &&
		     lvr_buffer_append(&done, stand_in, strlen(stand_in)));
		copied = at + size;
		at = copied - 1;
	}
	return format("%.*s%s", (int)done.size, done.size ? done.data : "", copied);
}

void redact_table(const struct redactor *redactor, struct table *table)
{
	for (size_t i = 0; redactor && i < table->cells.count; i++) {
		struct cell *cell = &table->cells.items[i];
		if (cell->kind != CELL_TEXT)
			continue;
		struct str text = intern_get(&table->texts, cell->text);
		const char *column = table->columns.items[i % table->columns.count].name;
		uint32_t host = column && strcmp(column, "host") == 0 ?
					lvr_intern_find(&redactor->hosts, text) :
					INTERN_NONE;
		AUTO_FREE char *shown =
			host == INTERN_NONE ? redact_text(redactor, text.data) : host_label(host);
		// What follows a NUL was not looked at.
		if (!str_equal(str_from(shown), text))
			cell->text = intern_number(&table->texts, str_from(shown));
	}
}

/** Whether any part of a key, such as "process.argv[1]", is one of these words. */
static bool key_has(struct str key, const char *const *words)
{
	for (size_t at = 0, end; at < key.size; at = end + 1) {
		for (end = at; end < key.size && key.data[end] != '.' && key.data[end] != '[';)
			end++;
		for (const char *const *word = words; *word; word++) {
			if (strlen(*word) == end - at &&
			    strncasecmp(key.data + at, *word, end - at) == 0)
				return true;
		}
	}
	return false;
}

bool redact_hides_arg(const struct redactor *redactor, const struct arg *arg)
{
	static const char *const always[] = {
		"host",		"hostname",    "host_name",    "argv", "cmdline", "command_line",
		"command-line", "commandline", "command line", "cwd",  "pwd",	  "home",
		"env",		"environ",     "environment",  NULL
	};
	// One word is more likely a request to a server.
	static const char *const if_several_words[] = { "cmd", "command", NULL };
	if (!redactor || arg->kind != ARG_TEXT)
		return false;
	return key_has(arg->key, always) ||
	       (key_has(arg->key, if_several_words) &&
		(memchr(arg->text.data, ' ', arg->text.size) || str_ends_with(arg->key, STR("]"))));
}

struct str redact_process_name(const struct redactor *redactor, struct str name)
{
	for (size_t i = 0; redactor && i + 2 < name.size; i++) {
		bool starts_argument = name.data[i] == ' ' && name.data[i + 2] != ' ' &&
				       (name.data[i + 1] == '-' || name.data[i + 1] == '/');
		if (starts_argument)
			return (struct str){ name.data, i };
	}
	return name;
}

char *redact_quote(const struct redactor *redactor, const char *path)
{
	size_t size = redactor ? home_size(redactor, path) : 0;
	if (!size || (path[size] && path[size] != '/'))
		return shell_quote(path);
	AUTO_FREE char *rest = path[size] && path[size + 1] ? shell_quote(path + size + 1) : NULL;
	return format("~/%s", rest ? rest : "");
}
