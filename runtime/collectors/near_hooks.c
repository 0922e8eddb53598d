#include "runtime/collectors/near_hooks.h"

#include <sys/mman.h>

#include "runtime/collectors/counting.h"
#include "runtime/core/text.h"
#include "runtime/unwind/unwind.h"

enum { PAGE = 4096 };

#ifdef __x86_64__

// Its first words are left for the far hooks' addresses.
extern const uint8_t near_hooks_page[NEAR_HOOK_SIZE * (NEAR_HOOKS + 1)];

static uint8_t *page;

// In the page's order.
static const struct {
	const char *name;
	void *far;
} hooks[NEAR_HOOKS] = {
	{ "mcount", (void *)mcount },
	{ "__fentry__", (void *)__fentry__ },
	{ "__cyg_profile_func_enter", (void *)__cyg_profile_func_enter },
	{ "__sanitizer_cov_trace_pc", (void *)__sanitizer_cov_trace_pc },
	{ "__cyg_profile_func_exit", (void *)__cyg_profile_func_exit },
};

static uint8_t *hook_in(uint8_t *copy, size_t hook)
{
	return copy + NEAR_HOOK_SIZE * (hook + 1);
}

static uint8_t *copy_page(void)
{
	uint64_t place = modules_program.start / PAGE * PAGE - PAGE;
	uint8_t *copy = system_pointer(SYSCALL(mmap, place, PAGE, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	if (!copy)
		return NULL;
	for (size_t i = 0; i < sizeof(near_hooks_page); i++)
		copy[i] = near_hooks_page[i];
	// Volatile, or the compiler loads half of the offset, in a form that a static link rejects.
	const char *volatile variable = (const char *)&hook_table;
	int32_t tls = (int32_t)(variable - (const char *)__builtin_thread_pointer());
	for (size_t i = 0; i < NEAR_HOOKS; i++) {
		((void **)copy)[i] = hooks[i].far;
		__builtin_memcpy(hook_in(copy, i) + NEAR_HOOK_TLS, &tls, sizeof(tls));
	}
	if ((uint64_t)copy == place && SYSCALL(mprotect, copy, PAGE, PROT_READ | PROT_EXEC) == 0)
		return copy;
	SYSCALL(munmap, copy, PAGE);
	return NULL;
}

static void redirect(uint64_t slot, size_t hook)
{
	// The loader has protected the whole pages of this segment.
	const Elf64_Phdr *sealed = segments_find(modules_program.segments, PT_GNU_RELRO);
	uint64_t start = sealed ? modules_program.segments.bias + sealed->p_vaddr : 0;
	bool is_sealed = sealed && slot / PAGE >= start / PAGE &&
			 slot / PAGE < (start + sealed->p_memsz) / PAGE;
	page = page ? page : copy_page();
	if (!page ||
	    (is_sealed && SYSCALL(mprotect, slot / PAGE * PAGE, PAGE, PROT_READ | PROT_WRITE) != 0))
		return;
	unwind_hook_page = (struct range){ (uint64_t)page, PAGE };
	*(uint8_t **)slot = hook_in(page, hook);
	if (is_sealed)
		SYSCALL(mprotect, slot / PAGE * PAGE, PAGE, PROT_READ);
}

static void redirect_all(int64_t table, int64_t table_size, uint64_t first)
{
	struct segments segments = modules_program.segments;
	const Elf64_Sym *symbols = segments_table(segments, DT_SYMTAB);
	const char *names = segments_table(segments, DT_STRTAB);
	const Elf64_Rela *entries = segments_table(segments, table);
	uint64_t count = segments_dynamic(segments, table_size) / sizeof(*entries);
	for (uint64_t i = first; entries && symbols && names && i < count; i++) {
		uint64_t type = ELF64_R_TYPE(entries[i].r_info);
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
		if ((type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) ||
		    symbol->st_shndx != SHN_UNDEF)
			continue;
		for (size_t hook = 0; hook < NEAR_HOOKS; hook++)
			if (text_equal(names + symbol->st_name, hooks[hook].name))
				redirect(segments.bias + entries[i].r_offset, hook);
	}
}

// The copies have no room for `endbr64`. glibc notes the enforced features in the thread's header.
static bool tracks_branches(void)
{
	enum { FEATURES = 0x48 };
	return ((const uint8_t *)__builtin_thread_pointer())[FEATURES] & 1;
}

void near_hooks_install(void)
{
	if (tracks_branches())
		return;
	redirect_all(DT_RELA, DT_RELASZ, segments_dynamic(modules_program.segments, DT_RELACOUNT));
	redirect_all(DT_JMPREL, DT_PLTRELSZ, 0);
}

#else

void near_hooks_install(void)
{
}

#endif
