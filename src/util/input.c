#include "util/input.h"

#include "util/memory.h"
#include "util/nomalloc/sys.h"
#include "util/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define LAYERS_MAX 4
#define BLOCK (64u << 10)

struct layer {
	struct layer *below;
	/** Put some bytes, at least one unless that was all, at `to`. `size` is 4 or more. */
	size_t (*produce)(struct input *input, struct layer *layer, char *to, size_t size);
	bool ended;
	uint64_t produced;
	size_t start, end; // Of what is in `held` and not yet taken.
	char held[INPUT_PEEK_MAX + 4];

	bool within_frame, big_endian;
	z_stream *gzip;
	ZSTD_DStream *zstd;
};

void input_check_inflation(struct input *input, uint64_t produced)
{
	if (produced > INFLATION_FREE_BYTES && produced / INFLATION_MAX > input->consumed &&
	    !input->error)
		input->error = error_failed("%s: inflates more than %d times, which no real trace "
					    "does; if this is one, decompress it first",
					    input->name, INFLATION_MAX);
}

static size_t produce(struct input *input, struct layer *layer, char *to, size_t size)
{
	size_t got = layer->ended || input->error ? 0 : layer->produce(input, layer, to, size);
	layer->ended |= got == 0;
	layer->produced += got;
	input_check_inflation(input, layer->produced);
	return got;
}

/** Hold at least `least` bytes, unless the layer ends first. Returns how many it holds. */
static size_t hold(struct input *input, struct layer *layer, size_t least)
{
	if (layer->end - layer->start < least) {
		memmove(layer->held, layer->held + layer->start, layer->end - layer->start);
		layer->end -= layer->start;
		layer->start = 0;
		while (layer->end < least && !layer->ended)
			layer->end += produce(input, layer, layer->held + layer->end,
					      sizeof(layer->held) - layer->end);
	}
	return layer->end - layer->start;
}

static size_t produce_file(struct input *input, struct layer *layer, char *to, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, to, size));
	(void)layer;
	if (got < 0) {
		input->error = error_failed("%s: %s", input->name, strerror(errno));
		return 0;
	}
	input->consumed += (uint64_t)got;
	return (size_t)got;
}

static void stop_damaged(struct input *input, struct layer *layer, const char *kind,
			 const char *cause)
{
	if (!input->damage)
		input->damage =
			cause ? format("the %s data is damaged (%s), so even what came before "
				       "may be wrong",
				       kind, cause) :
				format("the %s data is cut off", kind);
	layer->ended = true;
}

static size_t produce_gzip(struct input *input, struct layer *layer, char *to, size_t size)
{
	struct layer *below = layer->below;
	z_stream *stream = layer->gzip;
	stream->next_out = (Bytef *)to;
	stream->avail_out = (uInt)(size > 1u << 30 ? 1u << 30 : size);

	while (stream->next_out == (Bytef *)to && !layer->ended) {
		stream->avail_in = (uInt)hold(input, below, 1);
		stream->next_in = (Bytef *)below->held + below->start;
		if (!layer->within_frame && !stream->avail_in)
			break;
		// Tape and some copying tools pad a file with zeros.
		if (!layer->within_frame && !*stream->next_in) {
			below->start++;
			continue;
		}
		int status = inflate(stream, Z_NO_FLUSH);
		below->start = below->end - stream->avail_in;
		layer->within_frame = status != Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else if (status == Z_BUF_ERROR)
			stop_damaged(input, layer, "gzip", NULL);
		else if (status != Z_OK)
			stop_damaged(input, layer, "gzip",
				     stream->msg ? stream->msg : zError(status));
	}
	return (size_t)((char *)stream->next_out - to);
}

static size_t produce_zstd(struct input *input, struct layer *layer, char *to, size_t size)
{
	struct layer *below = layer->below;
	ZSTD_outBuffer out = { to, size, 0 };

	while (!out.pos && !layer->ended) {
		ZSTD_inBuffer in = { .size = hold(input, below, 1) };
		in.src = below->held + below->start;
		if (!layer->within_frame && !in.size)
			break;
		size_t status = ZSTD_decompressStream(layer->zstd, &out, &in);
		below->start += in.pos;
		layer->within_frame = status != 0;
		if (ZSTD_isError(status))
			stop_damaged(input, layer, "zstd", ZSTD_getErrorName(status));
		else if (!in.size && !out.pos && status)
			stop_damaged(input, layer, "zstd", NULL);
	}
	return out.pos;
}

static int32_t code_unit(const struct layer *layer, const char *p)
{
	return (unsigned char)p[layer->big_endian] | (unsigned char)p[!layer->big_endian] << 8;
}

static size_t produce_utf16(struct input *input, struct layer *layer, char *to, size_t size)
{
	struct layer *below = layer->below;
	char *out = to;
	for (size_t held; out + 4 <= to + size && (held = hold(input, below, 4)) >= 2;) {
		const char *p = below->held + below->start;
		unsigned units;
		out = utf8_put(out, utf16_decode(code_unit(layer, p),
						 held >= 4 ? code_unit(layer, p + 2) : -1, &units));
		below->start += 2 * units;
	}
	return (size_t)(out - to);
}

static struct layer *push(struct input *input,
			  size_t (*producer)(struct input *, struct layer *, char *, size_t))
{
	struct layer *layer = allocate(1, sizeof(*layer));
	layer->below = input->top;
	layer->produce = producer;
	return input->top = layer;
}

