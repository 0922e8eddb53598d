// What sends a thread its ticks.
#ifndef ARCPROF_RUNTIME_TIMERS_H
#define ARCPROF_RUNTIME_TIMERS_H

#include "runtime/core/system.h"

/**
 * Few programs use this signal, unlike SIGPROF. And it is ignored by default, so a tick is
 * harmless even if it outlives an `exec` or the program resets every handler behind our back.
 */
#define TICK_SIGNAL SIGURG
#define TICK_BIT SIGNAL_BIT(TICK_SIGNAL)

enum tick { TICK_NOT_OURS, TICK_CPU, TICK_WALL, TICK_PERF };

struct timers {
	int cpu, wall;	  // The kernel's ids, or -1.
	void *perf_event; // A mapping, which keeps the event alive without a descriptor.
	struct itimerspec held;
};

/** Start the ticks of the calling thread, whatever @p timers held before. */
void timers_start(struct timers *timers, int tid);
void timers_stop(struct timers *timers);

/** Stop the wall timer, and later let it run out what it had left. */
void timers_hold(struct timers *timers);
void timers_release(struct timers *timers);

struct timers_left {
	struct itimerspec cpu, wall;
	bool had_perf_event;
};

/** Stop all the calling thread's ticks for a moment, and then let them go on as they were. */
struct timers_left timers_suspend(struct timers *timers);
void timers_resume(struct timers *timers, int tid, const struct timers_left *left);

/** Tick on the wall clock once in this many periods. */
void timers_pace(struct timers *timers, uint64_t periods);

enum tick timers_classify(const siginfo_t *info);

#endif
