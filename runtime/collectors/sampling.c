#include "runtime/collectors/sampling.h"

#include "runtime/collectors/stack_tree.h"
#include "runtime/collectors/thread_clock.h"
#include "runtime/collectors/waits.h"
#include "runtime/core/process.h"

enum {
	THREAD_USER_CLOCK = -3,	  // The kernel's id for the calling thread's time in user mode.
	LONGEST_DELAY = 30000000, // Of a tick that is not blocked: three of the slowest kernel's.
	DEEP_STACK = 200,
	REST_PER_WALK = 10, // After a deep stack, so that walking cannot crowd out the program.
};

struct tick_job {
	enum tick tick;
	const siginfo_t *info;
	const ucontext_t *context;
};

// How much of @p elapsed the interrupted code can stand for. The rest is shown as unsampled.
static uint64_t covered_time(struct thread *thread, enum tick tick, uint64_t elapsed)
{
	// Such a tick is dropped in the kernel, whose time is no more this code's than any other's.
	if (tick == TICK_PERF)
		return elapsed > 3 * process.period / 2 ? process.period : elapsed;
	// A long system call delays a tick, and is where the time went. A mask delays it too.
	uint64_t user_time = system_clock(THREAD_USER_CLOCK);
	bool was_blocked =
		time_between(thread->user_time, user_time) > process.period + LONGEST_DELAY;
	thread->user_time = user_time;
	return was_blocked ? MIN(elapsed, process.period) : elapsed;
}

static void take_sample(struct thread *thread, const struct tick_job *job)
{
	uint64_t now = thread_clock_read(thread);
	if (now < thread->rest_until)
		return;
	waits_book_idle_time(thread, now, job->tick == TICK_CPU);
	uint64_t elapsed = time_between(thread->sampled_until, now);
	uint64_t rested = time_between(thread->sampled_until, thread->rest_until);
	uint64_t weight = rested + covered_time(thread, job->tick, elapsed - rested);
	if (!weight || LOAD(process.is_paused))
		return;
	thread->sampled_until = now;
	struct recording_frame *frame = stack_tree_add_sample(thread, job->context, weight);
	if (process.uses_wall_clock)
		waits_slow_if_blocked(thread, frame);
	if (thread->unwinder.depth > DEEP_STACK) {
		uint64_t walked = time_between(now, thread_clock_read(thread));
		thread->rest_until = now + MIN(REST_PER_WALK * walked, LONGEST_DELAY / 2);
	}
}

// On the wall clock, CPU ticks only tell that a thread which was thought to be waiting is not.
static void tick_job(void *argument)
{
	const struct tick_job *job = argument;
	struct thread *thread = thread_current;
	if (thread->is_waiting) {
		if (job->tick == TICK_CPU)
			waits_tick(thread, job->info, job->context);
	} else if (!process.uses_wall_clock || job->tick == TICK_WALL || thread->pace > 1) {
		take_sample(thread, job);
	}
}

void sampling_tick(enum tick tick, const siginfo_t *info, const ucontext_t *context)
{
	struct thread *thread = thread_current;
	struct tick_job job = { tick, info, context };
	if (thread && thread->state == THREAD_RUNNING && !thread->is_busy && *process.is_current)
		thread_run_blocked(thread, tick_job, &job);
}

void sampling_begin_thread(struct thread *thread)
{
	ADD(process.threads, 1);
	waits_begin_thread(thread);
	thread->rest_until = 0;
	thread->user_time = system_clock(THREAD_USER_CLOCK);
	thread_note_name(thread);
	thread_clock_start(thread);
	thread->sampled_until = thread->record->seen;
	STORE(thread->record->has_ended, false);
	timers_start(&thread->timers, thread->tid);
}

void sampling_end_thread(struct thread *thread)
{
	timers_stop(&thread->timers);
	ADD(process.threads, -1U);
	thread_clock_settle(thread);
	waits_end_thread(thread);
	thread->record->has_ended = true;
}
