#include "runtime/collectors/waits.h"

#include "runtime/collectors/stack_tree.h"
#include "runtime/collectors/thread_clock.h"
#include "runtime/core/process.h"

enum { IDLE_TICKS = 1000 }; // In a second, over all of a process's blocked threads.

struct wait_job {
	struct wait *wait;
	const void *function;
	struct registers registers;
};

// The time before the wait stays owed to the next tick.
static void book_wait(struct thread *thread, uint64_t now)
{
	struct recording_thread *record = thread->record;
	uint64_t waited = time_between(record->wait_start, now);
	record->wait_frame = 0;
	if (thread->wait_frame && waited) {
		thread->wait_frame->weight += waited;
		thread->wait_frame->key.count +=
			now / process.period - record->wait_start / process.period;
	}
	thread->sampled_until += waited;
}

static void wait_in(struct thread *thread, struct recording_frame *frame, uint64_t now)
{
	if (!thread->is_waiting)
		timers_hold(&thread->timers);
	thread->is_waiting = true;
	thread->wait_frame = frame;
	thread->record->wait_start = now;
	STORE(thread->record->wait_frame, frame ? store_id(frame) : 0);
}

static void stop_waiting(struct thread *thread)
{
	thread->is_waiting = false;
	timers_release(&thread->timers);
}

void waits_tick(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
	uint64_t now = thread_clock_read(thread);
	uint64_t ran = MIN(process.period * (1 + (uint64_t)info->si_overrun),
			   time_between(thread->record->wait_start, now));
	if (!ran)
		return;
	book_wait(thread, now - ran);
	thread->sampled_until += ran;
	stack_tree_add_sample(thread, context, ran);
	if (thread->unwinder.waits || thread->unwinder.frames[0].type == FRAME_HOOKS)
		wait_in(thread, thread->wait_frame, now);
	else
		stop_waiting(thread);
}

// Waking a thousand blocked threads at the full rate would starve the rest. So the longer one
// stays in a system call, the less often it is woken.
void waits_slow_if_blocked(struct thread *thread, struct recording_frame *frame)
{
	uint64_t most = (uint64_t)LOAD(process.threads) * NANOSECONDS / process.period / IDLE_TICKS;
	bool is_idle = most > 1 && frame &&
		       peek_matches(&thread->peek, frame->key.address, cpu_syscall_code,
				    sizeof(cpu_syscall_code));
	uint64_t pace = is_idle && frame == thread->idle_frame ? MIN(2 * thread->pace, most) : 1;
	if (pace != thread->pace)
		timers_pace(&thread->timers, pace);
	thread->pace = pace;
	thread->idle_frame = is_idle ? frame : NULL;
	thread->record->wait_start = thread->sampled_until;
	STORE(thread->record->wait_frame, is_idle ? store_id(frame) : 0);
}

// If it woke at all, a CPU tick says that this was just now. Otherwise halfway is the fair guess.
void waits_book_idle_time(struct thread *thread, uint64_t now, bool has_just_woken)
{
	if (!thread->idle_frame)
		return;
	uint64_t idle = time_between(thread->sampled_until + process.period, now);
	idle /= has_just_woken ? 1 : 2;
	thread->record->wait_start = thread->sampled_until += idle;
	thread->idle_frame->weight += idle;
}

static void begin_wait_job(void *argument)
{
	const struct wait_job *job = argument;
	struct thread *thread = thread_current;
	uint64_t address = (uint64_t)job->function;
	struct recording_frame *frame = stack_tree_add(thread, &job->registers);
	uint32_t module = modules_find(&thread->writer, &thread->peek, address).id;
	if (frame)
		frame = stack_tree_add_frame(thread, frame,
					     (struct frame){ address, module, FRAME_EXACT });

	uint64_t now = thread_clock_read(thread);
	if (thread->idle_frame) {
		waits_book_idle_time(thread, now, false);
		waits_slow_if_blocked(thread, NULL);
	}
	*job->wait = (struct wait){ thread, thread->wait_frame,
				    thread->is_waiting && thread->unwinder.waits > 1 };
	if (thread->is_waiting)
		book_wait(thread, now);
	wait_in(thread, frame, now);
}

void waits_begin(struct wait *wait, const void *function)
{
	struct thread *thread = process_is_self() ? thread_current : NULL;
	wait->thread = NULL;
	if (!thread || thread->state != THREAD_RUNNING || thread->is_busy)
		return;
	struct wait_job job = { .wait = wait, .function = function };
	cpu_capture(&job.registers);
	thread_run(thread, begin_wait_job, &job);
}

void waits_end(struct wait *wait)
{
	struct thread *thread = wait->thread;
	if (!thread || !process_is_recorded())
		return;
	signal_set mask = system_block_signals();
	if (thread->is_waiting) {
		uint64_t now = thread_clock_read(thread);
		book_wait(thread, now);
		if (wait->is_inner)
			wait_in(thread, wait->outer_frame, now);
		else
			stop_waiting(thread);
	}
	system_mask(SIG_SETMASK, mask);
}

void waits_begin_thread(struct thread *thread)
{
	thread->is_waiting = false;
	thread->wait_frame = thread->idle_frame = NULL;
	thread->record->wait_frame = 0;
	thread->pace = 1;
}

void waits_end_thread(struct thread *thread)
{
	waits_book_idle_time(thread, thread->record->seen, false);
	if (thread->is_waiting) // It was cancelled there.
		book_wait(thread, thread->record->seen);
	thread->is_waiting = false;
}
