#include "util/document.h"

#include "util/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP (64u << 10)

struct error *document_read(const char *path, char **ret, size_t *ret_size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", path, strerror(errno));
	struct stat status;
	bool too_large = fstat(fd, &status) == 0 && status.st_size > DOCUMENT_MAX;

	struct input input;
	VECTOR(char) text = { 0 };
	input_init(&input, fd, path);
	size_t got;
	do {
		VECTOR_RESERVE(&text, text.count + STEP + 1);
		got = input_read(&input, text.items + text.count, STEP);
		text.count += got;
		too_large |= text.count > DOCUMENT_MAX;
	} while (got == STEP && !too_large);

	struct error *err = input_take_error(&input);
	if (!err && too_large)
		err = error_failed("%s: larger than 1 GiB, which is the limit for such a file",
				   path);
	if (!err && input.damage)
		err = error_failed("%s: %s", path, input.damage);
	input_deinit(&input);
	close(fd);
	if (err) {
		free(text.items);
		return err;
	}
	text.items[text.count] = '\0';
	while (strncmp(text.items, "\xef\xbb\xbf", 3) == 0)
		memmove(text.items, text.items + 3, (text.count -= 3) + 1);
	*ret = text.items;
	if (ret_size)
		*ret_size = text.count;
	return NULL;
}

struct error *document_read_json(const char *path, enum error_kind kind, json_t **ret)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = document_read(path, &text, &size);
	if (err) {
		err->kind = kind;
		return err;
	}
	json_error_t problem;
	*ret = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
	return *ret ? NULL :
		      error_create(kind, "%s:%d:%d: not JSON: %s", path, problem.line,
				   problem.column, problem.text);
}

json_t *document_try_json(const char *path)
{
	json_t *value = NULL;
	error_destroy(document_read_json(path, ERROR_FAILED, &value));
	return value;
}

char *document_next_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");
	if (!*line)
		return NULL;
	*rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}
