#include "runtime/core/peek.h"

void peek_forget(struct peek *peek)
{
	for (unsigned i = 0; i < PEEK_REMEMBERED; i++)
		peek->pages[i] = UINT64_MAX;
	peek->stack.size = peek->tables.size = 0;
}

// The kernel reads the set and reports a fault. As every signal is blocked, nothing changes.
static bool is_page_readable(uint64_t page)
{
	return page &&
	       SYSCALL(rt_sigprocmask, SIG_BLOCK, page * PEEK_PAGE, NULL, sizeof(signal_set)) == 0;
}

bool peek_pages(struct peek *peek, uint64_t address, uint64_t size)
{
	uint64_t last = address + MAX(size, 1) - 1;
	if (last < address)
		return false;
	for (uint64_t page = address / PEEK_PAGE; page <= last / PEEK_PAGE; page++) {
		uint64_t *known = &peek->pages[page % PEEK_REMEMBERED];
		if (*known != page && !is_page_readable(page))
			return false;
		*known = page;
	}
	return true;
}

bool peek_matches(struct peek *peek, uint64_t address, const uint8_t *bytes, size_t size)
{
	if (!peek_is_readable(peek, address, size))
		return false;
	for (size_t i = 0; i < size; i++)
		if (((const uint8_t *)address)[i] != bytes[i])
			return false;
	return true;
}
