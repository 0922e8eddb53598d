extern "C" {
#include "parts.h"

NEVER_RUN(never_fourth)

APART static int twin(int value)
{
	return value + 2;
}
}

// Its constructor has two symbols, and only one of them names its section.
struct Counter {
	explicit Counter(int start);
	int value;
};

APART Counter::Counter(int start) : value(start + 10)
{
}

NEVER_RUN(never_fifth)

int from_cxx(int value)
{
	return twin(Counter(value).value);
}
