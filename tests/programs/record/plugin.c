// Built twice with another NAME, to make two libraries of one size and layout.
#include "scenario.h"

#ifndef NAME
#define NAME first
#endif

KEEP static void NAME(int time)
{
	if (time)
		BURN(time);
}

void plugin_run(int calls, int time)
{
	while (calls--)
		NAME(calls ? 0 : time);
	NO_TAIL_CALL();
}
