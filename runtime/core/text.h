// The little of <string.h> that the runtime needs. The program may have replaced the real ones.
#ifndef ARCPROF_RUNTIME_TEXT_H
#define ARCPROF_RUNTIME_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t text_length(const char *text)
{
	size_t length = 0;
	while (text[length])
		length++;
	return length;
}

/** Copy what fits in @p size, with a NUL. Returns where that is. */
static inline char *text_copy(char *to, size_t size, const char *from)
{
	while (--size && *from)
		*to++ = *from++;
	*to = '\0';
	return to;
}

/** What follows @p prefix in @p text, or NULL if that does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static inline bool text_equal(const char *a, const char *b)
{
	const char *rest = text_after(a, b);
	return rest && !*rest;
}

static inline const char *text_base_name(const char *path)
{
	const char *base = path;
	for (; *path; path++)
		if (*path == '/')
			base = path + 1;
	return base;
}

/** Step over a number in base 10 or, in lower case, 16. */
static inline uint64_t text_number(const char **text, unsigned base)
{
	for (uint64_t value = 0;; ++*text) {
		char c = **text;
		unsigned digit = c >= 'a'   ? (unsigned)(c - 'a' + 10)
				 : c <= '9' ? (unsigned)(c - '0')
					    : base;
		if (digit >= base)
			return value;
		value = value * base + digit;
	}
}

/** Write @p value in decimal, with no NUL. Returns the end. */
static inline char *text_decimal(char *to, uint32_t value)
{
	char *end = to + 1;
	for (uint32_t rest = value; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > to; value /= 10)
		*--digit = (char)('0' + value % 10);
	return end;
}

#endif
