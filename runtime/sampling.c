#include "sampling.h"

#include <sys/prctl.h>

#include "process.h"

enum {
	THREAD_USER_CLOCK = -3,	  // The kernel's id for the calling thread's time in user mode.
	LONGEST_DELAY = 30000000, // Of a tick that is not blocked: three of the slowest kernel's.
	IDLE_TICKS = 1000,	  // In a second, over all of a process's blocked threads.
	DEEP_STACK = 200,
	REST_PER_WALK = 10, // After a deep stack, so that walking cannot crowd out the program.
};

struct tick_job {
	enum tick tick;
	const siginfo_t *info;
	const ucontext_t *context;
};

struct wait_job {
	struct wait *wait;
	const void *function;
	struct registers registers;
};

// A thread's CPU stopwatch follows a pause only when that thread reads it.
static uint64_t read_clock(struct thread *thread)
{
	if (process.uses_wall_clock) {
		uint64_t now = system_clock(CLOCK_MONOTONIC);
		STORE(process.record->wall_seen, now);
		return thread->record->seen = stopwatch_read(LOAD(process.record->wall), now);
	}
	uint64_t now = system_clock(CLOCK_THREAD_CPUTIME_ID);
	thread->cpu = stopwatch_set(thread->cpu, now, LOAD(process.is_paused));
	return thread->record->seen = stopwatch_read(thread->cpu, now);
}

static void read_name(struct thread *thread)
{
	SYSCALL(prctl, PR_GET_NAME, thread->record->name);
}

void sampling_settle(struct thread *thread)
{
	read_clock(thread);
	read_name(thread);
}

void sampling_settle_other(struct thread *thread)
{
	enum { OF_ONE_THREAD = 6 }; // As the kernel encodes a thread's CPU clock.
	if (process.uses_wall_clock || LOAD(process.is_paused))
		return;
	uint64_t now = system_clock((clockid_t)(~(unsigned)thread->tid << 3 | OF_ONE_THREAD));
	if (now)
		STORE(thread->record->seen, stopwatch_read(LOAD(thread->cpu), now));
}

void sampling_begin_thread(struct thread *thread)
{
	thread->cpu = 0;
	thread->is_waiting = false;
	thread->wait_frame = thread->idle_frame = NULL;
	ADD(process.threads, 1);
	thread->rest_until = 0;
	thread->pace = 1;
	thread->user_time = system_clock(THREAD_USER_CLOCK);
	sampling_settle(thread);
	thread->sampled_until = thread->record->begin = thread->record->seen;
	timers_start(&thread->timers, thread->tid);
}

static struct recording_frame *add_frame(struct thread *thread, struct recording_frame *caller,
					 struct frame frame)
{
	uint64_t from = (uint64_t)frame.type << 32 | (caller ? store_id(caller) : 0);
	struct recording_key *key = table_chain(thread->frames.table, from, frame.address);
	for (; key; key = table_next(key))
		if (key->address == frame.address && key->from == from &&
		    key->module == frame.module)
			return (struct recording_frame *)key;

	struct recording_frame *added =
		store_reserve(&thread->writer, RECORD_FRAME, sizeof(*added));
	if (!added)
		return NULL;
	added->key.module = frame.module;
	added->key.address = frame.address;
	added->key.from = from;
	store_commit(&thread->writer);
	index_add(&thread->frames, &added->key);
	return added;
}

// The leaf of the stack that starts at @p registers, or NULL if the recording has no room.
static struct recording_frame *add_stack(struct thread *thread, const struct registers *registers)
{
	struct unwinder *unwinder = &thread->unwinder;
	unwind(unwinder, &thread->writer, &thread->peek, registers);
	read_name(thread);
	struct recording_frame *frame = NULL;
	if (!unwinder->is_whole) {
		frame = add_frame(thread, NULL, (struct frame){ .type = FRAME_TRUNCATED });
		if (!frame || !unwinder->depth)
			return NULL;
	}
	for (uint32_t i = unwinder->depth; i--;) {
		frame = add_frame(thread, frame, unwinder->frames[i]);
		if (!frame)
			break;
	}
	return frame;
}

static struct recording_frame *add_sample(struct thread *thread, const ucontext_t *context,
					  uint64_t weight)
{
	struct registers registers;
	cpu_interrupted(context, &registers);
	struct recording_frame *frame = add_stack(thread, &registers);
	if (frame) {
		frame->weight += weight;
		frame->key.count++;
	}
	return frame;
}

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

