#include "library.h"

static volatile long sink;

void library_inner(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink += i;
}

void library_outer(long rounds)
{
	for (int i = 0; i < 3; i++)
		library_inner(rounds);
}
