#include "base/number.h"

#include <math.h>
#include <stdio.h>

static size_t digit_count(uint64_t value)
{
	size_t count = 1;
	for (; value >= 10; value /= 10)
		count++;
	return count;
}

// Write the last @p count digits of @p value before @p end, and return what is left of it.
static uint64_t put_digits(char *end, uint64_t value, size_t count)
{
	for (; count > 0; count--, value /= 10)
		*--end = (char)('0' + value % 10);
	return value;
}

size_t number_unsigned(char *buffer, uint64_t value)
{
	size_t length = digit_count(value);
	put_digits(buffer + length, value, length);
	buffer[length] = '\0';
	return length;
}

size_t number_grouped(char *buffer, uint64_t value)
{
	size_t digits = digit_count(value);
	size_t length = digits + (digits - 1) / 3;
	char *end = buffer + length;
	*end = '\0';
	for (; digits > 3; digits -= 3) {
		value = put_digits(end, value, 3);
		end -= 4;
		*end = ',';
	}
	put_digits(end, value, digits);
	return length;
}

size_t number_fixed(char *buffer, double value, unsigned decimals)
{
	static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
	double scaled = value * powers[decimals];
	if (signbit(value) || !(scaled < 0x1p52))
		return (size_t)snprintf(buffer, NUMBER_SIZE, "%.*f", (int)decimals, value);

	uint64_t units = (uint64_t)(int64_t)scaled;
	double fraction = scaled - (double)(int64_t)units;
	if (fraction == 0.5) {
		// The product was rounded, so only its exact remainder can tell a true tie.
		double remainder = fma(value, powers[decimals], -scaled);
		units += remainder > 0 || (remainder == 0 && units % 2);
	} else {
		units += fraction > 0.5;
	}

	size_t digits = digit_count(units);
	size_t whole = digits > decimals ? digits - decimals : 1;
	size_t length = decimals ? whole + 1 + decimals : whole;
	buffer[whole] = '.';
	put_digits(buffer + whole, put_digits(buffer + length, units, decimals), whole);
	buffer[length] = '\0';
	return length;
}

size_t number_trimmed(char *buffer, double value)
{
	size_t length = number_fixed(buffer, value, NUMBER_MAX_DECIMALS);
	while (buffer[length - 1] == '0')
		length--;
	length -= buffer[length - 1] == '.';
	buffer[length] = '\0';
	return length;
}
