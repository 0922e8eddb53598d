// A program of root's that becomes another user may go on to start others, which must open the
// recording too. From then on it is guarded only by its name, which nobody else can list.
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/core/lifecycle.h"
#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrap.h"

void users_before_change(uid_t real)
{
	if (real && real != (uid_t)-1 && confinement_allows_calls() && SYSCALL(geteuid) == 0)
		SYSCALL(fchmodat, AT_FDCWD, store_path, DEFFILEMODE);
}

WRAPPER(int, setuid, __setuid, (uid_t user))
{
	users_before_change(user);
	return REAL(setuid)(user);
}

WRAPPER(int, setreuid, __setreuid, (uid_t real, uid_t effective))
{
	users_before_change(real);
	return REAL(setreuid)(real, effective);
}

WRAPPER(int, setresuid, __setresuid, (uid_t real, uid_t effective, uid_t saved))
{
	users_before_change(real);
	return REAL(setresuid)(real, effective, saved);
}
