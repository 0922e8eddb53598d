/*
 * Leave parts of a run out of its profile:
 *
 *	arcprof_pause();
 *	load_input();
 *	arcprof_resume();
 *
 * Both act on every thread of the calling process, and do not nest. Nothing needs to be linked.
 * Outside `arcprof record` they do nothing. This file is C89 and C++98, under the MIT licence.
 */
#ifndef ARCPROF_H
#define ARCPROF_H

#include <dlfcn.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In the runtime, which `arcprof record` brings. */
__attribute__((weak, visibility("default"))) void arcprof_set_recording(int is_on);

static __inline__ void arcprof_switch_(int is_on)
{
	static void *found;
	static int has_looked;
	union {
		void *object;
		void (*function)(int);
	} late;

	if (arcprof_set_recording) {
		arcprof_set_recording(is_on);
		return;
	}
	/* In code that is not position-independent, the linker has made the weak symbol null. */
	if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
		if (getenv("ARCPROF_RECORDING"))
			__atomic_store_n(&found, dlsym(NULL, "arcprof_set_recording"),
					 __ATOMIC_RELAXED);
		__atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
	}
	late.object = __atomic_load_n(&found, __ATOMIC_RELAXED);
	if (late.object)
		late.function(is_on);
}

static __inline__ void arcprof_pause(void)
{
	arcprof_switch_(0);
}

static __inline__ void arcprof_resume(void)
{
	arcprof_switch_(1);
}

#ifdef __cplusplus
}
#endif

#endif
