/* A file or pipe as a stream of bytes, decompressed and converted from UTF-16 as its content asks.
 */
#ifndef LEVER_UTIL_INPUT_H
#define LEVER_UTIL_INPUT_H

#include "util/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INPUT_PEEK_MAX (64u << 10)
#define INPUT_WHOLE_MAX (1u << 30) // Of a file that is read whole.

// Real traces inflate 5 to 50 times. Past both of these, an input is refused.
#define INFLATION_MAX 200
#define INFLATION_FREE_BYTES (256u << 20)

struct input {
	const char *name;
	int fd;
	struct layer *top;
	bool seekable; // A plain file, read from its start: input_read_at() works.
	uint64_t consumed; // Bytes of the file itself.
	struct error *error; // Reading failed; what came before is not to be trusted as complete.
	char *damage; // Compressed data was cut off or corrupt; what came before is good.
};

/** Both are borrowed. Failures show in `error`, now or later. */
void input_init(struct input *input, int fd, const char *name);
void input_deinit(struct input *input);

/** Whether the bytes are the file's own, and so their offsets are too. */
bool input_is_plain(const struct input *input);

/** The first bytes, before any is read. Returns how many: INPUT_PEEK_MAX unless that is all. */
size_t input_peek(struct input *input, const char **ret);

/** Returns less than `size` only at the end or on failure. */
size_t input_read(struct input *input, char *to, size_t size);

/** Instead of input_read(), and from any number of threads at once. */
size_t input_read_at(struct input *input, char *to, size_t size, uint64_t offset);

/** All that is left, with a NUL after it. To be freed. Damaged compression is an error here. */
struct error *input_read_all(struct input *input, char **ret, size_t *ret_size);

/** Copy all that is left to a file with no name, to read it out of order. Close `*ret` if it is not
 * -1. */
struct error *input_spool(struct input *input, int *ret);

/** For a format with compression of its own: set the error if it has given too many bytes. */
void input_check_inflation(struct input *input, uint64_t produced);

/** The caller then owns the error, if there is one. */
struct error *input_take_error(struct input *input);

#endif
