// What the runtime keeps for each thread. It is never freed, but passes to a later thread.
#ifndef ARCPROF_RUNTIME_THREAD_H
#define ARCPROF_RUNTIME_THREAD_H

#include "runtime/collectors/timers.h"
#include "runtime/core/table.h"
#include "runtime/unwind/unwind.h"

enum thread_state { THREAD_TAKEN, THREAD_RUNNING, THREAD_ENDED, THREAD_FREE };

struct thread {
	struct thread *next; // The list of them all only grows.
	enum thread_state state;
	int tid;
	bool is_busy; // In the runtime, whose own calls are not to be counted.
	unsigned exit_rounds;
	void *start_function, *start_argument;

	struct writer writer;
	struct recording_thread *record; // `unrecorded`, if the file had no room.
	struct recording_thread unrecorded;
	bool shares_record; // And the next thread to have this state goes on with it.

	struct index counts;
	struct recording_count *to_hide; // Counts in modules that can be unloaded.
	uint64_t generation;		 // Of the counts that are not hidden.
	struct recording_trace *trace;

	struct timers timers;
	struct index frames;
	struct recording_frame *wait_frame;
	struct recording_frame *idle_frame; // Where it was last found blocked.
	uint64_t pace;			    // Periods between its ticks.
	bool is_waiting;
	stopwatch cpu;
	uint64_t earlier_cpu;	// Of the threads that had its record before.
	uint64_t sampled_until; // On the clock of the record.
	uint64_t rest_until;	// On the same: no stack is walked before.
	uint64_t user_time;	// At the last tick.

	stack_t hidden_stack; // What the program takes its signal stack to be while it is ours.
	bool blocks_ticks;    // As far as the program knows.

	struct peek peek;
	struct unwinder unwinder;
};

extern THREAD_LOCAL struct thread *thread_current;

void threads_init(void);
struct thread *threads_first(void);

/** In the child of a `fork`: forget the others, and record the calling thread anew. */
void threads_restart(void);

/** State for a thread that is about to start, or NULL. */
struct thread *thread_acquire(void);
void thread_release(struct thread *thread);

/** Start recording the calling thread, with signals blocked. Amends the @p mask to go back to. */
signal_set thread_begin(struct thread *thread, signal_set mask);

/** The calling thread, which is begun if it is new. NULL if it cannot be recorded. */
struct thread *thread_get(void);

/** Call @p job on the stack that the calling @p thread has for it. Signals must be blocked. */
void thread_run_blocked(struct thread *thread, void (*job)(void *), void *argument);

static ALWAYS_INLINE void thread_run(struct thread *thread, void (*job)(void *), void *argument)
{
	signal_set mask = system_block_signals();
	thread_run_blocked(thread, job, argument);
	system_mask(SIG_SETMASK, mask);
}

stack_t thread_signal_stack(const struct thread *thread);

/** Copy the calling @p thread's name to its record. */
void thread_note_name(struct thread *thread);

#endif
