#include "import/sniff.h"

#include "format/layout.h"
#include "util/input.h"
#include "util/json.h"

#define PROTOBUF_PACKET 0x0a // Field 1, with a length. It is also a newline.

#define SIGNATURE(offset, magic, looks)                     \
	{                                                   \
		offset, { magic, sizeof(magic) - 1 }, looks \
	}

static const struct {
	size_t offset;
	struct str magic;
	const char *looks;
} signatures[] = {
	SIGNATURE(0, "\177ELF", "a program, not a trace; record it with 'lever record'"),
	SIGNATURE(0, "PERFILE2", "a perf.data file, which lever does not read"),
	SIGNATURE(0, "SQLite format 3", "an SQLite database, not a trace; open it with sqlite3"),
	SIGNATURE(0, "PK\003\004", "a zip archive; unpack it first"),
	SIGNATURE(257, "ustar", "a tar archive; unpack it first"),
	SIGNATURE(0, "\3757zXZ", "compressed with xz, not gzip or zstd; pipe it through xzcat"),
	SIGNATURE(0, "BZh", "compressed with bzip2, not gzip or zstd; pipe it through bzcat"),
	SIGNATURE(0, "\377\376\0\0", "UTF-32 text; convert it with iconv -f utf-32 -t utf-8"),
	SIGNATURE(0, "\0\0\376\377", "UTF-32 text; convert it with iconv -f utf-32 -t utf-8"),
	SIGNATURE(0, "\211LEVER", "a .lever trace that was damaged by being copied as text"),
	SIGNATURE(0, "\211PNG", "a PNG image, not a trace"),
	SIGNATURE(0, "%PDF", "a PDF document, not a trace"),
	SIGNATURE(0, "version https://git-lfs",
		  "a Git LFS pointer; fetch the file with git lfs pull"),
	SIGNATURE(0, "# tracer:", "ftrace text, which lever does not read"),
	SIGNATURE(0, "<", "HTML or XML, not a trace"),
};

static bool has_binary(struct str text)
{
	for (size_t i = 0; i < text.size; i++) {
		if ((unsigned char)text.data[i] < ' ' && !json_is_space(text.data[i]) &&
		    text.data[i] != '\033' && text.data[i] != '\f')
			return true;
	}
	return false;
}

/** Packets, one after another, for as far as can be seen. */
static bool is_perfetto(struct str head)
{
	const unsigned char *p = (const unsigned char *)head.data;
	size_t at = 0, packets = 0;
	for (; at < head.size && packets < 8; packets++) {
		if (p[at++] != PROTOBUF_PACKET)
			return false;
		size_t size = 0;
		for (unsigned shift = 0; at < head.size && shift < 28; shift += 7) {
			size |= (size_t)(p[at] & 0x7f) << shift;
			if (!(p[at++] & 0x80))
				break;
		}
		at += size;
	}
	return has_binary((struct str){ head.data, LESSER(at, head.size) });
}

enum file_kind sniff(struct str head, const char **ret_looks)
{
	if (head.size >= sizeof(FILE_MAGIC) - 1 &&
	    memcmp(head.data, FILE_MAGIC, sizeof(FILE_MAGIC) - 1) == 0)
		return FILE_IS_LEVER;
	*ret_looks = "Perfetto protobuf, which lever writes but does not read; convert it with "
		     "Perfetto's 'traceconv json'";
	if (is_perfetto(head))
		return FILE_IS_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++) {
		struct str magic = signatures[i].magic;
		*ret_looks = signatures[i].looks;
		if (head.size >= signatures[i].offset + magic.size &&
		    memcmp(head.data + signatures[i].offset, magic.data, magic.size) == 0)
			return FILE_IS_OTHER;
	}

	// A .lever trace whose first bytes are damaged.
	const uint32_t block[] = { BLOCK_MAGIC, BLOCK_CHUNK };
	if (has_binary((struct str){ head.data, LESSER(head.size, sizeof(struct file_header)) }) &&
	    memmem(head.data, head.size, block, sizeof(block)))
		return FILE_IS_LEVER;

	size_t at = 0;
	while (head.size >= at + 3 && memcmp(head.data + at, "\xef\xbb\xbf", 3) == 0)
		at += 3;
	while (at < head.size && json_is_space(head.data[at]))
		at++;
	if (at == INPUT_PEEK_MAX ||
	    (at < head.size && (head.data[at] == '[' || head.data[at] == '{')))
		return FILE_IS_JSON;
	*ret_looks = at == head.size  ? "the file is empty" :
		     has_binary(head) ? "not a known trace format: it looks like binary data" :
					"not a known trace format: it looks like plain text";
	return FILE_IS_OTHER;
}
