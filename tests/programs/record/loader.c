// Loads two libraries in turn at one address, by names that a change of folder makes useless.
#include <dlfcn.h>
#include <fcntl.h>

#include "scenario.h"

static void *use(const char *path, int calls, int time, int flags)
{
	int folder = open(".", O_RDONLY);
	void *library = dlopen(path, RTLD_NOW | flags);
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
		shared += use("./first.so", 10, 20, 0) == use("./other.so", 7, 60, 0);
	printf("%d\n", shared);
}

static void deep(void)
{
	use(arguments[2], 10, 0, RTLD_DEEPBIND);
}

static void apart(void)
{
	CHECK(dlmopen(LM_ID_NEWLM, arguments[2], RTLD_NOW));
}

MAIN(SCENARIO(reuse), SCENARIO(deep), SCENARIO(apart))
