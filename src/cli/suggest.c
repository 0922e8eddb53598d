#include "cli/suggest.h"

#include <string.h>

#include "base/scope.h"

enum { LONGEST_WORD = 40 };

// Insertions, deletions, changes, and swaps of neighbours.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			cost[i][j] = i + j;
			if (!i || !j)
				continue;
			cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed = suggestion->length;
	size_t length = candidate ? strlen(candidate) : 0;
	if (!length || !typed || MAX(length, typed) > LONGEST_WORD)
		return;
	size_t tolerated = 1 + typed / 5;
	size_t distance = edit_distance(suggestion->typed, typed, candidate, length);
	if (MIN(typed, length) > 2 &&
	    strncmp(suggestion->typed, candidate, MIN(typed, length)) == 0)
		distance = MIN(distance, tolerated);
	if (distance <= tolerated && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct error *suggestion_append(const struct suggestion *suggestion, const char *prefix,
				struct error *error)
{
	if (!suggestion->best || !error->is_usage)
		return error;
	struct error *longer =
		error_usage("%s (did you mean '%s%s'?)", error->message, prefix, suggestion->best);
	error_destroy(error);
	return longer;
}
