// On x86-64, a call from a program to a library terabytes away costs as much again as counting
// it. So the hooks' fast paths are copied to the page below the program, and its GOT is pointed
// there. Its code is not touched, and if any step is refused it simply keeps the far hooks.
#ifndef ARCPROF_RUNTIME_NEAR_HOOKS_H
#define ARCPROF_RUNTIME_NEAR_HOOKS_H

/** Before the program runs, and only where returns are not traced. */
void near_hooks_install(void);

#endif
