/* A pull request's comment, in GitHub's Markdown, from an event report's summary.json. */
#ifndef LEVER_COMPILE_CCCL_COMMENT_H
#define LEVER_COMPILE_CCCL_COMMENT_H

#include "compile/file.h"

// GitHub refuses more than 65,536 characters, and a workflow may add a line of its own.
#define COMMENT_MAX 65000

struct build_comment {
	const json_t *summary;
	const json_t *config; // Its id must be fit to stand in an HTML comment.
	const char *artifacts_url; // May be NULL.
};

/** Leaves out as much as it must to stay within COMMENT_MAX bytes, and says so. */
void build_comment_write(const struct build_comment *comment, struct out *out);

file_kind build_comment_recognize;

#endif
