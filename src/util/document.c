#include "util/document.h"

#include "util/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct error *document_read(const char *path, char **ret, size_t *ret_size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", path, strerror(errno));
	struct input input;
	size_t size = 0;
	input_init(&input, fd, path);
	struct error *err = input_read_all(&input, ret, &size);
	input_deinit(&input);
	close(fd);
	while (!err && strncmp(*ret, "\xef\xbb\xbf", 3) == 0)
		memmove(*ret, *ret + 3, (size -= 3) + 1);
	if (ret_size)
		*ret_size = size;
	return err;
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
