#ifndef SPIN_H
#define SPIN_H

// A macro, so that the time belongs to the function that uses it. Each step
// waits for the one before, so time is proportional to steps: about 1 ns each.
#define SPIN_STEPS(steps)                                    \
	do {                                                 \
		unsigned long long x_ = 1;                   \
		for (long long i_ = (steps); i_ > 0; i_--) { \
			x_ = x_ * 0x9e3779b97f4a7c15ull + 1; \
			__asm__ volatile("" : "+r"(x_));     \
		}                                            \
	} while (0)

// One unit is a million steps.
#define SPIN(units) SPIN_STEPS((units)*1000000ll)

// Keeps a function whole: not inlined, cloned or merged with a twin.
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

// After a function's last call, stops that call from becoming a jump.
#define NO_TAIL_CALL() __asm__ volatile("")

#endif
