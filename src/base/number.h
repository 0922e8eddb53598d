// Numbers as text, many times faster than printf and independent of the locale.
#ifndef ARCPROF_BASE_NUMBER_H
#define ARCPROF_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>

enum {
	NUMBER_SIZE = 336, // Holds any double in fixed notation.
	NUMBER_MAX_DECIMALS = 9,
};

// Each writes to a buffer of NUMBER_SIZE, adds a NUL, and returns the length.

size_t number_unsigned(char *buffer, uint64_t value);

/** With commas between thousands. */
size_t number_grouped(char *buffer, uint64_t value);

/** Exactly what printf's `%.*f` gives. */
size_t number_fixed(char *buffer, double value, unsigned decimals);

/** To nine decimals, without trailing zeros. */
size_t number_trimmed(char *buffer, double value);

#endif
