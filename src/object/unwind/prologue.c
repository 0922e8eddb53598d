#include "object/unwind/prologue.h"

#include <dwarf.h>

#include "object/branch.h"

enum { MOST_ROWS = 64, LONGEST_FUNCTION = 1 << 18 };

static bool saves(Dwarf_Frame *rule, int number)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	return dwarf_frame_register(rule, number, room, &ops, &count) == 0 && count;
}

static bool is_based_on(Dwarf_Frame *rule, unsigned number)
{
	Dwarf_Op *ops;
	size_t count;
	return dwarf_frame_cfa(rule, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
	       ops->number == number;
}

// libdw gives the bounds of a row of rules but not of a function, so this goes back row by row.
static struct error *find_start(struct frame_rules *rules, const struct unwind_cpu *cpu,
				uint64_t address, uint64_t *entry, uint64_t *body)
{
	*entry = *body = 0;
	for (unsigned rows = 0; rows < MOST_ROWS; rows++) {
		Dwarf_Frame *rule;
		Dwarf_Addr start;
		TRY(frame_rules_find(rules, address, &rule));
		if (!rule || dwarf_frame_info(rule, &start, NULL, NULL) < 0)
			break;
		if (is_based_on(rule, cpu->sp) && !saves(rule, cpu->fp)) {
			*entry = start;
			break;
		}
		*body = is_based_on(rule, cpu->fp) ? start : *body;
		address = start - 1;
	}
	return NULL;
}

// Of rbx or r12 to r15.
static bool saves_register(const struct code_view *code)
{
	return code_read(code, 0, 1) == 0x53 || (code_read(code, 0, 2) & 0xfcff) == 0x5441;
}

// `sub` of a constant from rsp, or `add` of a negative one.
static uint64_t reserved_by(const struct code_view *code)
{
	switch (code_read(code, 0, 3)) {
	case 0xec8348:
		return code_read(code, 3, 1);
	case 0xec8148:
		return code_read(code, 3, 4);
	case 0xc48348:
		return code_read(code, 3, 1) == 0x80 ? 0x80 : 0;
	default:
		return 0;
	}
}

// `sub` or `mov` from a register to rsp, `and` with it, or a probe of the page below.
static bool moves_stack_freely(const struct code_view *code)
{
	uint32_t start = code_read(code, 0, 3);
	uint32_t to_rsp = start & 0xc7fffb;
	return to_rsp == 0xc42948 || to_rsp == 0xc48948 || start == 0xe48348 || start == 0xe48148 ||
	       code_read(code, 0, 4) == 0x240c8348;
}

struct error *prologue_find(struct frame_rules *rules, const struct unwind_cpu *cpu,
			    uint64_t address, struct prologue *out)
{
	*out = (struct prologue){ 0 };
	uint64_t at;
	TRY(find_start(rules, cpu, address, &out->entry, &at));
	const struct instruction_set *set = branch_instruction_set(rules->object, false);
	const struct section *section = object_section_at(rules->object, at);
	if (cpu->machine != EM_X86_64 || !out->entry || !set || !section || !section->bytes ||
	    address - at > LONGEST_FUNCTION || address - section->address >= section->size)
		return NULL;
	out->is_fixed = true;
	for (bool is_in_prologue = true; at < address;) {
		struct code_view code = branch_view(rules->object, set, section, at);
		struct branch branch = branch_decode(set, &code);
		if (is_in_prologue)
			out->size += saves_register(&code) ? sizeof(uint64_t) : reserved_by(&code);
		is_in_prologue &= !reserved_by(&code) && branch.kind == BRANCH_NONE;
		out->is_fixed &= !moves_stack_freely(&code);
		at += branch.length;
	}
	return NULL;
}
