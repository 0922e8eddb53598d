// All that the runtime takes from the C library. The shared runtime is loaded into children that
// have musl or an older glibc too, so it must ask for no version, and insist on no symbol.
#ifndef ARCPROF_RUNTIME_LIBC_H
#define ARCPROF_RUNTIME_LIBC_H

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <unistd.h>

// `pthread_atfork` is a stub around this, and needs the start files that the library goes without.
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *owner);

#ifndef RUNTIME_IS_STATIC
#pragma weak __register_atfork
#pragma weak _dl_find_object
#pragma weak dlvsym
#pragma weak getauxval
#pragma weak pthread_key_create
#pragma weak pthread_setspecific
#endif

static inline bool libc_is_supported(void)
{
#ifdef RUNTIME_IS_STATIC
	return true;
#else
	return _dl_find_object && __register_atfork;
#endif
}

#endif
