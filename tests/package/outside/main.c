#include <lever/lever.h>

int main(void)
{
	LEVER_ZONE("outside");
	return 0;
}
