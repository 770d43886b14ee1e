/* Any bytes as the ticks of two launches, through `lever kernel`'s tables and drawing. */
#include "format/reader.h"
#include "gpu/regions/kernels.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	struct reader reader = { .fd = memfd_create("ticks", 0) };
	int sink = open("/dev/null", O_WRONLY);
	struct out out;
	must(lvr_write(reader.fd, data, size, 0) == 0 && lvr_out_open_fd(&out, sink) == 0);
	const struct attachment pieces[] = {
		{ 1, ATTACHMENT_KERNEL_TICKS, 1, 0, size / 2 },
		{ 1, ATTACHMENT_KERNEL_TICKS, 2, size / 2, size - size / 2 },
	};
	must(BUFFER_PUSH(&reader.extras.attachments, pieces));
	struct kernels *kernels = kernels_create(NULL);
	struct error *err = kernels_add(kernels, &(struct trace){ .reader = &reader });
	if (!err)
		kernels_tabulate(kernels, size % 3, &result);
	error_destroy(err);
	kernels_destroy(kernels);
	render_json(&out, &result);
	draw_kernels(&out, &result, &(struct terminal){ .width = size % 120, .unicode = size & 1 });
	lvr_out_close(&out);
	lvr_extras_deinit(&reader.extras);
	close(sink);
	close(reader.fd);
	return 0;
}
