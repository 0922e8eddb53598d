// The runtime's reader of seccomp filters. The input is the instructions.
#include <linux/filter.h>

#include "parsers.h"
#include "runtime/interpose/seccomp.h"

struct error *fuzz_seccomp(const struct fuzz_input *in)
{
	struct sock_fprog filter = { (unsigned short)(in->file->size / sizeof(*filter.filter)),
				     (struct sock_filter *)(void *)in->file->data };
	return seccomp_allows_runtime(&filter) ? NULL
					       : error_new("%s forbids a call", in->file->path);
}
