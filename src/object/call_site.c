#include "object/call_site.h"

#include <elf.h>

// The bytes before a return address. Those before the start of the section read as zero.
struct window {
	uint8_t bytes[8];
	uint64_t end;
	bool big_endian;
};

static const struct call_site none = { .kind = CALL_NONE };
static const struct call_site indirect = { .kind = CALL_INDIRECT };

// The integer of @p size bytes that starts @p distance bytes before the return address.
static uint32_t back(const struct window *w, size_t distance, size_t size)
{
	return (uint32_t)load_unsigned(w->bytes + sizeof(w->bytes) - distance, size, w->big_endian);
}

static struct call_site direct(uint64_t base, uint64_t displacement, unsigned bits)
{
	return (struct call_site){ CALL_DIRECT, base + (uint64_t)sign_extend(displacement, bits) };
}

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
	return (word >> low) & ((1U << width) - 1);
}

// The length of FF /2, from its ModRM and SIB bytes.
static size_t x86_indirect_length(uint32_t modrm, uint32_t sib)
{
	uint32_t mode = field(modrm, 6, 2);
	bool has_sib = mode != 3 && field(modrm, 0, 3) == 4;
	bool is_absolute = mode == 0 && field(has_sib ? sib : modrm, 0, 3) == 5;
	return 2U + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static struct call_site decode_x86(const struct window *w)
{
	if (back(w, 5, 1) == 0xe8)
		return direct(w->end, back(w, 4, 4), 32);
	for (size_t length = 2; length <= 7; length++) {
		uint32_t modrm = back(w, length - 1, 1);
		uint32_t sib = length > 2 ? back(w, length - 2, 1) : 0;
		if (back(w, length, 1) == 0xff && field(modrm, 3, 3) == 2 &&
		    x86_indirect_length(modrm, sib) == length)
			return indirect;
	}
	// The linker can turn a call through the GOT into a direct call and a one-byte nop.
	if (back(w, 6, 1) == 0xe8 && back(w, 1, 1) == 0x90)
		return direct(w->end - 1, back(w, 5, 4), 32);
	return none;
}

static struct call_site decode_aarch64(const struct window *w)
{
	uint32_t word = back(w, 4, 4);
	if (field(word, 26, 6) == 0x25) // BL
		return direct(w->end - 4, (uint64_t)field(word, 0, 26) << 2, 28);
	return (word & 0xfeff0000) == 0xd63f0000 ? indirect : none; // BLR, with or without a key
}

static struct call_site decode_arm(const struct window *w)
{
	uint32_t word = back(w, 4, 4);
	uint32_t displacement = field(word, 0, 24) << 2;
	if (field(word, 25, 7) == 0x7d) // BLX to Thumb
		return direct(w->end + 4, displacement | field(word, 24, 1) << 1, 26);
	if (field(word, 24, 4) == 0xb) // BL
		return direct(w->end + 4, displacement, 26);
	bool is_blx = (word & 0x0ffffff0) == 0x012fff30;
	bool follows_mov_lr_pc = (back(w, 8, 4) & 0x0fffffff) == 0x01a0e00f;
	return is_blx || follows_mov_lr_pc ? indirect : none;
}

static struct call_site decode_thumb(const struct window *w)
{
	uint32_t first = back(w, 4, 2);
	uint32_t second = back(w, 2, 2);
	if (field(first, 11, 5) != 0x1e || field(second, 14, 2) != 3)
		return (second & 0xff87) == 0x4780 ? indirect : none;

	uint32_t sign = field(first, 10, 1);
	uint32_t displacement = sign << 24 | (field(second, 13, 1) ^ sign ^ 1) << 23 |
				(field(second, 11, 1) ^ sign ^ 1) << 22 |
				field(first, 0, 10) << 12 | field(second, 0, 11) << 1;
	bool stays_thumb = field(second, 12, 1);
	return direct(stays_thumb ? w->end : w->end & ~UINT64_C(3), displacement, 25);
}

static struct call_site decode_powerpc(const struct window *w)
{
	uint32_t word = back(w, 4, 4);
	uint32_t opcode = field(word, 26, 6);
	if (opcode == 18 && field(word, 0, 2) == 1) // bl
		return direct(w->end - 4, field(word, 2, 24) << 2, 26);
	bool is_branch = opcode == 16 || opcode == 18 || opcode == 19;
	return is_branch && field(word, 0, 1) ? indirect : none;
}

static struct call_site decode_s390(const struct window *w)
{
	if ((back(w, 6, 2) & 0xff0f) == 0xc005) // BRASL
		return direct(w->end - 6, (uint64_t)back(w, 4, 4) << 1, 33);
	if ((back(w, 4, 2) & 0xff0f) == 0xa705) // BRAS
		return direct(w->end - 4, back(w, 2, 2) << 1, 17);
	return back(w, 2, 1) == 0x0d || back(w, 4, 1) == 0x4d ? indirect : none; // BASR, BAS
}

static struct call_site decode_riscv(const struct window *w)
{
	enum { AUIPC = 0x17, JALR = 0x67, JAL = 0x6f };
	uint32_t word = back(w, 4, 4);
	uint32_t before = back(w, 8, 4);
	bool links = field(word, 7, 5) != 0;
	if (links && field(word, 0, 7) == JAL)
		return direct(w->end - 4,
			      field(word, 31, 1) << 20 | field(word, 12, 8) << 12 |
				      field(word, 20, 1) << 11 | field(word, 21, 10) << 1,
			      21);
	if (links && field(word, 0, 7) == JALR) {
		if (field(before, 0, 7) != AUIPC || field(before, 7, 5) != field(word, 15, 5))
			return indirect;
		uint64_t page = direct(w->end - 8, before & 0xfffff000, 32).target;
		return direct(page, field(word, 20, 12), 12);
	}
	uint32_t half = back(w, 2, 2);
	return (half & 0xf07f) == 0x9002 || (half & 0xe003) == 0x2001 ? indirect
								      : none; // c.jalr, c.jal
}

static const struct decoder {
	uint16_t machine;
	bool is_thumb;
	bool always_little_endian; // Its instructions are, even where its data is not.
	struct call_site (*decode)(const struct window *window);
} decoders[] = {
	{ EM_X86_64, false, true, decode_x86 },	     { EM_386, false, true, decode_x86 },
	{ EM_AARCH64, false, true, decode_aarch64 }, { EM_ARM, false, true, decode_arm },
	{ EM_ARM, true, true, decode_thumb },	     { EM_PPC, false, false, decode_powerpc },
	{ EM_PPC64, false, false, decode_powerpc },  { EM_S390, false, false, decode_s390 },
	{ EM_RISCV, false, true, decode_riscv },
};

struct call_site call_site_before(const struct object *object, uint64_t return_address,
				  bool is_thumb)
{
	const struct decoder *decoder = NULL;
	for (size_t i = 0; i < COUNT_OF(decoders) && !decoder; i++)
		if (decoders[i].machine == object->machine && decoders[i].is_thumb == is_thumb)
			decoder = &decoders[i];
	const struct section *section = object_section_at(object, return_address - 1);
	// Big-endian Arm stores its instructions in either order, depending on its age.
	if (!decoder || !section || !section->bytes ||
	    (object->machine == EM_ARM && object->abi.big_endian))
		return (struct call_site){ .kind = CALL_UNKNOWN };

	struct window window = {
		.end = return_address,
		.big_endian = object->abi.big_endian && !decoder->always_little_endian,
	};
	size_t offset = (size_t)(return_address - section->address);
	size_t length = MIN(offset, sizeof(window.bytes));
	memcpy(window.bytes + sizeof(window.bytes) - length, section->bytes + offset - length,
	       length);

	struct call_site site = decoder->decode(&window);
	if (object->abi.word_size == sizeof(uint32_t))
		site.target &= UINT32_MAX;
	return site;
}
