// Shared by the programs that the recorder is tested on. Each runs the scenario that its first
// argument names, and checks for itself that recording changed nothing.
#ifndef SCENARIO_H
#define SCENARIO_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#define UNCOUNTED __attribute__((no_instrument_function))
#define NO_TAIL_CALL() __asm__ volatile("")
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition)                                                                         \
	do {                                                                                     \
		if (!(condition)) {                                                              \
			fprintf(stderr, "line %d, errno %d: %s\n", __LINE__, errno, #condition); \
			_exit(70);                                                               \
		}                                                                                \
	} while (0)

UNCOUNTED static inline double milliseconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define SPIN(steps)                                                   \
	for (unsigned long step_ = (steps), x_ = 1; step_; step_--) { \
		x_ = x_ * 0x9e3779b97f4a7c15UL + 1;                   \
		__asm__ volatile("" : "+r"(x_));                      \
	}

// By the thread's own clock, so that a loaded machine changes no share. Reading it more
// often than the kernel ticks would let a busy scheduler switch threads before every tick.
#define BURN(time)                                                         \
	for (double end_ = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (time); \
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end_;)                \
	SPIN(4000000)

struct scenario {
	const char *name;
	void (*run)(void);
};

static char **arguments;

#define SCENARIO(function)          \
	{                           \
#function, function \
	}

#define MAIN(...)                                                       \
	int main(int count, char **values)                              \
	{                                                               \
		static const struct scenario all[] = { __VA_ARGS__ };   \
		arguments = values;                                     \
		for (size_t i = 0; count > 1 && i < COUNT_OF(all); i++) \
			if (strcmp(all[i].name, values[1]) == 0) {      \
				all[i].run();                           \
				return 0;                               \
			}                                               \
		return 64;                                              \
	}

#endif
