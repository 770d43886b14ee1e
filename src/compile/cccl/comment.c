#include "compile/cccl/comment.h"

#include "export/render.h"
#include "export/text.h"
#include "util/units.h"

#include <ctype.h>

#define WIDTH_GOOD 400
#define WIDTH_LEAST 100
#define URL_MAX 2000

enum block { BLOCK_WARNINGS, BLOCK_WORSE, BLOCK_BETTER, BLOCKS };

/** One attempt to fit. */
struct draft {
	struct out *out;
	size_t width; // Of any one text.
	size_t rows; // In any one block.
	size_t slices; // That are still to be shown.
	bool abridged;
};

static const json_t *block_of(const json_t *slice, enum block block)
{
	if (block == BLOCK_WARNINGS)
		return json_object_get(slice, "warnings");
	return json_object_get(json_object_get(json_object_get(slice, "comparison"),
					       block == BLOCK_WORSE ? "worse" : "better"),
			       "rows");
}

static size_t count_below(const json_t *slice, enum block block)
{
	const json_t *children = json_object_get(slice, "children");
	size_t count = json_array_size(block_of(slice, block));
	for (size_t i = 0; i < json_array_size(children); i++)
		count += count_below(json_array_get(children, i), block);
	return count;
}

/** Any scalar, on one line and no wider than the draft allows. To be freed. */
static char *fitted(const struct draft *draft, const json_t *value)
{
	if (json_is_number(value))
		return format("%.15g", json_number_value(value));
	if (!json_is_string(value))
		return format("%s", "");
	AUTO_FREE char *text = text_escape(
		(struct str){ json_string_value(value), json_string_length(value) }, ESCAPE_ALL);
	char *shortened = text_shorten(text, draft->width, "…");
	// Combining marks take bytes but no width.
	shortened[lvr_utf8_shorten(str_from(shortened), 4 * draft->width)] = '\0';
	return shortened;
}

static void put_text(struct draft *draft, const char *before, const json_t *value)
{
	AUTO_FREE char *text = fitted(draft, value);
	out_text(draft->out, before);
	render_markdown_text(draft->out, text);
}

static void put_code(struct draft *draft, const char *before, const json_t *value)
{
	AUTO_FREE char *text = fitted(draft, value);
	out_text(draft->out, before);
	if (!*text)
		return;
	// Within backticks nothing can be escaped, so those are for text that needs no escape.
	bool plain = !strpbrk(text, "`|\\<>&");
	out_text(draft->out, plain ? "`" : "<code>");
	if (plain)
		out_text(draft->out, text);
	else
		render_markdown_text(draft->out, text);
	out_text(draft->out, plain ? "`" : "</code>");
}

static void put_row(struct draft *draft, const json_t *row)
{
	static const char *const figures[] = { "rank", "impact_delta_s", "selected_delta_s",
					       "baseline_selected_s", "current_selected_s" };
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		put_text(draft, i ? " | " : "| ", json_object_get(row, figures[i]));
	const json_t *name = json_object_get(row, "event_name"),
		     *key = json_object_get(row, "event_key");
	put_text(draft, " | ", name);
	if (!json_equal(name, key))
		put_code(draft, ": ", key);
	put_text(draft, " | ", json_object_get(row, "matched_trace_count"));
	out_text(draft->out, " |\n");
}

static void put_block(struct draft *draft, const json_t *slice, enum block block)
{
	static const char *const titles[] = { "Warnings", "Regressions", "Improvements" };
	const json_t *items = block_of(slice, block);
	size_t count = json_array_size(items), shown = LESSER(count, draft->rows);
	if (!count)
		return;
	AUTO_FREE char *opening =
		format("\n<details%s>\n<summary>%s (%zu)</summary>\n\n",
		       block == BLOCK_WARNINGS ? " open" : "", titles[block], count);
	out_text(draft->out, opening);
	if (block != BLOCK_WARNINGS)
		out_text(draft->out,
			 "| Rank | Impact (s) | Change (s) | Baseline (s) | Current (s) | "
			 "Event | Matched traces |\n"
			 "| ---: | ---: | ---: | ---: | ---: | --- | ---: |\n");
	for (size_t i = 0; i < shown; i++) {
		if (block == BLOCK_WARNINGS) {
			put_text(draft, "- ", json_array_get(items, i));
			out_char(draft->out, '\n');
		} else {
			put_row(draft, json_array_get(items, i));
		}
	}
	AUTO_FREE char *more = format("\n… and %zu more.\n", count - shown);
	out_text(draft->out, shown < count ? more : "");
	out_text(draft->out, "\n</details>\n");
	draft->abridged |= shown < count;
}

