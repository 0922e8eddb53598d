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

#ifdef WITH_SPARE
#define EIGHT_TIMES(s) s s s s s s s s

// So large that, moved to address 0, its lines would lie among those of the code that is kept.
void never_linked(unsigned grains)
{
	EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(flour = grains; __asm__ volatile(".fill 12");)))
}
#endif

int main(int count, char **arguments)
{
	sift((unsigned)strlen(arguments[count - 1]));
	grind((unsigned)count);
	puts(arguments[0]);
	return 0;
}
