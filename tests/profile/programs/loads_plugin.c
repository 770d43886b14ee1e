/* loads_plugin LIBRARY [ARGUMENT]...: a C program that runs a library's main(), as Python might. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	int (*run)(int, char **) = (int (*)(int, char **))dlsym(dlopen(argv[1], RTLD_NOW), "main");
	return run(argc - 1, argv + 1);
}
