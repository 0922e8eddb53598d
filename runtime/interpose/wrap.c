#include "runtime/interpose/wrap.h"

#include <dlfcn.h>

#include "runtime/core/sections.h"

DECLARE_SECTION(arcprof_wrapped);

void *wrap_find(struct wrapped *wrapped)
{
	return wrapped->function = dlsym(RTLD_NEXT, wrapped->name);
}

void wrap_init(void)
{
	struct wrapped *end = (struct wrapped *)__stop_arcprof_wrapped;
	for (struct wrapped *each = (struct wrapped *)__start_arcprof_wrapped; each < end; each++)
		wrap_find(each);
}
