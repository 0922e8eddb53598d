#include "runtime/collectors/thread_clock.h"

#include "runtime/core/process.h"
#include "runtime/core/text.h"

// A thread's CPU stopwatch follows a pause only when that thread reads it.
uint64_t thread_clock_read(struct thread *thread)
{
	if (process.uses_wall_clock) {
		uint64_t now = system_clock(CLOCK_MONOTONIC);
		STORE(process.record->wall_seen, now);
		return thread->record->seen = stopwatch_read(LOAD(process.record->wall), now);
	}
	uint64_t now = system_clock(CLOCK_THREAD_CPUTIME_ID);
	thread->cpu = stopwatch_set(thread->cpu, now, LOAD(process.is_paused));
	return thread->record->seen = thread->earlier_cpu + stopwatch_read(thread->cpu, now);
}

void thread_clock_start(struct thread *thread)
{
	uint64_t last_seen = thread->record->seen;
	thread->cpu = 0;
	thread->earlier_cpu = last_seen;
	uint64_t gap = thread_clock_read(thread) - last_seen;
	thread->record->begin += gap;
}

void thread_clock_settle(struct thread *thread)
{
	thread_clock_read(thread);
	thread_note_name(thread);
}

static void note_other_name(struct thread *thread)
{
	char path[48];
	char line[sizeof(thread->record->name) + 1];
	char *end = text_copy(path, sizeof(path), "/proc/self/task/");
	text_copy(text_decimal(end, (uint32_t)thread->tid), sizeof("/comm"), "/comm");
	if (system_read_text(path, line, sizeof(line)))
		text_copy(thread->record->name, MAX(text_length(line), 1), line);
}

void thread_clock_settle_other(struct thread *thread)
{
	enum { OF_ONE_THREAD = 6 }; // As the kernel encodes a thread's CPU clock.
	if (!thread->shares_record)
		note_other_name(thread);
	if (process.uses_wall_clock || LOAD(process.is_paused))
		return;
	uint64_t now = system_clock((clockid_t)(~(unsigned)thread->tid << 3 | OF_ONE_THREAD));
	if (now)
		STORE(thread->record->seen,
		      thread->earlier_cpu + stopwatch_read(LOAD(thread->cpu), now));
}
