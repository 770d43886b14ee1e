#include "report/blob.h"

#include "export/gzip.h"

#define LEVEL 4

struct writer {
	struct out out;
	struct blob *blob;
};

static int append(struct out *out, const char *data, size_t size)
{
	struct blob *blob = CONTAINER_OF(out, struct writer, out)->blob;
	VECTOR_RESERVE(blob, blob->count + size + 1);
	memcpy(blob->items + blob->count, data, size);
	blob->count += size;
	return 0;
}

struct out *blob_open(struct blob *blob)
{
	struct writer *writer = allocate(1, sizeof(*writer));
	must(lvr_out_open_fd(&writer->out, -1) == 0);
	writer->out.filter = append;
	gzip_begin(&writer->out, LEVEL);
	writer->blob = blob;
	blob->count = 0;
	return &writer->out;
}

void blob_close(struct out *out)
{
	gzip_end(out);
	lvr_out_close(out);
	free(CONTAINER_OF(out, struct writer, out));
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
