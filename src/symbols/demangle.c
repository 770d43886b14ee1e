#include "symbols/demangle.h"

#include "util/memory.h"

#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): from libstdc++, whose header is C++ only.
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

char *demangle(const char *symbol)
{
	// Without the prefix, a C function named "f" would be read as the type float.
	char *name =
		strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
	if (name)
		return name;

	const char *mark = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
	if (mark)
		return format("%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + 5);
	return format("%s", symbol);
}
