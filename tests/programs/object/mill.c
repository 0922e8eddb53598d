// Inlining two deep, a cold part, a function that the linker can drop, and calls into libc.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

volatile unsigned flour;

INLINED unsigned crack(unsigned grain)
{
	flour = flour * 31 + grain;
	return flour >> 3;
}

INLINED void grind(unsigned grains)
{
	for (unsigned i = 0; i < grains; i++)
		flour += crack(i) % 7;
}

__attribute__((noinline)) static void sift(unsigned grains)
{
	grind(grains);
	if (flour == 1)
		abort();
	flour ^= crack(grains);
}

#define FOUR_TIMES(statement) statement statement statement statement

// So large that, moved to address 0, it would cover the code that is kept.
void never_linked(unsigned grains)
{
	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(grind(grains);))))
}

int main(int count, char **arguments)
{
	sift((unsigned)strlen(arguments[count - 1]));
	grind((unsigned)count);
	puts(arguments[0]);
	return 0;
}
