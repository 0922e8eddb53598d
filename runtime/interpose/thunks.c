#include "runtime/interpose/interpose.h"

void *thunks_bind(struct thunks *thunks, void *function)
{
	function = thunks_unbind(thunks, function);
	// The first is left to its row's owner.
	for (size_t i = 1; i < THUNKS; i++) {
		void *known = NULL;
		if (SWAP_IF(thunks->functions[i], known, function) || known == function)
			return (void *)(thunks->code + i * THUNK_SIZE);
	}
	return function;
}

void *thunks_unbind(const struct thunks *thunks, void *address)
{
	uint64_t number = ((uint64_t)address - (uint64_t)thunks->code) / THUNK_SIZE;
	return number < THUNKS ? thunks->functions[number] : address;
}
