// Tail calls of every kind. It can be built as a program and a library too.
#include "scenario.h"

extern volatile long sink;

void middle(void);
void inner(void);

#ifndef ONLY_PROGRAM

volatile long sink;

KEEP void inner(void)
{
	sink++;
}

KEEP void middle(void)
{
	sink++;
	inner();
}

#endif
#ifndef ONLY_LIBRARY

#define LEAF(name)                  \
	KEEP static void name(void) \
	{                           \
		sink += __LINE__;   \
	}
#define HOP(name, next)             \
	KEEP static void name(void) \
	{                           \
		sink += __LINE__;   \
		next();             \
	}

HOP(outer, middle)

LEAF(hidden)
UNCOUNTED HOP(uncounted, hidden) HOP(hides, uncounted)

	LEAF(pointed_at) static void (*volatile pointer)(void) = pointed_at;
HOP(forwards, pointer)

// Two functions jump to one, and the counts cannot say how often each did.
LEAF(town)
HOP(by_road, town)

KEEP static void fork_in_road(int way)
{
	way ? by_road() : town();
}

// One site calls both through a pointer.
LEAF(passed_to)
HOP(chosen, passed_to)

int main(void)
{
	static void (*volatile const choices[])(void) = { chosen, passed_to };
	for (volatile int i = 0; i < 100; i++)
		outer();
	for (volatile int i = 0; i < 7; i++)
		hides();
	for (volatile int i = 0; i < 20; i++)
		forwards();
	for (volatile int i = 0; i < 10; i++)
		fork_in_road(i % 2);
	for (volatile int i = 0; i < 7; i++)
		choices[i >= 3]();
	return 0;
}

#endif
