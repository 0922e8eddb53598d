#include "base/md5.h"

#include <math.h>

#include "base/cursor.h"

enum { BLOCK_SIZE = 64, STEPS = 64, LENGTH_SIZE = 8 };

struct md5_state {
	uint32_t words[4];
	uint32_t sines[STEPS];
};

static void digest_block(struct md5_state *state, const uint8_t *block)
{
	static const uint8_t turns[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	static const uint8_t strides[4] = { 1, 5, 3, 7 };
	static const uint8_t firsts[4] = { 0, 1, 5, 0 };
	uint32_t a = state->words[0];
	uint32_t b = state->words[1];
	uint32_t c = state->words[2];
	uint32_t d = state->words[3];
#pragma GCC unroll 64
	for (size_t step = 0; step < STEPS; step++) {
		size_t round = step / 16;
		uint32_t mixes[4] = { d ^ (b & (c ^ d)), c ^ (d & (b ^ c)), b ^ c ^ d,
				      c ^ (b | ~d) };
		size_t word = (firsts[round] + strides[round] * step) % 16;
		uint32_t sum = a + mixes[round] + state->sines[step] +
			       (uint32_t)load_unsigned(block + 4 * word, 4, false);
		unsigned turn = turns[round][step % 4];
		a = d;
		d = c;
		c = b;
		b += sum << turn | sum >> (32 - turn);
	}
	state->words[0] += a;
	state->words[1] += b;
	state->words[2] += c;
	state->words[3] += d;
}

struct md5 md5_of(const uint8_t *bytes, size_t size)
{
	struct md5_state state = { .words = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 } };
	for (unsigned step = 0; step < STEPS; step++)
		state.sines[step] = (uint32_t)(fabs(sin(step + 1)) * 0x1p32);
	size_t left = size % BLOCK_SIZE;
	for (size_t offset = 0; offset < size - left; offset += BLOCK_SIZE)
		digest_block(&state, bytes + offset);

	uint8_t tail[2 * BLOCK_SIZE] = { 0 };
	size_t tail_size = left < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : sizeof(tail);
	uint64_t bits = htole64((uint64_t)size * 8);
	if (left)
		memcpy(tail, bytes + size - left, left);
	tail[left] = 0x80;
	memcpy(tail + tail_size - LENGTH_SIZE, &bits, LENGTH_SIZE);
	for (size_t offset = 0; offset < tail_size; offset += BLOCK_SIZE)
		digest_block(&state, tail + offset);

	struct md5 result = { 0 };
	for (size_t digit = 0; digit < sizeof(result.hex) - 1; digit++)
		result.hex[digit] =
			"0123456789abcdef"[state.words[digit / 8] >> 4 * ((digit % 8) ^ 1) & 15];
	return result;
}
