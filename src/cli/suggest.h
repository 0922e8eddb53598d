// Finds what a mistyped word was meant to be.
#ifndef ARCPROF_CLI_SUGGEST_H
#define ARCPROF_CLI_SUGGEST_H

#include <stddef.h>

#include "base/error.h"

/** Set `typed` and `length`, and offer each candidate. */
struct suggestion {
	const char *typed;
	size_t length;
	const char *best; // NULL while none is close enough.
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/** Add "did you mean" to @p error, which is consumed, if there is a best candidate. */
__attribute__((returns_nonnull)) struct error *
suggestion_append(const struct suggestion *suggestion, const char *prefix, struct error *error);

#endif
