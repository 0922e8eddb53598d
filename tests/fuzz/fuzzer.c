// The entry for libFuzzer. ARCPROF_FUZZ_TARGET names the parser.
#include <stdlib.h>

#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *target = getenv("ARCPROF_FUZZ_TARGET");
	if (!target || fuzz_run(target, data, size) == FUZZ_NO_SUCH_TARGET)
		abort();
	return 0;
}
