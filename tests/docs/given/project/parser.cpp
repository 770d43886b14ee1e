#include "log.h"

int parse()
{
	return 0;
}
