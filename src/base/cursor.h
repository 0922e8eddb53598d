// A bounds-checked reader of binary data. A short read yields zero and is remembered, so a
// parser checks once per record.
#ifndef ARCPROF_BASE_CURSOR_H
#define ARCPROF_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** How a target lays out its integers. A word size of 0 means that the ABI is not known. */
struct abi {
	uint8_t word_size;
	bool big_endian;
};

static inline bool abi_equal(struct abi a, struct abi b)
{
	return a.word_size == b.word_size && a.big_endian == b.big_endian;
}

struct cursor {
	const uint8_t *data;
	size_t size;
	size_t offset;
	struct abi abi;
	bool failed;
};

static inline size_t cursor_left(const struct cursor *c)
{
	return c->size - c->offset;
}

/** Step over @p length bytes and return them, or NULL if there are too few. */
static inline const uint8_t *cursor_bytes(struct cursor *c, uint64_t length)
{
	if (length > cursor_left(c)) {
		c->failed = true;
		c->offset = c->size;
		return NULL;
	}
	const uint8_t *bytes = c->data + c->offset;
	c->offset += (size_t)length;
	return bytes;
}

static inline void cursor_seek(struct cursor *c, uint64_t offset)
{
	c->offset = 0;
	cursor_bytes(c, offset);
}

/** The unsigned integer of @p size bytes, 1, 2, 4 or 8, at @p bytes. */
static inline uint64_t load_unsigned(const uint8_t *bytes, size_t size, bool big_endian)
{
	uint16_t u16;
	uint32_t u32;
	uint64_t u64;
	switch (size) {
	case sizeof(u16):
		memcpy(&u16, bytes, sizeof(u16));
		return big_endian ? be16toh(u16) : le16toh(u16);
	case sizeof(u32):
		memcpy(&u32, bytes, sizeof(u32));
		return big_endian ? be32toh(u32) : le32toh(u32);
	case sizeof(u64):
		memcpy(&u64, bytes, sizeof(u64));
		return big_endian ? be64toh(u64) : le64toh(u64);
	default:
		return bytes[0];
	}
}

/** The low @p bits bits of @p value, read as two's complement. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t cursor_unsigned(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);
	return bytes ? load_unsigned(bytes, size, c->abi.big_endian) : 0;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_unsigned(c, sizeof(uint8_t));
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_unsigned(c, sizeof(uint32_t));
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_unsigned(c, sizeof(uint64_t));
}

static inline uint64_t cursor_word(struct cursor *c)
{
	return c->abi.word_size == sizeof(uint64_t) ? cursor_u64(c) : cursor_u32(c);
}

/** Step over a NUL-terminated string and return it, or NULL if it does not end. */
static inline const char *cursor_string(struct cursor *c)
{
	size_t length = strnlen((const char *)c->data + c->offset, cursor_left(c));
	return (const char *)cursor_bytes(c, length + 1);
}

#endif
