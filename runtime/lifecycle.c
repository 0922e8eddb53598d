#include "runtime/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "runtime/collectors/counting.h"
#include "runtime/collectors/near_hooks.h"
#include "runtime/collectors/thread_clock.h"
#include "runtime/core/text.h"
#include "runtime/interpose/signals.h"
#include "runtime/interpose/wrap.h"

// `pthread_atfork` is a stub around this, and needs the start files that the library goes without.
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), void *owner);

struct process process;

static struct recording_process unrecorded;
static char name[sizeof(unrecorded.name)];
static uint32_t rank_plus_one;

static const char *find_variable(char **environment, const char *variable)
{
	for (; environment && *environment; environment++) {
		const char *rest = text_after(*environment, variable);
		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

// Ranks are found here too, because `arcprof record -- mpirun` starts many.
static uint32_t find_rank_plus_one(char **environment)
{
	static const char *const variables[] = { RECORDING_RANK_VARIABLES };
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *value = find_variable(environment, variables[i]);
		// Slurm also gives a rank to a batch script, which is in no step.
		if (value && (!text_after(variables[i], "SLURM") ||
			      find_variable(environment, "SLURM_STEP_ID")))
			return (uint32_t)text_number(&value, 10) + 1;
	}
	return store_header->rank_plus_one;
}

static uint32_t find_pid_namespace(void)
{
	struct stat status = { 0 };
	SYSCALL(newfstatat, AT_FDCWD, RECORDING_PID_NAMESPACE, &status, 0);
	return (uint32_t)status.st_ino;
}

static void write_record(uint64_t cpu_start)
{
	struct writer writer = { 0 };
	struct recording_process *record = store_reserve(&writer, RECORD_PROCESS, sizeof(*record));
	process.record = record = record ? record : &unrecorded;
	process.pid = (int)SYSCALL(getpid);
	record->pid = (uint32_t)process.pid;
	record->pid_namespace = process.uses_wall_clock ? find_pid_namespace() : 0;
	record->rank_plus_one = rank_plus_one;
	record->cpu_start = record->cpu_seen = cpu_start;
	record->wall_seen = system_clock(CLOCK_MONOTONIC);
	record->cpu = stopwatch_set(0, cpu_start, process.is_paused);
	record->wall = stopwatch_set(0, record->wall_seen, process.is_paused);
	text_copy(record->name, sizeof(record->name), name);
	process.id = record == &unrecorded ? 0 : store_commit(&writer);
	uint32_t previous = LOAD(store_header->newest_process);
	do
		record->previous = previous;
	while (process.id && !SWAP_IF(store_header->newest_process, previous, process.id));
}

void process_restart(void)
{
	signal_set mask = system_block_signals();
	if (!*process.is_current || SYSCALL(getpid) != process.pid) {
		*process.is_current = true;
		process.threads = 0;
		write_record(0);
		counting_restart();
		threads_restart();
	}
	system_mask(SIG_SETMASK, mask);
}

static void read_clocks(void)
{
	STORE(process.record->cpu_seen, system_clock(CLOCK_PROCESS_CPUTIME_ID));
	STORE(process.record->wall_seen, system_clock(CLOCK_MONOTONIC));
}

// A thread that is still running has used time, and may have been named, since its last sample.
static void settle_other_threads(void)
{
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		if (thread != thread_current && LOAD(thread->state) == THREAD_RUNNING)
			thread_clock_settle_other(thread);
}

void process_settle(enum recording_state state, const char *successor)
{
	if (!process_is_self())
		return;
	signal_set mask = system_block_signals();
	if (state == PROCESS_EXITED)
		settle_other_threads();
	if (thread_current)
		thread_clock_settle(thread_current);
	read_clocks();
	if (successor)
		text_copy(process.record->successor, sizeof(process.record->successor),
			  text_base_name(successor));
	STORE(process.record->state, state);
	system_mask(SIG_SETMASK, mask);
}

void arcprof_set_recording(int is_on)
{
	bool was_paused = is_on;
	if (!process_is_recorded() || LOAD(process.is_paused) == !is_on)
		return;
	signal_set mask = system_block_signals();
	if (SWAP_IF(process.is_paused, was_paused, !is_on)) {
		struct recording_process *record = process.record;
		read_clocks();
		STORE(record->cpu, stopwatch_set(record->cpu, record->cpu_seen, !is_on));
		STORE(record->wall, stopwatch_set(record->wall, record->wall_seen, !is_on));
		counting_close_tables();
		if (thread_current)
			thread_clock_settle(thread_current);
	}
	system_mask(SIG_SETMASK, mask);
}

static void begin_recording(char **environment)
{
	bool *is_current = system_allocate_unshared(sizeof(*is_current));
	if (!is_current) {
		store_trouble(TROUBLE_NO_MEMORY);
		return;
	}
	uint32_t options = store_header->options;
	process.period = MAX(store_header->period, 1);
	process.uses_wall_clock = options & RECORDING_WALL_CLOCK;
	process.uses_perf_events = options & RECORDING_PERF_EVENTS;
	process.writes_trace = options & RECORDING_TRACES;
	process.is_paused = options & RECORDING_STARTS_PAUSED;
	process.signal_frame = getauxval(AT_MINSIGSTKSZ);
	const char *executable = (const char *)getauxval(AT_EXECFN);
	text_copy(name, sizeof(name), executable ? text_base_name(executable) : "");
	rank_plus_one = find_rank_plus_one(environment);

	signal_set mask = system_block_signals();
	struct peek peek;
	peek_forget(&peek);
	cpu_init();
	modules_init(&peek);
	if (!process.writes_trace)
		near_hooks_install();
	threads_init();
	signals_init();
	__register_atfork(NULL, NULL, process_restart, NULL);
	write_record(system_clock(CLOCK_PROCESS_CPUTIME_ID));
	*is_current = true;
	process.is_current = is_current;
	system_mask(SIG_SETMASK, mask);
	thread_get();
}

// This runs before every constructor, the C library's too, so `getenv` would find nothing.
static void start(int argument_count, char **arguments, char **environment)
{
	(void)argument_count;
	(void)arguments;
	int saved_errno = errno;
	wrap_init();
	const char *path = find_variable(environment, RECORDING_VARIABLE);
	if (path && !getauxval(AT_SECURE) && store_open(path))
		begin_recording(environment);
	errno = saved_errno;
}

#ifdef RUNTIME_IS_STATIC
#define FIRST_OF_ALL ".preinit_array"
#else
#define FIRST_OF_ALL ".init_array" // With the linker's -z initfirst.
#endif

__attribute__((used, section(FIRST_OF_ALL))) static __typeof__(start) *const starter = start;

// Recording goes on: other destructors are still to run.
__attribute__((destructor)) static void finish(void)
{
	process_settle(PROCESS_EXITED, NULL);
}
