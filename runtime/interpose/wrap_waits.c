// The calls that a signal makes fail with EINTR, or return early, even under SA_RESTART. They
// matter on the wall clock only: a CPU timer fires on the way back to user mode, given
// CONFIG_POSIX_CPU_TIMERS_TASK_WORK.
#include <limits.h>
#include <sys/socket.h>

#include "runtime/collectors/waits.h"
#include "runtime/core/process.h"
#include "runtime/core/sections.h"
#include "runtime/interpose/wrap.h"

// A socket with a timeout is never restarted. Most programs have none, and their reads are free.
static bool has_socket_timeout;

// NOLINTBEGIN(bugprone-macro-parentheses): types, parameter and argument lists are pasted.
#define WAIT(type, name, in_archive, may_wait, parameters, arguments) \
	IN_WAITS type wrap_##name parameters __asm__(#name);          \
	WRAPPER(type, name, in_archive, parameters)                   \
	{                                                             \
		if (!process.uses_wall_clock || !(may_wait))          \
			return REAL(name) arguments;                  \
		struct wait wait;                                     \
		waits_begin(&wait, (const void *)REAL(name));         \
		type result = REAL(name) arguments;                   \
		waits_end(&wait);                                     \
		return result;                                        \
	}
// NOLINTEND(bugprone-macro-parentheses)

static ALWAYS_INLINE bool may_cut_send(size_t size, int flags)
{
	return !(flags & MSG_DONTWAIT) && (size > PIPE_BUF || has_socket_timeout);
}

static ALWAYS_INLINE bool may_cut_receive(int flags)
{
	return !(flags & MSG_DONTWAIT) && ((flags & MSG_WAITALL) || has_socket_timeout);
}

WRAPPER(int, setsockopt, __setsockopt,
	(int fd, int level, int option, const void *value, socklen_t size))
{
	if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO))
		STORE(has_socket_timeout, true);
	return REAL(setsockopt)(fd, level, option, value, size);
}

// Pointers are only passed on, so their types are left out.
// clang-format off
WAIT(unsigned, sleep, __sleep, true, (unsigned seconds), (seconds))
WAIT(int, usleep, archive_usleep, true, (unsigned microseconds), (microseconds))
WAIT(int, nanosleep, __nanosleep, true, (void *time, void *left), (time, left))
WAIT(int, thrd_sleep, __thrd_sleep, true, (void *time, void *left), (time, left))
WAIT(int, clock_nanosleep, __clock_nanosleep, true,
     (int clock, int flags, void *time, void *left), (clock, flags, time, left))

WAIT(int, poll, __poll, timeout != 0,
     (void *fds, size_t count, int timeout), (fds, count, timeout))
WAIT(int, ppoll, archive_ppoll, true,
     (void *fds, size_t count, void *timeout, void *mask), (fds, count, timeout, mask))
WAIT(int, select, __select, true,
     (int count, void *in, void *out, void *odd, void *timeout), (count, in, out, odd, timeout))
WAIT(int, pselect, __pselect, true,
     (int count, void *in, void *out, void *odd, void *timeout, void *mask),
     (count, in, out, odd, timeout, mask))
WAIT(int, epoll_wait, archive_epoll_wait, timeout != 0,
     (int fd, void *events, int most, int timeout), (fd, events, most, timeout))
WAIT(int, epoll_pwait, archive_epoll_pwait, timeout != 0,
     (int fd, void *events, int most, int timeout, void *mask), (fd, events, most, timeout, mask))
WAIT(int, epoll_pwait2, archive_epoll_pwait2, true,
     (int fd, void *events, int most, void *timeout, void *mask), (fd, events, most, timeout, mask))

WAIT(int, pause, __libc_pause, true, (void), ())
WAIT(int, sigsuspend, __sigsuspend, true, (void *mask), (mask))
WAIT(int, sigwait, __sigwait, true, (void *set, void *signal), (set, signal))
WAIT(int, sigwaitinfo, __sigwaitinfo, true, (void *set, void *info), (set, info))
WAIT(int, sigtimedwait, __sigtimedwait, true,
     (void *set, void *info, void *timeout), (set, info, timeout))

