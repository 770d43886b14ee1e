#include "zones/commands/whole_flags.h"

const struct flag whole_flags[] = {
	{ "min-duration", 0, "TIME", "Leave out the zones that are shorter, such as 100us" },
	{ "align", 0, NULL, "Start every trace at 0, instead of taking them to share a clock" },
	{ 0 },
};

struct error *whole_flags_read(const struct arguments *arguments, struct whole *ret)
{
	whole_init(ret, arguments_get(arguments, "align"));
	struct error *err = view_flags_read(arguments, &ret->options);
	return err ? err : flag_read_ns(arguments, "min-duration", &ret->options.min_duration);
}
