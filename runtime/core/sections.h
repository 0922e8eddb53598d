// The runtime's code is in two sections, so that a stack walk can tell what a frame is doing
// even in a static program. The build renames `.text` to `arcprof_text`.
#ifndef ARCPROF_RUNTIME_SECTIONS_H
#define ARCPROF_RUNTIME_SECTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/layout.h"

#define IN_HOOKS __attribute__((section(RECORDING_HOOK_SECTION)))

#define DECLARE_SECTION(name) \
	extern __attribute__((visibility("hidden"))) char __start_##name[], __stop_##name[]

#define IS_IN_SECTION(name, address) \
	((address) >= (uint64_t)__start_##name && (address) < (uint64_t)__stop_##name)

DECLARE_SECTION(arcprof_text);
DECLARE_SECTION(arcprof_hooks);

#endif