WAIT(int, sem_timedwait, ___sem_timedwait, true, (void *semaphore, void *end), (semaphore, end))
WAIT(int, sem_clockwait, ___sem_clockwait, true,
     (void *semaphore, int clock, void *end), (semaphore, clock, end))
WAIT(int, semop, archive_semop, true, (int id, void *steps, size_t count), (id, steps, count))
WAIT(int, semtimedop, __semtimedop, true,
     (int id, void *steps, size_t count, void *timeout), (id, steps, count, timeout))
WAIT(int, msgsnd, __libc_msgsnd, true,
     (int id, void *message, size_t size, int flags), (id, message, size, flags))
WAIT(ssize_t, msgrcv, __libc_msgrcv, true,
     (int id, void *message, size_t size, long type, int flags), (id, message, size, type, flags))

WAIT(ssize_t, read, __libc_read, has_socket_timeout,
     (int fd, void *data, size_t size), (fd, data, size))
WAIT(ssize_t, readv, __readv, has_socket_timeout,
     (int fd, void *pieces, int count), (fd, pieces, count))
WAIT(ssize_t, write, __libc_write, may_cut_send(size, 0),
     (int fd, void *data, size_t size), (fd, data, size))
WAIT(ssize_t, writev, __writev, true, (int fd, void *pieces, int count), (fd, pieces, count))
WAIT(ssize_t, recv, __libc_recv, may_cut_receive(flags),
     (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
WAIT(ssize_t, recvfrom, __libc_recvfrom, may_cut_receive(flags),
     (int fd, void *data, size_t size, int flags, void *peer, void *peer_size),
     (fd, data, size, flags, peer, peer_size))
WAIT(ssize_t, recvmsg, __libc_recvmsg, may_cut_receive(flags),
     (int fd, void *message, int flags), (fd, message, flags))
WAIT(ssize_t, send, __libc_send, may_cut_send(size, flags),
     (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
WAIT(ssize_t, sendto, __libc_sendto, may_cut_send(size, flags),
     (int fd, void *data, size_t size, int flags, void *peer, socklen_t peer_size),
     (fd, data, size, flags, peer, peer_size))
WAIT(ssize_t, sendmsg, __libc_sendmsg, may_cut_send(SIZE_MAX, flags),
     (int fd, void *message, int flags), (fd, message, flags))
WAIT(int, accept, __libc_accept, has_socket_timeout,
     (int fd, void *peer, void *peer_size), (fd, peer, peer_size))
WAIT(int, connect, __libc_connect, has_socket_timeout,
     (int fd, void *peer, socklen_t peer_size), (fd, peer, peer_size))

// In a static link, the forms that _FORTIFY_SOURCE calls lead to the wrappers above.
#ifndef RUNTIME_IS_STATIC
WAIT(int, accept4, , has_socket_timeout,
     (int fd, void *peer, void *peer_size, int flags), (fd, peer, peer_size, flags))
WAIT(int, aio_suspend, , true, (void *list, int count, void *timeout), (list, count, timeout))
WAIT(int, __poll_chk, , timeout != 0,
     (void *fds, size_t count, int timeout, size_t room), (fds, count, timeout, room))
WAIT(int, __ppoll_chk, , true,
     (void *fds, size_t count, void *timeout, void *mask, size_t room),
     (fds, count, timeout, mask, room))
WAIT(ssize_t, __read_chk, , has_socket_timeout,
     (int fd, void *data, size_t size, size_t room), (fd, data, size, room))
WAIT(ssize_t, __recv_chk, , may_cut_receive(flags),
     (int fd, void *data, size_t size, size_t room, int flags), (fd, data, size, room, flags))
WAIT(ssize_t, __recvfrom_chk, , may_cut_receive(flags),
     (int fd, void *data, size_t size, size_t room, int flags, void *peer, void *peer_size),
     (fd, data, size, room, flags, peer, peer_size))
#endif
// clang-format on
