#include "export/gzip.h"

#include "util/memory.h"

#include <zlib.h>

// The last of zlib's fast levels; traces are large, and repeat themselves anyway.
#define LEVEL 3

static int compress_into(struct out *out, const char *data, size_t size, int flush)
{
	z_stream *stream = out->filter_state;
	Bytef block[64 << 10];
	int error = 0;

	stream->next_in = (Bytef *)data;
	stream->avail_in = (uInt)size;
	do {
		stream->next_out = block;
		stream->avail_out = sizeof(block);
		deflate(stream, flush);
		error = lvr_write(out->fd, block, sizeof(block) - stream->avail_out, -1);
	} while (!error && !stream->avail_out);
	return error;
}

static int filter(struct out *out, const char *data, size_t size)
{
	return compress_into(out, data, size, Z_NO_FLUSH);
}

void gzip_begin(struct out *out)
{
	z_stream *stream = allocate(1, sizeof(*stream));
	must(deflateInit2(stream, LEVEL, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) ==
	     Z_OK);
	out->filter = filter;
	out->filter_state = stream;
}

void gzip_end(struct out *out)
{
	lvr_out_flush(out);
	if (!out->error)
		out->error = compress_into(out, "", 0, Z_FINISH);
	deflateEnd(out->filter_state);
	free(out->filter_state);
	out->filter = NULL;
}
