#include "util/memory_out.h"

#include "util/memory.h"

static int keep(struct out *out, const char *data, size_t size)
{
	must(lvr_buffer_append(&CONTAINER_OF(out, struct memory_out, out)->bytes, data, size));
	return 0;
}

void memory_out_init(struct memory_out *text)
{
	text->bytes = (struct buffer){ 0 };
	must(lvr_out_open_fd(&text->out, -1) == 0 && lvr_buffer_reserve(&text->bytes, 1));
	text->out.filter = keep;
}

void memory_out_deinit(struct memory_out *text)
{
	lvr_out_close(&text->out);
	lvr_buffer_deinit(&text->bytes);
}

struct str memory_out_get(struct memory_out *text)
{
	lvr_out_flush(&text->out);
	return (struct str){ text->bytes.data, text->bytes.size };
}
