// For static links: the waits that glibc's archive has under no name but the one we take.
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "runtime/core/system.h"

int __nanosleep(const struct timespec *time, struct timespec *left);
int __semtimedop(int id, void *steps, size_t count, const struct timespec *timeout);

int archive_usleep(unsigned microseconds);
int archive_semop(int id, void *steps, size_t count);
int archive_ppoll(void *fds, size_t count, const struct timespec *timeout, void *mask);
int archive_epoll_wait(int fd, void *events, int most, int timeout);
int archive_epoll_pwait(int fd, void *events, int most, int timeout, void *mask);
int archive_epoll_pwait2(int fd, void *events, int most, void *timeout, void *mask);

// A system call at which the thread can be cancelled, and which sets errno.
#define CANCELLABLE(...)                                                    \
	({                                                                  \
		int type_;                                                  \
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type_); \
		int result_ = (int)syscall(__VA_ARGS__);                    \
		pthread_setcanceltype(type_, NULL);                         \
		result_;                                                    \
	})

int archive_usleep(unsigned microseconds)
{
	struct timespec time = { microseconds / 1000000, microseconds % 1000000 * 1000L };
	return __nanosleep(&time, NULL);
}

int archive_semop(int id, void *steps, size_t count)
{
	return __semtimedop(id, steps, count, NULL);
}

int archive_ppoll(void *fds, size_t count, const struct timespec *timeout, void *mask)
{
	struct timespec left =
		timeout ? *timeout : (struct timespec){ 0 }; // The kernel changes it.
	return CANCELLABLE(SYS_ppoll, fds, count, timeout ? &left : NULL, mask, sizeof(signal_set));
}

int archive_epoll_pwait(int fd, void *events, int most, int timeout, void *mask)
{
	return CANCELLABLE(SYS_epoll_pwait, fd, events, most, timeout, mask, sizeof(signal_set));
}

int archive_epoll_wait(int fd, void *events, int most, int timeout)
{
	return archive_epoll_pwait(fd, events, most, timeout, NULL);
}

int archive_epoll_pwait2(int fd, void *events, int most, void *timeout, void *mask)
{
	return CANCELLABLE(SYS_epoll_pwait2, fd, events, most, timeout, mask, sizeof(signal_set));
}
