/*
 * Whether an edit leaves the program as it was. That it compiles is not enough: without a header,
 * an #if may go the other way, or a function may lose its definition.
 */
#ifndef LEVER_COMPILE_TRIAL_SAMENESS_H
#define LEVER_COMPILE_TRIAL_SAMENESS_H

#include "compile/trial/workshop.h"

/** Goes through what a preprocessor prints, macros' definitions included. Starts zeroed. */
struct expansion {
	const struct workshop *workshop;
	char *text, *rest;
	VECTOR(struct expansion_frame {
		uint32_t file; // Or BUILD_NONE.
		enum tree tree;
		bool is_first; // The file has not been read before.
	}) stack;
	bool *entered; // By file.
};

/** `options` are as from workshop_options(). False if the preprocessor fails. */
bool expansion_open(struct expansion *expansion, struct workshop *workshop,
		    const struct whatif_unit *unit, const struct strings *options,
		    const char *source);
void expansion_close(struct expansion *expansion);

/** The next line, or NULL. It is of the file at the top of the stack. */
const char *expansion_next(struct expansion *expansion);

/** The next name in `*rest`, which moves past it. Its size is 0 if there is none. */
struct str sameness_next_name(const char **rest);

/** What each file of a unit comes to, once it is preprocessed. */
struct fingerprint {
	VECTOR(struct file_print {
		uint32_t file;
		enum tree tree;
		uint64_t hash; // Of its first reading.
		bool repeats; // No guard kept it from being read again.
	}) files; // In the order in which they were first read.
	struct intern macros; // That the project's files define.
};

/** With the arguments of expansion_open(). NULL if the preprocessor fails. */
struct fingerprint *fingerprint_take(struct workshop *workshop, const struct whatif_unit *unit,
				     const struct strings *options, const char *source);
void fingerprint_destroy(struct fingerprint *print);

/** That of a unit as the user has it, which the workshop keeps; or NULL. */
const struct fingerprint *fingerprint_of_unit(struct workshop *workshop, uint32_t unit);

/** NULL if the file was not read. */
const struct file_print *fingerprint_find(const struct fingerprint *print, uint32_t file);

/** The first file that both have read and that means something else `after`, or BUILD_NONE. */
uint32_t fingerprint_compare(const struct build_whatif *whatif, const struct fingerprint *before,
			     const struct fingerprint *after);

/** In symbols.c: whether this is an object whose symbols can be compared. */
bool sameness_is_object(const char *path);

/**
 * In symbols.c: say how the symbols of the object `after` differ from those of `before`; to be
 * freed. NULL if they do not.
 */
char *sameness_compare_objects(const char *before, const char *after);

#endif
