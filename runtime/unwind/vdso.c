// Names the functions of the vDSO, from its dynamic symbols.
#include "runtime/core/text.h"
#include "runtime/unwind/modules.h"

static void write_symbol(struct writer *writer, uint32_t module, const char *name, uint64_t address,
			 uint64_t size)
{
	struct recording_symbol *record = store_reserve(writer, RECORD_SYMBOL, sizeof(*record));
	if (!record)
		return;
	record->module = module;
	record->address = address;
	record->size = size;
	text_copy(record->name, sizeof(record->name), name);
	store_commit(writer);
}

void modules_name_vdso(struct writer *writer, struct peek *peek, const struct module *module,
		       struct segments segments)
{
	const char *names = segments_table(segments, DT_STRTAB);
	struct symbols symbols = segments_symbols(segments);
	for (const Elf64_Sym *symbol = symbols.first; names && symbol < symbols.end; symbol++) {
		if (symbol->st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC))
			continue;
		const char *name = names + symbol->st_name;
		uint64_t address = segments.bias + symbol->st_value;
		write_symbol(writer, module->id, name, address, symbol->st_size);

		// Some only jump to a function that has no symbol, and does the work.
		uint64_t target = cpu_jump_target((const uint8_t *)address, symbol->st_size);
		struct cfi_entry body;
		if (target && modules_find_function(peek, module, target, &body))
			write_symbol(writer, module->id, name, body.start, body.size);
	}
}
