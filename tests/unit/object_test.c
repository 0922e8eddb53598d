#include "object/debug_sources.h"
#include "object/range_map.h"
#include "unit.h"

enum { ROUNDS = 300, MOST_RANGES = 24, SPACE = 96 };

static uint32_t winner_at(const struct mapped_range *ranges, size_t count, uint64_t address,
			  enum range_winner winner)
{
	uint32_t best = NONE;
	for (size_t i = 0; i < count; i++)
		if (ranges[i].start <= address && address < ranges[i].end &&
		    (best == NONE || (ranges[i].value < best) == (winner == RANGE_LEAST_WINS)))
			best = ranges[i].value;
	return best;
}

static void overlapping_ranges_give_what_a_plain_search_does(void **state)
{
	(void)state;
	uint64_t seed = 1;
	for (unsigned round = 0; round < ROUNDS; round++) {
		enum range_winner winner = round % 2 ? RANGE_LEAST_WINS : RANGE_GREATEST_WINS;
		struct mapped_range ranges[MOST_RANGES];
		struct range_map map = { 0 };
		size_t count = round % MOST_RANGES;
		for (size_t i = 0; i < count; i++) {
			uint64_t start = next_random(&seed) % SPACE;
			uint64_t end = start + 1 + next_random(&seed) % (SPACE / 4);
			ranges[i] = (struct mapped_range){
				start, end, (uint32_t)(next_random(&seed) % MOST_RANGES)
			};
			assert_null(VECTOR_PUSH(&map.ranges, ranges[i]));
		}
		assert_null(range_map_finish(&map, winner));
		for (uint64_t step = 0; step < SPACE; step++) {
			uint64_t address = round % 3 ? step : next_random(&seed) % SPACE;
			uint64_t until;
			uint32_t value = range_map_find(&map, address, &until);
			assert_true(until > address);
			for (; address < MIN(until, SPACE); address++)
				assert_int_equal(value, winner_at(ranges, count, address, winner));
		}
		range_map_deinit(&map);
	}
}

static void source_paths_are_joined_and_tidied(void **state)
{
	(void)state;
	static const struct {
		struct source_spelling spelling;
		const char *path, *tidy, *relative;
	} cases[] = {
		{ { "/b", "src", "a.c", NULL }, "/b/src/a.c", "/b/src/a.c", "src/a.c" },
		{ { "/b", "/usr/include", "s.h", NULL },
		  "/usr/include/s.h",
		  "/usr/include/s.h",
		  "/usr/include/s.h" },
		{ { "/p/out", "../src/.", "c.c", NULL },
		  "/p/out/../src/./c.c",
		  "/p/src/c.c",
		  "/p/src/c.c" },
		{ { "/build", NULL, "/builder/d.c", NULL },
		  "/builder/d.c",
		  "/builder/d.c",
		  "/builder/d.c" },
		{ { "./malloc", NULL, "e.c", NULL }, "./malloc/e.c", "malloc/e.c", "malloc/e.c" },
		{ { ".", "../../x", "../f.c", NULL },
		  "./../../x/../f.c",
		  "../../f.c",
		  "../../f.c" },
		{ { "/b", "C:\\sdk", "g.h", NULL }, "C:\\sdk/g.h", "C:\\sdk/g.h", "C:\\sdk/g.h" },
		{ { NULL, NULL, "h.c", NULL }, "h.c", "h.c", "h.c" },
	};
	struct debug_sources sources = { 0 };
	const struct debug_source *found[COUNT_OF(cases)];
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_null(debug_sources_add(&sources, &cases[i].spelling, &found[i]));
		assert_string_equal(found[i]->path, cases[i].path);
		assert_string_equal(found[i]->tidy, cases[i].tidy);
		assert_string_equal(found[i]->relative, cases[i].relative);
	}
	const struct debug_source *again;
	assert_null(debug_sources_add(
		&sources, &(struct source_spelling){ "/b/lib", "../src", "a.c", NULL }, &again));
	assert_ptr_equal(again->tidy, found[0]->tidy);
	debug_sources_deinit(&sources);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_ranges_give_what_a_plain_search_does),
		cmocka_unit_test(source_paths_are_joined_and_tidied),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
