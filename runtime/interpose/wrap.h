// Standing in for functions of the C library.
//
//	WRAPPER(int, close, __close, (int fd))
//	{
//		return REAL(close)(fd);
//	}
//
// The shared runtime finds the next function of that name. In a static link the wrapper takes
// the name, so the third argument is another that glibc's archive has for the function.
#ifndef ARCPROF_RUNTIME_WRAP_H
#define ARCPROF_RUNTIME_WRAP_H

#include <errno.h>

#include "runtime/core/system.h"

/** The result of SYSCALL as the C library would give it. */
static inline long wrap_result(long result)
{
	if ((unsigned long)result <= -4096UL)
		return result;
	errno = (int)-result;
	return -1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): types and parameter lists are pasted.
#ifdef RUNTIME_IS_STATIC

// Weak, so that the program may have a function of the same name.
#define WRAPPER(type, name, in_archive, parameters)                                \
	type real_##name parameters __asm__(#in_archive);                          \
	EXPORTED __attribute__((weak)) type wrap_##name parameters __asm__(#name); \
	type wrap_##name parameters

#define REAL(name) real_##name

static inline void wrap_init(void)
{
}

#else

struct wrapped {
	const char *name;
	void *function, *wrapper;
};

#define WRAPPER(type, name, in_archive, parameters)                                              \
	EXPORTED type wrap_##name parameters __asm__(#name);                                     \
	__attribute__((used, section("arcprof_wrapped"),                                         \
		       aligned(8))) static struct wrapped real_##name = { #name, NULL,           \
									  (void *)wrap_##name }; \
	type wrap_##name parameters

#define REAL(name) ((__typeof__(wrap_##name) *)(real_##name.function ?: wrap_find(&real_##name)))

void *wrap_find(struct wrapped *wrapped);

/** Find them all, since a signal handler could not. */
void wrap_init(void);

/** The wrapper whose real function has this name and address, or NULL. */
void *wrap_stand_in(const char *name, uint64_t address);

#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
