#include "cli/shared/print.h"

#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "export/text.h"
#include "util/number.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TOP_FOR_PEOPLE 30

const struct flag print_flags[] = {
	{ "format", 0, "table|csv|json|md", "How to print the result (default: table)" },
	{ "top", 0, "N", "Print at most N rows; 0 is all (default: 30; for csv and json, all)" },
	{ "table", 0, "NAME", "Print only this table; csv otherwise has the first" },
	{ 0 },
};

struct error *print_flags_read(const struct arguments *arguments, struct print_options *ret)
{
	ret->format = (enum print_format)arguments_choice(arguments, "format", PRINT_TABLE);
	ret->table = arguments_get(arguments, "table");
	ret->draw = NULL;
	ret->on_stderr = false;
	ret->top = ret->format == PRINT_CSV || ret->format == PRINT_JSON ? 0 : TOP_FOR_PEOPLE;
	return flag_read_count(arguments, "top", UINT32_MAX, &ret->top);
}

void say(const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	AUTO_FREE char *raw = format_list(pattern, args);
	va_end(args);
	AUTO_FREE char *text = text_escape(str_from(raw), ESCAPE_ALL);
	meter_stop();
	fprintf(stderr, "lever: %s\n", text);
}

void survive_file_size_limit(void)
{
	signal(SIGXFSZ, SIG_IGN);
}

static bool is_set(const char *name)
{
	const char *value = getenv(name);
	return value && *value;
}

static struct terminal describe_terminal(int fd)
{
	const char *locale = getenv(is_set("LC_ALL")   ? "LC_ALL" :
				    is_set("LC_CTYPE") ? "LC_CTYPE" :
							 "LANG");
	struct terminal terminal = {
		.unicode = locale && (strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8")),
	};
	struct winsize size;
	if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
		const char *kind = getenv("TERM");
		terminal.width = size.ws_col;
		terminal.colour = !is_set("NO_COLOR") && !(kind && strcmp(kind, "dumb") == 0);
	}
	return terminal;
}

void print_warnings(const struct result *result)
{
	// One command may make several results from the same damaged input.
	static struct intern said;
	for (size_t i = 0; i < result->warnings.count; i++) {
		uint32_t known = intern_count(&said);
		if (intern_number(&said, str_from(result->warnings.items[i])) == known)
			say("warning: %s", result->warnings.items[i]);
	}
}

/** Narrow a borrowed copy of a result to one table. */
static struct error *choose_table(struct result *part, const char *name)
{
	AUTO_FREE char *names = format("%s", "");
	for (size_t i = 0; i < part->tables.count; i++) {
		struct table *table = part->tables.items[i];
		if (strcmp(table->name, name) == 0) {
			table->for_programs = false;
			part->tables.items += i;
			part->tables.count = 1;
			return NULL;
		}
		format_append(&names, "%s%s", i ? ", " : "", table->name);
	}
	return error_usage("--table: there is no '%s', only %s", name, names);
}

struct error *print_result(struct result *result, const struct print_options *options)
{
	struct result part = *result;
	struct error *err = options->table ? choose_table(&part, options->table) : NULL;
	if (err)
		return err;

	meter_stop();
	int fd = options->on_stderr ? STDERR_FILENO : STDOUT_FILENO;
	struct terminal terminal = describe_terminal(fd);
	struct out out;
	must(lvr_out_open_fd(&out, fd) == 0);
	survive_file_size_limit();
	out_text(&out, options->on_stderr ? "\n" : "");
	if (options->format == PRINT_CSV)
		render_csv(&out, part.tables.items[0]);
	else if (options->format == PRINT_JSON)
		render_json(&out, &part);
	else if (options->format == PRINT_MARKDOWN)
		render_markdown(&out, &part);
	else
		(options->draw ? options->draw : render_terminal)(&out, &part, &terminal);
	out_text(&out, options->on_stderr ? "\n" : "");
	int error = lvr_out_close(&out);
	print_warnings(result);
	return error && !options->on_stderr ?
		       error_failed("cannot write to stdout: %s", strerror(error)) :
		       NULL;
}
