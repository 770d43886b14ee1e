#include "report/blob.h"

#include <zlib.h>

#define LEVEL 4
#define STEP (64u << 10)

struct writer {
	struct out out;
	z_stream stream;
	struct blob *blob;
};

static void compress_into(struct writer *writer, const char *data, size_t size, int flush)
{
	struct blob *blob = writer->blob;
	writer->stream.next_in = (Bytef *)data;
	writer->stream.avail_in = (uInt)size;
	do {
		VECTOR_RESERVE(blob, blob->count + STEP);
		writer->stream.next_out = blob->items + blob->count;
		writer->stream.avail_out = STEP;
		deflate(&writer->stream, flush);
		blob->count += STEP - writer->stream.avail_out;
	} while (!writer->stream.avail_out);
}

static int filter(struct out *out, const char *data, size_t size)
{
	compress_into(CONTAINER_OF(out, struct writer, out), data, size, Z_NO_FLUSH);
	return 0;
}

struct out *blob_open(struct blob *blob)
{
	struct writer *writer = allocate(1, sizeof(*writer));
	must(lvr_out_open_fd(&writer->out, -1) == 0);
	must(deflateInit2(&writer->stream, LEVEL, Z_DEFLATED, 16 + MAX_WBITS, 8,
			  Z_DEFAULT_STRATEGY) == Z_OK);
	writer->out.filter = filter;
	writer->blob = blob;
	blob->count = 0;
	return &writer->out;
}

void blob_close(struct out *out)
{
	struct writer *writer = CONTAINER_OF(out, struct writer, out);
	lvr_out_close(out);
	compress_into(writer, "", 0, Z_FINISH);
	deflateEnd(&writer->stream);
	free(writer);
}

void base64_write(struct out *out, const unsigned char *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t count = LESSER(size - at, 3);
		uint32_t bits = 0;
		char group[4];
		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			group[i] = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
		out_bytes(out, group, sizeof(group));
	}
}
