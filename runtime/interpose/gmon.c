// In place of glibc's own -pg interface, these keep its timer from starting and gmon.out from
// being written.
#include "runtime/core/lifecycle.h"

EXPORTED void __monstartup(unsigned long low, unsigned long high);
EXPORTED void monstartup(unsigned long low, unsigned long high);
EXPORTED void _mcleanup(void);
EXPORTED void moncontrol(int is_on);

void __monstartup(unsigned long low, unsigned long high)
{
	(void)low;
	(void)high;
}

void monstartup(unsigned long low, unsigned long high)
{
	__monstartup(low, high);
}

void _mcleanup(void)
{
}

void moncontrol(int is_on)
{
	arcprof_set_recording(is_on);
}
