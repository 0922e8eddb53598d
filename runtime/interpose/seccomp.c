#include "runtime/interpose/seccomp.h"

#include <linux/seccomp.h>

#include "runtime/core/system.h"

// Once the program runs, and in a program that it starts.
static const int calls[] = {
	SYS_clock_gettime,  SYS_close,
	SYS_faccessat,	    SYS_fchmodat,
	SYS_flock,	    SYS_fstat,
	SYS_futex,	    SYS_getcwd,
	SYS_geteuid,	    SYS_getpid,
	SYS_getrusage,	    SYS_gettid,
	SYS_madvise,	    SYS_mmap,
	SYS_mprotect,	    SYS_mremap,
	SYS_munmap,	    SYS_nanosleep,
	SYS_newfstatat,	    SYS_openat,
	SYS_prctl,	    SYS_pread64,
	SYS_prlimit64,	    SYS_read,
	SYS_readlinkat,	    SYS_restart_syscall,
	SYS_rt_sigaction,   SYS_rt_sigpending,
	SYS_rt_sigprocmask, SYS_rt_sigreturn,
	SYS_sigaltstack,    SYS_tgkill,
	SYS_timer_create,   SYS_timer_delete,
	SYS_timer_settime,
};

static bool compare(uint16_t code, uint32_t left, uint32_t right)
{
	switch (BPF_OP(code)) {
	case BPF_JEQ:
		return left == right;
	case BPF_JGT:
		return left > right;
	case BPF_JGE:
		return left >= right;
	default:
		return left & right;
	}
}

// A filter that looks at more than the number and the CPU may forbid the call, for all we know.
static bool allows(const struct sock_fprog *filter, uint32_t number)
{
	uint32_t value = 0;
	for (uint64_t at = 0; at < filter->len; at++) {
		struct sock_filter step = filter->filter[at];
		uint32_t action = step.k & SECCOMP_RET_ACTION_FULL;
		bool loads = step.code == (BPF_LD | BPF_W | BPF_ABS);
		if (step.code == (BPF_RET | BPF_K))
			return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
		if (loads && step.k == offsetof(struct seccomp_data, nr))
			value = number;
		else if (loads && step.k == offsetof(struct seccomp_data, arch))
			value = CPU_AUDIT_ARCH;
		else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
			value &= step.k;
		else if (step.code == (BPF_JMP | BPF_JA))
			at += step.k;
		else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
			at += compare(step.code, value, step.k) ? step.jt : step.jf;
		else
			return false;
	}
	return false;
}

bool seccomp_allows_runtime(const struct sock_fprog *filter)
{
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (!allows(filter, (uint32_t)calls[i]))
			return false;
	return true;
}
