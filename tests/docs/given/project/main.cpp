#include "log.h"

int main()
{
	return parse();
}
