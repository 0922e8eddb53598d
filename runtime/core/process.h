// The life of a recorded process: start, `fork`, pause, `exec` and exit.
#ifndef ARCPROF_RUNTIME_PROCESS_H
#define ARCPROF_RUNTIME_PROCESS_H

#include "runtime/core/store.h"

extern struct process {
	bool *is_current; // NULL if not recording. The kernel clears it in the child of any `fork`.
	struct recording_process *record;
	uint32_t id; // 0 if the file had no room.
	int pid;
	uint64_t period;
	size_t signal_frame; // The stack that the kernel needs for a signal, or 0 if unknown.
	bool uses_wall_clock, uses_perf_events, writes_trace;
	bool is_paused;
	unsigned threads; // That are being sampled.
} process;

/** Begin anew in the child of a `fork`. */
void process_restart(void);

static inline bool process_is_recorded(void)
{
	if (!process.is_current)
		return false;
	// The C library's handlers do not run for `_Fork` or the bare system call.
	if (!*process.is_current)
		process_restart();
	return true;
}

/** False in the child of a `vfork`, which must leave its parent's memory alone. */
static inline bool process_is_self(void)
{
	return process_is_recorded() && SYSCALL(getpid) == process.pid;
}

/** See arcprof.h. */
EXPORTED void arcprof_set_recording(int is_on);

/** Note the time, and what is about to become of the process. @p successor may be NULL. */
void process_settle(enum recording_state state, const char *successor);

#endif