// The thread is running after all: in a signal handler, or since one left by `longjmp`.
static void tick_in_wait(struct thread *thread, const struct tick_job *job)
{
	uint64_t now = read_clock(thread);
	uint64_t ran = MIN(process.period * (1 + (uint64_t)job->info->si_overrun),
			   time_between(thread->record->wait_start, now));
	if (!ran)
		return;
	book_wait(thread, now - ran);
	thread->sampled_until += ran;
	add_sample(thread, job->context, ran);
	if (thread->unwinder.waits || thread->unwinder.frames[0].type == FRAME_HOOKS)
		wait_in(thread, thread->wait_frame, now);
	else
		stop_waiting(thread);
}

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

// Waking a thousand blocked threads at the full rate would starve the rest. So the longer one
// stays in a system call, the less often it is woken.
static void slow_if_blocked(struct thread *thread, struct recording_frame *frame)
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
static void book_idle_time(struct thread *thread, uint64_t now, bool has_just_woken)
{
	if (!thread->idle_frame)
		return;
	uint64_t idle = time_between(thread->sampled_until + process.period, now);
	idle /= has_just_woken ? 1 : 2;
	thread->record->wait_start = thread->sampled_until += idle;
	thread->idle_frame->weight += idle;
}

static void take_sample(struct thread *thread, const struct tick_job *job)
{
	uint64_t now = read_clock(thread);
	if (now < thread->rest_until)
		return;
	book_idle_time(thread, now, job->tick == TICK_CPU);
	uint64_t elapsed = time_between(thread->sampled_until, now);
	uint64_t rested = time_between(thread->sampled_until, thread->rest_until);
	uint64_t weight = rested + covered_time(thread, job->tick, elapsed - rested);
	if (!weight || LOAD(process.is_paused))
		return;
	thread->sampled_until = now;
	struct recording_frame *frame = add_sample(thread, job->context, weight);
	if (process.uses_wall_clock)
		slow_if_blocked(thread, frame);
	if (thread->unwinder.depth > DEEP_STACK) {
		uint64_t walked = time_between(now, read_clock(thread));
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
			tick_in_wait(thread, job);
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

static void begin_wait_job(void *argument)
{
	const struct wait_job *job = argument;
	struct thread *thread = thread_current;
	uint64_t address = (uint64_t)job->function;
	struct recording_frame *frame = add_stack(thread, &job->registers);
	uint32_t module = modules_find(&thread->writer, &thread->peek, address).id;
	if (frame)
		frame = add_frame(thread, frame, (struct frame){ address, module, FRAME_EXACT });

	uint64_t now = read_clock(thread);
	if (thread->idle_frame) {
		book_idle_time(thread, now, false);
		slow_if_blocked(thread, NULL);
	}
	*job->wait = (struct wait){ thread, thread->wait_frame,
				    thread->is_waiting && thread->unwinder.waits > 1 };
	if (thread->is_waiting)
		book_wait(thread, now);
	wait_in(thread, frame, now);
}

void sampling_begin_wait(struct wait *wait, const void *function)
{
	struct thread *thread = process_is_self() ? thread_current : NULL;
	wait->thread = NULL;
	if (!thread || thread->state != THREAD_RUNNING || thread->is_busy)
		return;
	struct wait_job job = { .wait = wait, .function = function };
	cpu_capture(&job.registers);
	thread_run(thread, begin_wait_job, &job);
}

void sampling_end_wait(struct wait *wait)
{
	struct thread *thread = wait->thread;
	if (!thread || !process_is_recorded())
		return;
	signal_set mask = system_block_signals();
	if (thread->is_waiting) {
		uint64_t now = read_clock(thread);
		book_wait(thread, now);
		if (wait->is_inner)
			wait_in(thread, wait->outer_frame, now);
		else
			stop_waiting(thread);
	}
	system_mask(SIG_SETMASK, mask);
}

void sampling_end_thread(struct thread *thread)
{
	timers_stop(&thread->timers);
	ADD(process.threads, -1U);
	sampling_settle(thread);
	book_idle_time(thread, thread->record->seen, false);
	if (thread->is_waiting) // It was cancelled there.
		book_wait(thread, thread->record->seen);
	thread->is_waiting = false;
	thread->record->has_ended = true;
}
