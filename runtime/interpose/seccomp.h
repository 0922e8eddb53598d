// Reads a seccomp filter, which is classic BPF.
#ifndef ARCPROF_RUNTIME_SECCOMP_H
#define ARCPROF_RUNTIME_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>

/** Whether it allows every system call of the runtime, whatever the arguments. */
bool seccomp_allows_runtime(const struct sock_fprog *filter);

#endif
