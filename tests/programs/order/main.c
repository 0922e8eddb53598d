// A function for each kind of section that gcc makes at -O2, with others that never run between
// them.
#include <stdio.h>
#include <stdlib.h>

#include "parts.h"

static volatile int sink;

NEVER_RUN(never_first)

APART __attribute__((hot)) int marked_hot(int value)
{
	return value + sink;
}

NEVER_RUN(never_second)

APART __attribute__((cold)) int marked_cold(int value)
{
	return value - sink;
}

// gcc drops the unused argument, and calls the result cloned.constprop.0 or cloned.isra.0.
__attribute__((noinline)) static int cloned(int value, int unused)
{
	(void)unused;
	return value * 3 + sink;
}

APART static int real_name(int value)
{
	return value ^ sink;
}
int public_alias(int value) __attribute__((alias("real_name")));

APART static int twin(int value)
{
	return value + 1 + sink;
}

NEVER_RUN(never_third)

APART int with_cold_part(int value)
{
	if (value < 0) {
		sink = marked_cold(value);
		printf("%d is negative\n", value);
		abort();
	}
	return value + sink;
}

__attribute__((constructor)) static void before_main(void)
{
	sink = 0;
}

__attribute__((destructor)) static void after_main(void)
{
	sink = 1;
}

int main(void)
{
	int value = with_cold_part(1);
	value = marked_cold(value);
	value = from_cxx(value);
	value = twin(value);
	value = public_alias(value);
	value = cloned(value, 7);
	for (int i = 0; i < 1000; i++)
		value = marked_hot(value);
	printf("%d\n", value);
	return 0;
}