static void put_slices(struct draft *draft, const json_t *slices, int level)
{
	for (size_t i = 0; i < json_array_size(slices); i++) {
		const json_t *slice = json_array_get(slices, i);
		if (!count_below(slice, BLOCK_WARNINGS) && !count_below(slice, BLOCK_WORSE) &&
		    !count_below(slice, BLOCK_BETTER))
			continue;
		if (!draft->slices) {
			draft->abridged = true;
			return;
		}
		draft->slices--;
		AUTO_FREE char *heading = format("\n%.*s ", level, "######");
		put_text(draft, heading,
			 json_object_get(slice, json_object_get(slice, "title") ? "title" : "id"));
		put_code(draft, "\n\nFilter ", json_object_get(slice, "filter"));
		put_code(draft, ", timing ", json_object_get(slice, "timing"));
		put_code(draft, ", sorted by ", json_object_get(slice, "sort"));
		out_text(draft->out, ".\n");
		for (enum block block = 0; block < BLOCKS; block++)
			put_block(draft, slice, block);
		put_slices(draft, json_object_get(slice, "children"), level + 1);
	}
}

static void put_config(struct draft *draft, const json_t *config)
{
	static const char *const rows[][2] = {
		{ "id", "| Config |" },	    { "baseline_ref", "| Baseline |" },
		{ "preset", "| Preset |" }, { "targets", "| Targets |" },
		{ "gpu", "| GPU |" },	    { "launch_args", "| Launch arguments |" },
	};
	out_text(draft->out, "\n| Setting | Value |\n| --- | --- |\n");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const json_t *value = json_object_get(config, rows[i][0]);
		size_t count = json_array_size(value),
		       shown = LESSER(count, GREATER(draft->rows, 8));
		if (!value)
			continue;
		out_text(draft->out, rows[i][1]);
		put_code(draft, count ? "" : " ", value);
		for (size_t j = 0; j < shown; j++)
			put_code(draft, j ? ", " : " ", json_array_get(value, j));
		out_text(draft->out, shown < count ? ", … |\n" : " |\n");
	}
}

static void put_link(struct out *out, const char *url)
{
	out_text(out, "\n[Reports and traces](");
	for (size_t i = 0; url[i] && i < URL_MAX; i++) {
		char piece[4];
		unsigned char c = (unsigned char)url[i];
		snprintf(piece, sizeof(piece),
			 isalnum(c) || strchr("-._~:/?#@!$&*+,;=%", c) ? "%c" : "%%%02X", c);
		out_text(out, piece);
	}
	out_text(out, ")\n");
}

static void put_comment(struct draft *draft, const struct build_comment *comment)
{
	const json_t *slices = json_object_get(comment->summary, "slices");
	const char *mode = document_text(comment->summary, "mode");
	bool compared = !mode || strcmp(mode, "single") != 0;
	size_t counts[BLOCKS] = { 0 };
	for (enum block block = 0; block < BLOCKS; block++) {
		for (size_t i = 0; i < json_array_size(slices); i++)
			counts[block] += count_below(json_array_get(slices, i), block);
	}

	AUTO_FREE char *opening = format("<!-- compile-time-bench-%s -->\n## Compile times: ",
					 document_text(comment->config, "id"));
	put_text(draft, opening,
		 json_object_get(comment->config,
				 document_text(comment->config, "name") ? "name" : "id"));
	AUTO_FREE char *changes =
		compared ? format("%zu regression%s, %zu improvement%s", counts[BLOCK_WORSE],
				  plural(counts[BLOCK_WORSE]), counts[BLOCK_BETTER],
				  plural(counts[BLOCK_BETTER])) :
			   format("No baseline, so nothing was compared");
	AUTO_FREE char *tally = format("\n\n**%s, %zu warning%s**\n", changes,
				       counts[BLOCK_WARNINGS], plural(counts[BLOCK_WARNINGS]));
	out_text(draft->out, tally);
	put_config(draft, comment->config);
	if (comment->artifacts_url && *comment->artifacts_url)
		put_link(draft->out, comment->artifacts_url);
	put_slices(draft, slices, 3);
	if (compared && !counts[BLOCK_WARNINGS] && !counts[BLOCK_WORSE] && !counts[BLOCK_BETTER])
		out_text(draft->out, "\nNo change passed the thresholds.\n");
	if (draft->abridged)
		out_text(draft->out,
			 "\nShortened to fit GitHub's limit; the reports have it all.\n");
}

void build_comment_write(const struct build_comment *comment, struct out *out)
{
	struct draft limits = { .width = WIDTH_GOOD, .rows = 1024, .slices = 1024 };
	for (;;) {
		CLEANUP(memory_out_deinit) struct memory_out text;
		memory_out_init(&text);
		struct draft draft = limits;
		draft.out = &text.out;
		put_comment(&draft, comment);
		struct str written = memory_out_get(&text);
		if (written.size <= COMMENT_MAX || !limits.slices) {
			out_bytes(out, written.data, written.size);
			return;
		}
		if (limits.width > WIDTH_LEAST)
			limits.width /= 2;
		else if (limits.rows > 1)
			limits.rows = limits.rows * 3 / 4;
		else
			limits.slices = limits.slices * 3 / 4;
	}
}

bool build_comment_recognize(struct str head)
{
	return head_starts_with(head, STR("<!-- ")) && head_has(head, STR("compile-time-bench"));
}
