#include "import/perf/script_line.h"

#include "trace/nomalloc/event.h"
#include "util/json.h"
#include "util/nomalloc/file_kind.h"

#define WORDS_MAX 24 // No more come before an address.
#define ADDRESS_DIGITS 16 // perf pads one to so many, after a space.
#define NUMBER_DIGITS_MAX 18

struct words {
	struct str line;
	struct str items[WORDS_MAX];
	size_t count;
};

static const char *end_of(struct str text)
{
	return text.data + text.size;
}

static struct str between(const char *start, const char *end)
{
	return (struct str){ start, (size_t)(end - start) };
}

static struct str trimmed(struct str text)
{
	const char *start = text.data, *end = end_of(text);
	while (start < end && json_is_space(*start))
		start++;
	while (end > start && json_is_space(end[-1]))
		end--;
	return between(start, end);
}

static struct str next_word(struct str *rest)
{
	*rest = trimmed(*rest);
	const char *start = rest->data, *at = start;
	while (at < end_of(*rest) && !json_is_space(*at))
		at++;
	*rest = between(at, end_of(*rest));
	return between(start, at);
}

static bool parse_hex(struct str word, uint64_t *ret)
{
	*ret = 0;
	for (size_t i = 0; i < word.size; i++) {
		char c = word.data[i];
		if (!json_is_digit(c) && (c < 'a' || c > 'f'))
			return false;
		*ret = *ret << 4 | (uint64_t)(json_is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return word.size && word.size <= ADDRESS_DIGITS;
}

/** -1 unless it is all digits. */
static int64_t number_of(struct str word)
{
	int64_t number = 0;
	if (!word.size || word.size > NUMBER_DIGITS_MAX)
		return -1;
	for (size_t i = 0; i < word.size; i++) {
		if (!json_is_digit(word.data[i]))
			return -1;
		number = number * 10 + (word.data[i] - '0');
	}
	return number;
}

/** "12.345678:", in nanoseconds; or -1. */
static int64_t time_of(struct str word)
{
	int64_t time;
	bool rounded = false;
	return word.size > 2 && json_is_digit(*word.data) && end_of(word)[-1] == ':' &&
			       memchr(word.data, '.', word.size) &&
			       json_decimal(word.data, end_of(word) - 1, 9, &time, &rounded) &&
			       time <= TIME_MAX ?
		       time :
		       -1;
}

static bool is_event(struct str word)
{
	return word.size > 1 && end_of(word)[-1] == ':';
}

/** Its padding tells an address from a period, a pid, or a name such as "dd". */
static bool is_address(const struct words *words, size_t at)
{
	uint64_t unused;
	const char *before = at ? end_of(words->items[at - 1]) : words->line.data;
	return at < words->count && end_of(words->items[at]) - before > ADDRESS_DIGITS &&
	       parse_hex(words->items[at], &unused);
}

/** "12/34" or "34". perf prints -1 for a task that it does not know. */
static bool take_ids(struct str word, struct script_header *ret)
{
	const char *slash = memchr(word.data, '/', word.size);
	struct str first = slash ? between(word.data, slash) : word;
	struct str second = slash ? between(slash + 1, end_of(word)) : word;
	int64_t pid = str_equal(first, STR("-1")) ? 0 : number_of(first);
	int64_t tid = str_equal(second, STR("-1")) ? 0 : number_of(second);
	if (pid < 0 || tid < 0)
		return false;
	ret->pid = pid;
	ret->tid = tid;
	return true;
}

/** The first `count` words, from the last: a name may have spaces and digits in it. */
static void take_task(const struct words *words, size_t count, struct script_header *ret)
{
	struct str last = count ? words->items[count - 1] : STR("");
	if (last.size > 2 && *last.data == '[' && end_of(last)[-1] == ']') {
		ret->cpu = number_of(between(last.data + 1, end_of(last) - 1));
		count -= ret->cpu >= 0;
	}
	count -= count && take_ids(words->items[count - 1], ret);
	if (count)
		ret->comm = between(words->items[0].data, end_of(words->items[count - 1]));
}

/** With no time between them, a period is told from a tid by its padding, or by the tid before it.
 */
static bool ends_in_period(const struct words *words, size_t count)
{
	const ptrdiff_t period_width = 10;
	if (number_of(words->items[count - 1]) < 0)
		return false;
	const char *before = count > 1 ? end_of(words->items[count - 2]) : words->line.data;
	return end_of(words->items[count - 1]) - before >= period_width;
}

/** From the word `at` on, which follows the period. */
static void take_rest(const struct words *words, size_t at, struct script_header *ret)
{
	if (at < words->count && head_starts_with(words->items[at], STR("PERF_RECORD_")))
		ret->is_sample = false;
	if (at < words->count && is_event(words->items[at]))
		ret->event = (struct str){ words->items[at].data, words->items[at].size - 1 };
	at += ret->event.size > 0;
	// With -F +addr, the data's address comes first.
	while (is_address(words, at) && is_address(words, at + 1))
		at++;
	uint64_t unused;
	if (at < words->count && parse_hex(words->items[at], &unused) &&
	    (is_address(words, at) || str_ends_with(words->line, STR(")"))))
		ret->frame = between(words->items[at].data, end_of(words->line));
}

bool script_parse_header(struct str line, struct script_header *ret)
{
	struct words words = { .line = line };
	for (struct str rest = line, word;
	     words.count < WORDS_MAX && (word = next_word(&rest)).size;)
		words.items[words.count++] = word;
	*ret = (struct script_header){ STR(""), STR(""), -1, -1, -1, -1, -1, STR(""), true };

	size_t at = 0;
	while (at < words.count && (ret->time = time_of(words.items[at])) < 0)
		at++;
	if (at < words.count) {
		take_task(&words, at++, ret);
		if (at < words.count && !is_address(&words, at))
			ret->period = number_of(words.items[at]);
		take_rest(&words, at + (ret->period >= 0), ret);
		return true;
	}
	for (at = 0; at < words.count && !is_event(words.items[at]) && !is_address(&words, at);)
		at++;
	size_t task_words = at;
	if (at && ends_in_period(&words, at))
		ret->period = number_of(words.items[--task_words]);
	take_task(&words, task_words, ret);
	take_rest(&words, at, ret);
	return at < words.count;
}

/** What is in the parentheses at its end, which may hold others; they are taken off. */
static struct str take_module(struct str *text)
{
	const char *start = text->data, *end = end_of(*text), *at = end;
	if (!str_ends_with(*text, STR(")")))
		return STR("");
	for (ptrdiff_t depth = 0; at > start && (at == end || depth);) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	struct str module = between(at + 1, GREATER(end - 1, at + 1));
	// A C++ function's parameters follow its name with no space.
	if (*at != '(' || (at > start && at[-1] != ' '))
		return STR("");
	*text = trimmed(between(start, at));
	return module;
}

static void drop_offset(struct str *symbol)
{
	const char *plus = memrchr(symbol->data, '+', symbol->size);
	uint64_t unused;
	if (plus && head_starts_with(between(plus, end_of(*symbol)), STR("+0x")) &&
	    parse_hex(between(plus + strlen("+0x"), end_of(*symbol)), &unused))
		*symbol = between(symbol->data, plus);
}

bool script_parse_frame(struct str text, struct script_frame *ret)
{
	if (!parse_hex(next_word(&text), &ret->address))
		return false;
	text = trimmed(text);
	ret->module = take_module(&text);
	ret->is_inlined = str_equal(ret->module, STR("inlined"));
	drop_offset(&ret->module); // From -F +dsoff.
	drop_offset(&text);
	if (ret->is_inlined || str_equal(ret->module, STR("[unknown]")))
		ret->module = STR("");
	ret->symbol = str_equal(text, STR("[unknown]")) ? STR("") : text;
	return true;
}
