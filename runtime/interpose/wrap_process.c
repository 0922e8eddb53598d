// The ways out of a process that run no destructor, unloading, and glibc's own -pg interface.
#include <alloca.h>
#include <stdarg.h>
#include <unistd.h>

#include "runtime/collectors/counting.h"
#include "runtime/core/process.h"
#include "runtime/interpose/wrap.h"

EXPORTED void __monstartup(unsigned long low, unsigned long high);
EXPORTED void monstartup(unsigned long low, unsigned long high);
EXPORTED void _mcleanup(void);
EXPORTED void moncontrol(int is_on);

// In place of glibc's, these keep its timer from starting and gmon.out from being written.
void __monstartup(unsigned long low, unsigned long high)
{
	(void)low;
	(void)high;
}

void monstartup(unsigned long low, unsigned long high)
{
	__monstartup(low, high);
}

void _mcleanup(void)
{
}

void moncontrol(int is_on)
{
	arcprof_set_recording(is_on);
}

WRAPPER(int, dlclose, __dlclose, (void *handle))
{
	if (!process_is_recorded())
		return REAL(dlclose)(handle);
	counting_begin_unload();
	int result = REAL(dlclose)(handle);
	counting_end_unload();
	return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): parameter and argument lists are pasted.
#define EXEC_WRAPPER(name, in_archive, path, parameters, arguments) \
	WRAPPER(int, name, in_archive, parameters)                  \
	{                                                           \
		process_settle(PROCESS_REPLACED, path);             \
		int result = REAL(name) arguments;                  \
		process_settle(PROCESS_RUNNING, NULL);              \
		return result;                                      \
	}
// NOLINTEND(bugprone-macro-parentheses)

EXEC_WRAPPER(execve, __execve, path, (const char *path, char **words, char **environment),
	     (path, words, environment))

EXEC_WRAPPER(execvpe, __execvpe, file, (const char *file, char **words, char **environment),
	     (file, words, environment))

// glibc's archive has no second name for the rest.
#ifndef RUNTIME_IS_STATIC

EXEC_WRAPPER(execv, , path, (const char *path, char **words), (path, words))

EXEC_WRAPPER(execvp, , file, (const char *file, char **words), (file, words))

EXEC_WRAPPER(fexecve, , words ? words[0] : NULL, (int fd, char **words, char **environment),
	     (fd, words, environment))

EXEC_WRAPPER(execveat, , path,
	     (int folder, const char *path, char **words, char **environment, int flags),
	     (folder, path, words, environment, flags))

static int exec_list(__typeof__(wrap_execve) *exec, const char *path, char *first, va_list list,
		     bool has_environment)
{
	va_list counting;
	va_copy(counting, list);
	size_t count = 1;
	for (const char *word = first; word; word = va_arg(counting, char *))
		count++;
	va_end(counting);
	char **words = alloca(count * sizeof(*words));
	words[0] = first;
	for (size_t i = 1; i < count; i++)
		words[i] = va_arg(list, char *);
	return exec(path, words, has_environment ? va_arg(list, char **) : environ);
}

#define EXEC_LIST_WRAPPER(name, exec, has_environment)                            \
	WRAPPER(int, name, , (const char *path, char *first, ...))                \
	{                                                                         \
		va_list list;                                                     \
		va_start(list, first);                                            \
		int result = exec_list(exec, path, first, list, has_environment); \
		va_end(list);                                                     \
		return result;                                                    \
	}

EXEC_LIST_WRAPPER(execl, wrap_execve, false)
EXEC_LIST_WRAPPER(execle, wrap_execve, true)
EXEC_LIST_WRAPPER(execlp, wrap_execvpe, false)

WRAPPER(void, _exit, , (int status))
{
	process_settle(PROCESS_EXITED, NULL);
	REAL(_exit)(status);
}

WRAPPER(void, _Exit, , (int status))
{
	wrap__exit(status);
}

#endif
