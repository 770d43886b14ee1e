#include <lever/lever.h>

void plugin_run(void);

void plugin_run(void)
{
	LEVER_ZONE("in plugin");
}
