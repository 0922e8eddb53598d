// Preloaded into a server that has no option for its address, so that it listens only on loopback.
#include <netinet/in.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// The C library's declaration takes a union under _GNU_SOURCE, so this one has another name.
int bind_to_loopback(int fd, const struct sockaddr *address, socklen_t length) __asm__("bind");

int bind_to_loopback(int fd, const struct sockaddr *address, socklen_t length)
{
	static const struct in6_addr mapped = { .s6_addr = { [10] = 0xff, 0xff, 127, 0, 0, 1 } };
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} local;
	if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
		return (int)syscall(SYS_bind, fd, address, length);
	memcpy(&local, address, length < sizeof(local) ? length : sizeof(local));
	if (address->sa_family == AF_INET)
		local.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		local.v6.sin6_addr = mapped;
	return (int)syscall(SYS_bind, fd, &local, length);
}
