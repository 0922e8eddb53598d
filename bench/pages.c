// Preloaded, this counts the distinct pages of the executable's code that a run touches: it makes
// them all inaccessible, and gives each back at its first fault.
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char *start, *end;
static size_t page_size;
static volatile sig_atomic_t touched;

static char *page_of(char *address)
{
	return address - (uintptr_t)address % page_size;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	(void)context;
	char *address = info->si_addr;
	if (address < start || address >= end ||
	    mprotect(page_of(address), page_size, PROT_READ | PROT_EXEC) != 0)
		signal(number, SIG_DFL);
	touched++;
}

// The first module is the executable.
static int find_code(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
		char *first = (char *)(module->dlpi_addr + segment->p_vaddr);
		start = page_of(first);
		end = first + segment->p_memsz;
	}
	return 1;
}

__attribute__((constructor)) static void begin(void)
{
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	dl_iterate_phdr(find_code, NULL);
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };
	if (sigaction(SIGSEGV, &action, NULL) != 0 ||
	    mprotect(start, (size_t)(end - start), PROT_NONE) != 0)
		abort();
}

__attribute__((destructor)) static void finish(void)
{
	dprintf(STDERR_FILENO, "pages touched: %d\n", (int)touched);
}