static bool is_ascii_text(unsigned char c)
{
	return c == '[' || c == '{' || c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/** Add the layer that the first bytes ask for. False if they ask for none. */
static bool unwrap(struct input *input)
{
	size_t size = hold(input, input->top, 4);
	const unsigned char *p = (const unsigned char *)input->top->held;
	if (size < 4)
		return false;

	if (p[0] == 0x1f && p[1] == 0x8b) {
		z_stream *stream = push(input, produce_gzip)->gzip = allocate(1, sizeof(z_stream));
		must(inflateInit2(stream, 16 + MAX_WBITS) == Z_OK);
		return true;
	}
	// The second is a frame to skip, which pzstd puts first.
	if (memcmp(p, "\x28\xb5\x2f\xfd", 4) == 0 ||
	    (p[0] >> 4 == 5 && memcmp(p + 1, "\x2a\x4d\x18", 3) == 0)) {
		ZSTD_DStream *stream = push(input, produce_zstd)->zstd = ZSTD_createDStream();
		must(stream);
		ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, 31);
		return true;
	}
	bool little = (p[0] == 0xff && p[1] == 0xfe && (p[2] || p[3])) ||
		      (is_ascii_text(p[0]) && !p[1] && p[2] && !p[3]);
	bool big =
		(p[0] == 0xfe && p[1] == 0xff) || (!p[0] && is_ascii_text(p[1]) && !p[2] && p[3]);
	if (little || big)
		push(input, produce_utf16)->big_endian = big;
	return little || big;
}

void input_init(struct input *input, int fd, const char *name)
{
	*input = (struct input){ .name = name, .fd = fd };
	push(input, produce_file);
	for (int layers = 1; layers < LAYERS_MAX && unwrap(input);)
		layers++;
	struct stat status;
	input->seekable = input_is_plain(input) && fstat(fd, &status) == 0 &&
			  S_ISREG(status.st_mode) &&
			  lseek(fd, 0, SEEK_CUR) == (off_t)input->consumed;
}

void input_deinit(struct input *input)
{
	for (struct layer *layer; (layer = input->top);) {
		input->top = layer->below;
		if (layer->gzip)
			inflateEnd(layer->gzip);
		free(layer->gzip);
		ZSTD_freeDStream(layer->zstd);
		free(layer);
	}
	error_destroy(input_take_error(input));
	free(input->damage);
}

bool input_is_plain(const struct input *input)
{
	return !input->top->below;
}

size_t input_peek(struct input *input, const char **ret)
{
	size_t size = hold(input, input->top, INPUT_PEEK_MAX);
	*ret = input->top->held + input->top->start;
	return size < INPUT_PEEK_MAX ? size : INPUT_PEEK_MAX;
}

size_t input_read(struct input *input, char *to, size_t size)
{
	struct layer *layer = input->top;
	size_t done = 0;
	for (size_t got = 1; done < size && got; done += got) {
		if (layer->start == layer->end && size - done >= 4) {
			got = produce(input, layer, to + done, size - done);
			continue;
		}
		got = hold(input, layer, 1);
		got = got < size - done ? got : size - done;
		memcpy(to + done, layer->held + layer->start, got);
		layer->start += got;
	}
	return done;
}

size_t input_read_at(struct input *input, char *to, size_t size, uint64_t offset)
{
	size_t done = 0;
	for (ssize_t got = 1; done < size && got > 0; done += got > 0 ? (size_t)got : 0) {
		got = TEMP_FAILURE_RETRY(
			pread(input->fd, to + done, size - done, (off_t)(offset + done)));
		if (got < 0)
			error_destroy(__atomic_exchange_n(
				&input->error, error_failed("%s: %s", input->name, strerror(errno)),
				__ATOMIC_SEQ_CST));
	}
	return done;
}

struct error *input_spool(struct input *input, int *ret)
{
	const char *folder = getenv("TMPDIR");
	folder = folder && *folder ? folder : "/tmp";
	AUTO_FREE char *path = format("%s/lever-XXXXXX", folder);
	AUTO_FREE char *block = allocate(1, BLOCK);
	*ret = mkostemp(path, O_CLOEXEC);
	int error = *ret < 0 ? errno : 0;
	if (!error)
		unlink(path);
	for (size_t size; !error && (size = input_read(input, block, BLOCK));)
		error = lvr_write(*ret, block, size, -1);
	if (error)
		return error_failed("%s: cannot keep a copy in %s: %s; set TMPDIR", input->name,
				    folder, strerror(error));
	return input_take_error(input);
}

struct error *input_read_all(struct input *input, char **ret, size_t *ret_size)
{
	struct stat status;
	bool too_large = fstat(input->fd, &status) == 0 && status.st_size > INPUT_WHOLE_MAX;
	VECTOR(char) bytes = { 0 };
	size_t got;
	do {
		VECTOR_RESERVE(&bytes, bytes.count + BLOCK + 1);
		got = input_read(input, bytes.items + bytes.count, BLOCK);
		bytes.count += got;
		too_large |= bytes.count > INPUT_WHOLE_MAX;
	} while (got == BLOCK && !too_large);

	struct error *err = input_take_error(input);
	if (!err && too_large)
		err = error_failed("%s: larger than 1 GiB, which is the limit for such a file",
				   input->name);
	if (!err && input->damage)
		err = error_failed("%s: %s", input->name, input->damage);
	if (err) {
		free(bytes.items);
		return err;
	}
	bytes.items[bytes.count] = '\0';
	*ret = bytes.items;
	*ret_size = bytes.count;
	return NULL;
}

struct error *input_take_error(struct input *input)
{
	struct error *error = input->error;
	input->error = NULL;
	return error;
}
