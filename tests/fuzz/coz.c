/* A causal profile, through the reader, the estimates and the drawing. */
#include "causal/coz_read.h"

#include "causal/curves.h"
#include "causal/plot.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(causal_profile_deinit) struct causal_profile profile = { 0 };
	int fd = memfd_create("profile", 0), sink = open("/dev/null", O_WRONLY);
	struct out out;
	must(lvr_write(fd, data, size, 0) == 0 && lvr_out_open_fd(&out, sink) == 0);
	error_destroy(coz_read(fd, "profile", &profile, &result));
	curves_tabulate(&profile, NULL, 0, &result);
	render_json(&out, &result);
	plot_curves(&out, &result, &(struct terminal){ .width = size % 120 });
	lvr_out_close(&out);
	close(sink);
	close(fd);
	return 0;
}
