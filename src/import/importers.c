#include "import/importers.h"

#include "format/layout.h"
#include "import/chrome_read.h"
#include "import/perf/readers.h"
#include "import/perfetto/read.h"
#include "import/profiles/readers.h"
#include "util/json.h"

#define PROTOBUF_PACKET 0x0a // Field 1, with a length. It is also a newline.

static bool has(struct str text, const char *part)
{
	return memmem(text.data, text.size, part, strlen(part));
}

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

static bool is_damaged_lever(struct str head)
{
	const uint32_t block[] = { BLOCK_MAGIC, BLOCK_CHUNK };
	return has_binary(
		       (struct str){ head.data, LESSER(head.size, sizeof(struct file_header)) }) &&
	       memmem(head.data, head.size, block, sizeof(block));
}

/** Where the text begins, after any byte order marks and white space. */
static size_t text_start(struct str head)
{
	size_t at = 0;
	while (head.size >= at + 3 && memcmp(head.data + at, "\xef\xbb\xbf", 3) == 0)
		at += 3;
	while (at < head.size && json_is_space(head.data[at]))
		at++;
	return at;
}

static bool is_json(struct str head)
{
	size_t at = text_start(head);
	return at == INPUT_PEEK_MAX ||
	       (at < head.size && (head.data[at] == '[' || head.data[at] == '{'));
}

static bool is_chrome(struct str head)
{
	return is_json(head) && (has(head, "\"ph\"") || has(head, "\"traceEvents\""));
}

static bool is_v8_profile(struct str head)
{
	return is_json(head) && (has(head, "\"functionName\"") || has(head, "\"timeDeltas\""));
}

static bool is_compile(struct str head)
{
	return is_json(head) &&
	       ((has(head, "\"Source\"") && has(head, "\"detail\"")) ||
		has(head, "\"ExecuteCompiler\"") || has(head, "\"inputFiles\"") ||
		has(head, "\"Processing Header File\"") || has(head, "\"beginningOfTime\""));
}

static bool is_causal(struct str head)
{
	if (!is_json(head))
		return has(head, "startup\ttime=") || has(head, "experiment\tselected=");
	// The first record, which may be one of an array, and laid out over several lines.
	const char *end = memchr(head.data, '}', head.size);
	struct str record = { head.data, end ? (size_t)(end - head.data) : head.size };
	return has(record, "\"type\"") && !has(record, "\"ph\"") &&
	       !has(record, "\"traceEvents\"") &&
	       (has(record, "\"startup\"") || has(record, "\"experiment\""));
}

static bool is_blank(struct str head)
{
	return text_start(head) == head.size;
}

#define MAGIC(at, bytes) .offset = (at), .magic = { bytes, sizeof(bytes) - 1 }
#define UNREADABLE(at, bytes, name)                 \
	{                                           \
		name, INPUT_OTHER, MAGIC(at, bytes) \
	}

/** The first row that fits is taken. */
static const struct importer importers[] = {
	{ "a .lever trace", INPUT_TRACE, MAGIC(0, FILE_MAGIC), .load = lever_load,
	  .adopt = lever_adopt },
	{ "a perf.data file", INPUT_TRACE, MAGIC(0, "PERFILE2"), .read = perf_data_read },
	{ "a pprof profile", INPUT_TRACE, pprof_recognize, .read = pprof_read },
	{ "a gperftools profile", INPUT_TRACE, pprof_is_legacy_cpu, .read = pprof_read_legacy_cpu },
	{ "a pprof text profile", INPUT_TRACE, pprof_is_legacy_text,
	  .read = pprof_read_legacy_text },
	{ "a Perfetto trace", INPUT_TRACE, is_perfetto, .read = perfetto_read },
	UNREADABLE(0, "\177ELF", "a program, not a trace; record it with 'lever record'"),
	UNREADABLE(0, "2ELIFREP",
		   "perf.data from a big-endian machine; pipe 'perf script' into lever instead"),
	UNREADABLE(0, "SQLite format 3", "an SQLite database, not a trace; open it with sqlite3"),
	UNREADABLE(0, "PK\003\004", "a zip archive; unpack it first"),
	UNREADABLE(257, "ustar", "a tar archive; unpack it first"),
	UNREADABLE(0, "\3757zXZ", "compressed with xz, not gzip or zstd; pipe it through xzcat"),
	UNREADABLE(0, "BZh", "compressed with bzip2, not gzip or zstd; pipe it through bzcat"),
	UNREADABLE(0, "\377\376\0\0", "UTF-32 text; convert it with iconv -f utf-32 -t utf-8"),
	UNREADABLE(0, "\0\0\376\377", "UTF-32 text; convert it with iconv -f utf-32 -t utf-8"),
	UNREADABLE(0, "\211LEVER", "a .lever trace that was damaged by being copied as text"),
	UNREADABLE(0, "\211PNG", "a PNG image, not a trace"),
	UNREADABLE(0, "%PDF", "a PDF document, not a trace"),
	UNREADABLE(0, "version https://git-lfs",
		   "a Git LFS pointer; fetch the file with git lfs pull"),
	UNREADABLE(0, "# tracer:", "ftrace text, which lever does not read"),
	{ "a .lever trace with a damaged start", INPUT_TRACE, is_damaged_lever, .load = lever_load,
	  .adopt = lever_adopt },
	{ "a causal profile", INPUT_CAUSAL, .recognise = is_causal },
	{ "a compiler's trace", INPUT_BUILD, is_compile, .read = chrome_read },
	{ "a Chrome trace", INPUT_TRACE, is_chrome, .read = chrome_read },
	{ "a V8 profile", INPUT_TRACE, is_v8_profile, .read = chrome_read_profile },
	// These may begin with any character, such as the bracket of [unknown].
	{ "perf script's text", INPUT_TRACE, perf_script_recognize, .read = perf_script_read },
	{ "folded stacks", INPUT_TRACE, folded_is_stacks, .read = folded_read },
	UNREADABLE(0, "<", "HTML or XML, not a trace"),
	// Its events may begin later than can be seen; if it has none, the reader says so.
	{ "other JSON", INPUT_OTHER, is_json, .read = chrome_read },
	{ "the file is empty", INPUT_OTHER, .recognise = is_blank },
	{ "not a known trace format: it looks like binary data", INPUT_OTHER,
	  .recognise = has_binary },
	UNREADABLE(0, "", "not a known trace format: it looks like plain text"), // Fits anything.
};

static bool fits(const struct importer *importer, struct input *input)
{
	struct str head, magic = importer->magic;
	head.size = input_peek(input, &head.data);
	if (importer->recognise)
		return importer->recognise(head);
	return head.size >= importer->offset + magic.size &&
	       memcmp(head.data + importer->offset, magic.data, magic.size) == 0;
}

const struct importer *importer_find(struct input *input)
{
	const struct importer *importer = importers;
	while (!fits(importer, input))
		importer++;
	return importer;
}

const struct importer *importer_find_trace(struct input *input)
{
	const struct importer *importer = importers;
	while ((!importer->load && !importer->read && importer->kind != INPUT_OTHER) ||
	       !fits(importer, input))
		importer++;
	return importer;
}
