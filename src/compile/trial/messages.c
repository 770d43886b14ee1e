/* Reads the errors of gcc, clang and nvcc, in the C locale. */
#include "compile/trial/sameness.h"
#include "compile/trial/task.h"

#include <ctype.h>

static bool is_error(const char *line)
{
	return *line != ' ' && strstr(line, "error: ");
}

/** Its first line if none is an error. To be freed. */
static char *first_error(const char *messages)
{
	AUTO_FREE char *text = format("%s", messages);
	for (char *rest = text, *line; (line = document_next_line(&rest));) {
		if (is_error(line))
			return format("%s", line);
	}
	return format("%s", text);
}

char *messages_first_error(const struct workshop *workshop, const char *messages)
{
	AUTO_FREE char *line = first_error(messages);
	return workshop_retell(workshop, *line ? line : "the compiler failed, and said nothing");
}

bool messages_lack_file(const char *messages)
{
	AUTO_FREE char *line = first_error(messages);
	return strstr(line, "No such file") || strstr(line, "' file not found");
}

/** The file in "PATH:12", "PATH(12)" or "In file included from PATH:12"; or BUILD_NONE. */
static uint32_t file_named_in(const struct workshop *workshop, const char *line)
{
	const char *from = strstr(line, "from /"), *start = *line == '/' || !from ? line : from + 5;
	for (const char *end = start; (end = strpbrk(end, ":(")); end++) {
		if (!isdigit((unsigned char)end[1]))
			continue;
		AUTO_FREE char *path = format("%.*s", (int)(end - start), start);
		return workshop_find(workshop, path, &(enum tree){ 0 });
	}
	return BUILD_NONE;
}

void messages_blame(const struct workshop *workshop, const char *messages, const bool *suspects,
		    whatif_numbers *ret)
{
	AUTO_FREE char *text = format("%s", messages);
	// gcc says how it came to an error before it, and clang after it.
	uint32_t last = BUILD_NONE;
	bool unblamed = false;
	for (char *rest = text, *line; (line = document_next_line(&rest));) {
		uint32_t file = file_named_in(workshop, line);
		bool suspect = file != BUILD_NONE && suspects[file];
		// A note may point at an earlier definition, which is not to blame.
		if (suspect && (unblamed || !strstr(line, "note: ")))
			last = file;
		unblamed |= is_error(line);
		if (!unblamed || last == BUILD_NONE)
			continue;
		if (!whatif_numbers_have(ret, last))
			VECTOR_PUSH(ret, last);
		unblamed = false;
	}
}

char *messages_subject(const char *messages)
{
	AUTO_FREE char *line = first_error(messages);
	char *text = strstr(line, "error: "),
	     *type = text ? strstr(text, "incomplete type '") : NULL;
	char *quote = text ? strpbrk(type ? type : text, "'\"") : NULL;
	if (!quote)
		return format("%s", "");
	quote[1 + strcspn(quote + 1, "'\"<(")] = '\0';
	// "class a::B" and "const B" are about B, and so is "a::B variable".
	const char *scope = strrchr(quote, ':'), *rest = scope ? scope : quote;
	struct str name = sameness_next_name(&rest);
	for (struct str next; !scope && (next = sameness_next_name(&rest)).size;)
		name = next;
	return format("%.*s", (int)name.size, name.data);
}
