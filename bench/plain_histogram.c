// The plain way to count a trace by function: a binary search, then a hash table.
// Usage: plain_histogram SYMBOLS TRACE, where SYMBOLS has lines of "ADDRESS SIZE NAME" in hex,
// sorted.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SYMBOLS = 1 << 18, SLOT_BITS = 19, SLOTS = 1 << SLOT_BITS, WORDS = 1 << 14 };

struct symbol {
	uint32_t address, size;
	char *name;
};

static struct symbol symbols[MOST_SYMBOLS];
static struct slot {
	const struct symbol *symbol;
	uint64_t count;
} slots[SLOTS];

static int compare(const void *key, const void *item)
{
	uint32_t address = *(const uint32_t *)key;
	const struct symbol *symbol = item;
	return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

static struct slot *slot_of(const struct symbol *symbol)
{
	size_t at = (size_t)((uintptr_t)symbol * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
	while (slots[at].symbol && slots[at].symbol != symbol)
		at = (at + 1) % SLOTS;
	slots[at].symbol = symbol;
	return &slots[at];
}

static size_t read_symbols(FILE *listing)
{
	size_t count = 0;
	for (char line[BUFSIZ]; count < MOST_SYMBOLS && fgets(line, sizeof(line), listing);
	     count++) {
		char *rest;
		symbols[count].address = (uint32_t)strtoul(line, &rest, 16);
		symbols[count].size = (uint32_t)strtoul(rest, &rest, 16);
		symbols[count].name = strdup(rest);
	}
	return count;
}

int main(int argc, char **argv)
{
	if (argc != 3 || !freopen(argv[1], "r", stdin))
		return 1;
	size_t count = read_symbols(stdin);
	if (!freopen(argv[2], "rb", stdin))
		return 1;

	static uint32_t words[WORDS];
	for (size_t got; (got = fread(words, sizeof(words[0]), WORDS, stdin));) {
		for (size_t i = 0; i < got; i++) {
			const struct symbol *found =
				bsearch(&words[i], symbols, count, sizeof(symbols[0]), compare);
			if (found)
				slot_of(found)->count++;
		}
	}
	for (size_t i = 0; i < SLOTS; i++)
		if (slots[i].symbol)
			printf("%" PRIu64 "%s", slots[i].count, slots[i].symbol->name);
	return 0;
}
