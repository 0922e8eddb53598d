#include "formats/perf_symbols.h"

void perf_symbols_deinit(struct perf_symbols *symbols)
{
	vector_deinit(&symbols->symbols);
	vector_deinit(&symbols->edges);
	arena_deinit(&symbols->arena);
	*symbols = (struct perf_symbols){ 0 };
}

const char *perf_symbols_find(const struct perf_symbols *symbols, uint64_t address)
{
	uint32_t low = 0;
	for (uint32_t high = symbols->edges.count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (symbols->edges.items[middle].key > address)
			high = middle;
		else
			low = middle + 1;
	}
	uint32_t id = low ? symbols->edges.items[low - 1].id : NONE;
	return id == NONE ? NULL : symbols->symbols.items[id].name;
}
