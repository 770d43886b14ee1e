/*
 * gperftools' CPU profile, as its docs/cpuprofile-fileformat.html has it. All is in the machine's
 * words: a header; for each stack its count, its depth and its addresses; and 0, 1, 0. Text
 * follows.
 */
#include "import/profiles/readers.h"

#include "import/profiles/legacy.h"
#include "trace/activity/fields.h"
#include "util/document.h"

enum { HEAD_ZERO, HEAD_SIZE, HEAD_IS_JAVA, HEAD_PERIOD_US, HEAD_PADDING, HEAD_WORDS };

#define PERIOD_US_MAX 100000000

struct words {
	struct str rest;
	size_t size;
	bool is_big_endian;
};

static size_t words_left(const struct words *words)
{
	return words->rest.size / words->size;
}

static uint64_t take_word(struct words *words)
{
	uint64_t word = 0;
	for (size_t i = 0; i < words->size; i++)
		word = word << 8 |
		       (uint8_t)words->rest.data[words->is_big_endian ? i : words->size - 1 - i];
	words->rest =
		(struct str){ words->rest.data + words->size, words->rest.size - words->size };
	return word;
}

/** The header's fixed values tell the size of a word, and the order of its bytes. */
static bool take_head(struct str bytes, struct words *ret_words, uint64_t ret[HEAD_WORDS])
{
	for (unsigned form = 0; form < 4; form++) {
		*ret_words = (struct words){ bytes, form & 2 ? sizeof(uint32_t) : sizeof(uint64_t),
					     form & 1 };
		if (words_left(ret_words) < HEAD_WORDS)
			continue;
		for (size_t i = 0; i < HEAD_WORDS; i++)
			ret[i] = take_word(ret_words);
		if (!ret[HEAD_ZERO] && ret[HEAD_SIZE] == HEAD_WORDS - HEAD_IS_JAVA &&
		    ret[HEAD_IS_JAVA] <= 1 && ret[HEAD_PERIOD_US] &&
		    ret[HEAD_PERIOD_US] <= PERIOD_US_MAX && !ret[HEAD_PADDING])
			return true;
	}
	return false;
}

bool pprof_is_legacy_cpu(struct str head)
{
	struct words words;
	uint64_t unused[HEAD_WORDS];
	return take_head(head, &words, unused);
}

/** False if they are cut off. */
static bool take_samples(struct legacy_profile *profile, struct words *words)
{
	while (words_left(words) >= 2) {
		uint64_t count = take_word(words), depth = take_word(words);
		if (depth > words_left(words))
			return false;
		struct words next = *words;
		if (!count && depth == 1 && !take_word(&next)) {
			*words = next;
			return true;
		}
		for (; depth; depth--)
			legacy_add_address(profile, take_word(words));
		legacy_add_sample(profile,
				  (struct legacy_sample){ .values = { (int64_t)LESSER(
								  count, ACTIVITY_NUMBER_MAX) } });
	}
	return false;
}

struct error *pprof_read_legacy_cpu(struct input *input, const struct load_options *options,
				    struct store *store)
{
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	struct error *err = input_read_all(input, &bytes, &size);
	struct words words;
	uint64_t head[HEAD_WORDS];
	if (err || !take_head((struct str){ bytes, size }, &words, head))
		return err;
	CLEANUP(legacy_deinit) struct legacy_profile profile;
	legacy_init(&profile, store, input);
	profile.is_java = head[HEAD_IS_JAVA];
	profile.starts_exactly = !profile.is_java;
	store->incomplete = !take_samples(&profile, &words);
	if (store->incomplete)
		strings_add(&store->warnings,
			    "cut off or damaged; showing the samples that are whole");
	for (char *rest = bytes + size - words.rest.size, *line;
	     !store->incomplete && (line = document_next_line(&rest));)
		legacy_take_code_line(&profile, line);
	if ((err = store_check(store, input, options)))
		return err;
	const struct pprof_type samples = { STR("samples"), STR("count") };
	legacy_finish(&profile, &(struct pprof_types){ &samples,
						       1,
						       STR(""),
						       { STR("cpu"), STR("microseconds") },
						       (int64_t)head[HEAD_PERIOD_US] });
	return samples_conclude(store, input, (struct skipped_lines){ 0 });
}
