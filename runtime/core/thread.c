#include "runtime/core/thread.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "runtime/collectors/counting.h"
#include "runtime/collectors/sampling.h"
#include "runtime/core/process.h"
#include "runtime/core/text.h"
#include "runtime/interpose/signals.h"

// One mapping holds a guard, the stack for signals, the stack for jobs, and the structure.
enum {
	GUARD_SIZE = 64 << 10,	       // The largest size of a page.
	SIGNAL_STACK_SIZE = 256 << 10, // The program's own SA_ONSTACK handlers may run on it too.
	JOB_STACK_SIZE = 64 << 10,
	STACKS_SIZE = GUARD_SIZE + SIGNAL_STACK_SIZE + JOB_STACK_SIZE,
};

THREAD_LOCAL struct thread *thread_current;

static THREAD_LOCAL bool is_beyond_help;
static struct thread *newest;
static int spares;     // States that are free, or whose thread has ended.
static uint64_t ended; // Threads, in this process.
static pthread_key_t exit_key;
static bool has_exit_key;

struct thread *threads_first(void)
{
	return LOAD(newest);
}

stack_t thread_signal_stack(const struct thread *thread)
{
	return (stack_t){ .ss_sp = (char *)thread - JOB_STACK_SIZE - SIGNAL_STACK_SIZE,
			  .ss_size = SIGNAL_STACK_SIZE };
}

void thread_note_name(struct thread *thread)
{
	if (!thread->shares_record)
		SYSCALL(prctl, PR_GET_NAME, thread->record->name);
}

void thread_run_blocked(struct thread *thread, void (*job)(void *), void *argument)
{
	thread->is_busy = true;
	peek_forget(&thread->peek);
	cpu_run_on_stack(job, argument, thread);
	thread->is_busy = false;
}

// A thread can call hooks up to its last instruction, so its state is taken only once it is gone.
static bool take(struct thread *thread)
{
	enum thread_state state = LOAD(thread->state);
	if ((state != THREAD_FREE && state != THREAD_ENDED) ||
	    !SWAP_IF(thread->state, state, THREAD_TAKEN))
		return false;
	if (state == THREAD_FREE || SYSCALL(tgkill, process.pid, thread->tid, 0) == -ESRCH) {
		ADD(spares, -1);
		return true;
	}
	STORE(thread->state, THREAD_ENDED);
	return false;
}

struct thread *thread_acquire(void)
{
	for (struct thread *thread = threads_first(); thread && LOAD(spares) > 0;
	     thread = thread->next)
		if (take(thread))
			return thread;
	char *memory = system_allocate(STACKS_SIZE + sizeof(struct thread));
	if (!memory) {
		store_trouble(TROUBLE_NO_MEMORY);
		return NULL;
	}
	SYSCALL(mprotect, memory, GUARD_SIZE, PROT_NONE);
	struct thread *thread = (struct thread *)(memory + STACKS_SIZE);
	thread->next = threads_first();
	while (!SWAP_IF(newest, thread->next, thread))
		;
	return thread;
}

void thread_release(struct thread *thread)
{
	STORE(thread->state, THREAD_FREE);
	ADD(spares, 1);
}

static void write_record(struct thread *thread)
{
	thread->writer = (struct writer){ .is_full = !process.id };
	thread->record = store_reserve(&thread->writer, RECORD_THREAD, sizeof(*thread->record));
	if (!thread->record) {
		thread->record = &thread->unrecorded;
		return;
	}
	thread->record->process = process.id;
	thread->writer.thread = thread->writer.slab->thread = store_id(thread->record);
	// A trace keeps its threads apart, and grows in any case.
	thread->shares_record = LOAD(ended) >= RECORDING_MOST_ENDED && !process.writes_trace;
	if (thread->shares_record) {
		text_copy(thread->record->name, sizeof(thread->record->name),
			  RECORDING_LATER_THREADS);
		store_trouble(TROUBLE_MANY_THREADS);
	} else {
		thread->record->tid = (uint32_t)thread->tid;
	}
}

static void begin_job(void *argument)
{
	struct thread *thread = argument;
	thread->tid = (int)SYSCALL(gettid);
	thread->exit_rounds = 0;
	bool is_new = !thread->shares_record;
	if (is_new)
		write_record(thread);
	bool has_tables =
		!is_new || (counting_begin_thread(thread) && index_reset(&thread->frames));
	if (has_tables)
		sampling_begin_thread(thread);
	if (is_new && thread->record != &thread->unrecorded)
		store_commit(&thread->writer);
	if (has_tables && has_exit_key)
		pthread_setspecific(exit_key, thread);
	STORE(thread->state, has_tables ? THREAD_RUNNING : THREAD_TAKEN);
}

static bool begin(struct thread *thread)
{
	thread_current = thread;
	thread_run_blocked(thread, begin_job, thread);
	if (thread->state == THREAD_RUNNING)
		return true;
	store_trouble(TROUBLE_NO_MEMORY);
	thread_current = NULL;
	is_beyond_help = true;
	return false;
}

signal_set thread_begin(struct thread *thread, signal_set mask)
{
	return begin(thread) ? signals_begin_thread(thread, mask) : mask;
}

// The C library starts some threads by itself, and they are first seen in a hook.
static void adopt(void)
{
	signal_set mask = system_block_signals();
	struct thread *thread = thread_current ? NULL : thread_acquire();
	is_beyond_help = !thread && !thread_current;
	system_mask(SIG_SETMASK, thread ? thread_begin(thread, mask) : mask);
}

struct thread *thread_get(void)
{
	if (!process_is_recorded())
		return NULL;
	if (!thread_current && !is_beyond_help)
		adopt();
	return thread_current;
}

static void end_job(void *argument)
{
	struct thread *thread = argument;
	sampling_end_thread(thread);
	ADD(ended, 1);
	STORE(thread->state, THREAD_ENDED);
	ADD(spares, 1);
}

// Asks to be called again until the last round, so that other keys' destructors are sampled.
static void at_thread_exit(void *argument)
{
	struct thread *thread = argument;
	if (++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(exit_key, thread);
	else if (thread == thread_get())
		thread_run(thread, end_job, thread);
}

void threads_init(void)
{
	// As one of the first keys, it has a place in each thread that needs no `malloc`.
	has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

void threads_restart(void)
{
	ended = 0;
	spares = 0;
	for (struct thread *thread = threads_first(); thread; thread = thread->next) {
		thread->is_busy = thread->shares_record = false;
		thread->state = THREAD_TAKEN;
		if (thread != thread_current)
			thread_release(thread);
	}
	if (thread_current)
		begin(thread_current);
}
