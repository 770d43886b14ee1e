#include "export/gzip.h"

#include "util/memory.h"

#include <zlib.h>

struct gzip {
	z_stream stream;
	int (*next)(struct out *out, const char *data, size_t size); // The filter that was there.
};

static int compress_into(struct out *out, const char *data, size_t size, int flush)
{
	struct gzip *gzip = out->filter_state;
	z_stream *stream = &gzip->stream;
	char block[64 << 10];
	int error = 0;

	stream->next_in = (Bytef *)data;
	stream->avail_in = (uInt)size;
	do {
		stream->next_out = (Bytef *)block;
		stream->avail_out = sizeof(block);
		deflate(stream, flush);
		size_t made = sizeof(block) - stream->avail_out;
		error = gzip->next ? gzip->next(out, block, made) :
				     lvr_write(out->fd, block, made, -1);
	} while (!error && !stream->avail_out);
	return error;
}

static int filter(struct out *out, const char *data, size_t size)
{
	return compress_into(out, data, size, Z_NO_FLUSH);
}

void gzip_begin(struct out *out, int level)
{
	struct gzip *gzip = allocate(1, sizeof(*gzip));
	must(deflateInit2(&gzip->stream, level, Z_DEFLATED, 16 + MAX_WBITS, 8,
			  Z_DEFAULT_STRATEGY) == Z_OK);
	gzip->next = out->filter;
	out->filter = filter;
	out->filter_state = gzip;
}

void gzip_end(struct out *out)
{
	struct gzip *gzip = out->filter_state;
	lvr_out_flush(out);
	if (!out->error)
		out->error = compress_into(out, "", 0, Z_FINISH);
	deflateEnd(&gzip->stream);
	out->filter = gzip->next;
	free(gzip);
}

bool gzip_recognize(struct str head, file_kind *kind)
{
	AUTO_FREE char *plain = allocate(1, FILE_HEAD_MAX);
	z_stream stream = { .next_in = (Bytef *)head.data,
			    .avail_in = (uInt)head.size,
			    .next_out = (Bytef *)plain,
			    .avail_out = FILE_HEAD_MAX };
	must(inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK);
	inflate(&stream, Z_SYNC_FLUSH);
	size_t size = stream.total_out;
	inflateEnd(&stream);
	return size && kind((struct str){ plain, size });
}
