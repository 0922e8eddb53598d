// Preloaded, it makes the allocation numbered FAIL_ALLOCATION fail. Without that variable, it
// prints at exit how many there were.
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own entries, which need no dlsym.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static _Atomic long made;

static bool fails(void)
{
	const char *chosen = getenv("FAIL_ALLOCATION");
	if (++made != (chosen ? strtol(chosen, NULL, 10) : 0))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : __libc_realloc(ptr, size);
}

__attribute__((destructor)) static void print_count(void)
{
	if (!getenv("FAIL_ALLOCATION"))
		fprintf(stderr, "%ld\n", (long)made);
}
