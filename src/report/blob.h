/* Data that travels within the page: compressed, and in base64, so that none of it can be markup.
 */
#ifndef LEVER_REPORT_BLOB_H
#define LEVER_REPORT_BLOB_H

#include "report/report.h"
#include "util/nomalloc/out.h"

/** What is written to the result replaces what the blob held, once it is given to blob_close(). */
struct out *blob_open(struct blob *blob);
void blob_close(struct out *out);

void base64_write(struct out *out, const unsigned char *data, size_t size);

#endif
