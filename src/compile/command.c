#include "compile/command.h"

#include "util/path.h"

#include <sys/stat.h>
#include <unistd.h>

#define RESPONSE_FILES_MAX 256

void build_split_words(const char *line, struct strings *ret)
{
	AUTO_FREE char *word = allocate(strlen(line) + 1, 1);
	for (const char *p = line; *(p += strspn(p, " \t\r\n"));) {
		char *to = word, quote = 0;
		for (; *p && (quote || !strchr(" \t\r\n", *p)); p++) {
			if (*p == '\\' && p[1] &&
			    (!quote || (quote == '"' && strchr("\"\\$`", p[1]))))
				*to++ = *++p;
			else if (quote ? *p == quote : *p == '"' || *p == '\'')
				quote = (char)(quote ? 0 : *p);
			else
				*to++ = *p;
		}
		strings_add(ret, "%.*s", (int)(to - word), word);
	}
}

/** Whether `list`, which has a space at each end, has this word. */
static bool is_listed(const char *word, const char *list)
{
	AUTO_FREE char *spaced = format(" %s ", word);
	return !strchr(word, ' ') && strstr(list, spaced);
}

static bool is_file(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void expand(char *const *words, size_t count, unsigned *files, struct strings *ret)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *text = NULL;
		// Reading a pipe would take its words from the compiler.
		if (words[i][0] == '@' && is_file(words[i] + 1) && ++*files <= RESPONSE_FILES_MAX)
			error_destroy(document_read(words[i] + 1, &text, NULL));
		CLEANUP(strings_deinit) struct strings inner = { 0 };
		if (text)
			build_split_words(text, &inner);
		else
			strings_add(ret, "%s", words[i]);
		expand(inner.items, inner.count, files, ret);
	}
}

void build_expand_words(char *const *words, size_t count, struct strings *ret)
{
	expand(words, count, &(unsigned){ 0 }, ret);
}

size_t build_command_wrappers(char *const *words, size_t count)
{
	size_t caches = 0;
	while (caches + 1 < count && words[caches + 1][0] != '-' && build_is_cache(words[caches]))
		caches++;
	// Any other launcher shows only by the compiler that follows it.
	for (size_t i = caches; i < count && !is_listed(words[i], " -c -o ");
	     i += build_option_size(words + i, count - i)) {
		if (build_compiler_named(words[i]) && words[i][0] != '-' &&
		    !strchr(words[i], '=') && (!strchr(words[i], '/') || is_file(words[i])))
			return i;
	}
	return caches;
}

size_t build_option_size(char *const *words, size_t count)
{
	static const char with_value[] =
		" -o --output-file -x -I -D -U -L -l -MF -MT -MQ -MJ -include -include-pch -imacros "
		"-isystem -iquote -idirafter -isysroot --sysroot -target -Xclang -Xlinker -mllvm "
		"-Xassembler -Xpreprocessor -Xcompiler -Xptxas -Xcudafe -ccbin --compiler-bindir "
		"--compiler-options --options-file -optf --pre-include --dependency-output -odir "
		"-dumpbase --serialize-diagnostics --fdevice-time-trace -fdevice-time-trace "
		"-iprefix -iwithprefix -dumpdir -dumpbase-ext -J -Xflang -Xarch_host -Xarch_device "
		"-arch -code -gencode -std --std -rdc --param -B ";
	return count > 1 && is_listed(words[0], with_value) ? 2 : 1;
}

bool build_is_fortran(const char *source)
{
	return is_listed(path_extension(source),
			 " .f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 .cuf "
			 ".F .FOR .FTN .FPP .F77 .F90 .F95 .F03 .F08 .F18 .CUF ");
}

bool build_is_preprocessed(const char *source)
{
	return is_listed(path_extension(source), " .i .ii .mi .mii .iim .cui .hipi ");
}

static bool is_source(const char *word)
{
	return build_is_fortran(word) || build_is_preprocessed(word) ||
	       is_listed(
		       path_extension(word),
		       " .c .cc .CC .cp .cpp .cxx .CXX .c++ .C++ .C .CPP .cu .hip .cl .clcpp .m .M .mm "
		       ".cppm .ccm .cxxm .c++m .ixx .pcm .h .H .hh .hp .hpp .HPP .hxx .h++ .tcc ");
}

/** Whether a word that follows `-x language` is a source. Probes compile /dev/null. */
static bool is_typed_source(const char *word, const char *language)
{
	return language && !is_listed(language, " none assembler assembler-with-cpp ") &&
	       !strchr("-@", *word) && !strchr(word, '=') && !path_within(word, "/dev");
}

struct build_command build_command_parse(char *const *words, size_t count)
{
	struct build_command command = { .compiles = true, .links = true }, typed = { 0 };
	const char *language = NULL;
	for (size_t i = 1, size; i < count; i += size) {
		const char *word = words[i];
		size = build_option_size(words + i, count - i);
		if (is_listed(word, " -o --output-file "))
			command.output = words[i + size - 1];
		else if (strncmp(word, "-o", 2) == 0 && strpbrk(word, "./") && !strchr(word, '='))
			command.output = word + 2;
		else if (strncmp(word, "-x", 2) == 0)
			language = size == 2 ? words[i + 1] : word + 2;
		else if (is_listed(word,
				   " -E -M -MM --preprocess -fsyntax-only -### --dryrun -dryrun "
				   "--version --help "))
			command.compiles = false;
		else if (is_listed(word,
				   " -c -S --compile -dc --device-c -dw --device-w -ptx --ptx "
				   "-cubin --cubin -fatbin --fatbin --precompile "))
			command.links = false;
		else if (*word != '-' && is_source(word))
			VECTOR_PUSH(&command.sources, word);
		else if (is_typed_source(word, language))
			VECTOR_PUSH(&typed.sources, word);
	}
	// Beside a usual source, such a word is more likely the value of an option that is not
	// known.
	if (command.sources.count)
		free(typed.sources.items);
	else
		command.sources = typed.sources;
	command.compiles &= command.sources.count > 0;
	return command;
}

enum build_compiler build_compiler_of(const char *program)
{
	enum build_compiler named = build_compiler_named(program);
	if (named != COMPILER_UNKNOWN && named != COMPILER_ANY)
		return named;
	AUTO_FREE char *real = strchr(program, '/') ? path_resolve(program) : NULL;
	const char *folders = getenv("PATH");
	for (size_t size; !real && folders && *folders; folders += size + (folders[size] != '\0')) {
		size = strcspn(folders, ":");
		AUTO_FREE char *path = format("%.*s/%s", (int)size, folders, program);
		if (access(path, X_OK) == 0)
			real = path_resolve(path);
	}
	return real && build_compiler_named(real) ? build_compiler_named(real) : named;
}

bool build_unit_from_words(char *const *words, size_t count, const char *directory,
			   struct build_unit *ret)
{
	// Build systems chain other commands to the compiler's.
	size_t first = 0, end;
	while (first < count && !build_compiler_named(words[first]))
		first++;
	for (end = first; end < count && !is_listed(words[end], " && || ; | > ");)
		end++;
	struct build_command command = build_command_parse(words + first, end - first);
	if (command.compiles && command.sources.count) {
		ret->source = path_resolve_in(directory, command.sources.items[0]);
		ret->directory = format("%s", directory);
		ret->compiler = build_compiler_of(words[first]);
		for (size_t i = first; i < end; i++)
			strings_add(&ret->arguments, "%s", words[i]);
	}
	free(command.sources.items);
	return command.compiles;
}
