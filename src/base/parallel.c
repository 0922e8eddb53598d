#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

static void *run_task(void *context)
{
	const struct task *task = context;
	return task->run(task->context);
}

static bool has_second_core(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof(cores), &cores) != 0 || CPU_COUNT(&cores) > 1;
}

struct error *parallel_both(size_t items, struct task first, struct task second)
{
	pthread_t thread;
	if (items < PARALLEL_ITEMS || !has_second_core() ||
	    pthread_create(&thread, NULL, run_task, &second) != 0) {
		TRY(first.run(first.context));
		return second.run(second.context);
	}
	struct error *err = first.run(first.context);
	void *other;
	pthread_join(thread, &other);
	if (!err)
		return other;
	error_destroy(other);
	return err;
}
