// libelf and libdw answer a lack of memory as they answer damage, or a missing attribute: with
// nothing. So that it does not pass for either, each run of calls to them is checked as a whole.
#ifndef ARCPROF_OBJECT_LIBRARY_MEMORY_H
#define ARCPROF_OBJECT_LIBRARY_MEMORY_H

#include <elfutils/libdw.h>
#include <errno.h>

#include "base/error.h"

static inline struct error *library_memory_verdict(struct error *result)
{
	// malloc may set errno and still succeed, so something must have failed as well.
	if (errno != ENOMEM || (!result && !dwarf_errno() && !elf_errno()))
		return result;
	error_destroy(result);
	return error_no_memory();
}

/** The result of @p call, unless it met a lack of memory. */
#define LIBRARY_MEMORY_CHECKED(call) (errno = 0, library_memory_verdict(call))

/** Where a call has just failed, within such a run: an error if that was for lack of memory. */
static inline struct error *library_memory_lack(void)
{
	return errno == ENOMEM ? error_no_memory() : NULL;
}

#endif
