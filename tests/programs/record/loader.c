// Loads two libraries in turn at one address, by names that a change of folder makes useless.
#include <dlfcn.h>
#include <fcntl.h>

#include "scenario.h"

static void *use(const char *path, int calls, int time)
{
	int folder = open(".", O_RDONLY);
	void *library = dlopen(path, RTLD_NOW);
	CHECK(library && chdir("/") == 0);
	void *run = dlsym(library, "plugin_run");
	((void (*)(int, int))run)(calls, time);
	CHECK(dlclose(library) == 0 && fchdir(folder) == 0 && close(folder) == 0);
	return run;
}

static void reuse(void)
{
	int shared = 0;
	for (int i = 0; i < 3; i++)
		shared += use("./first.so", 10, 20) == use("./other.so", 7, 60);
	printf("%d\n", shared);
}

MAIN(SCENARIO(reuse))
