// gcc gives these inlined functions no linkage names, so their scopes must come from DWARF's tree.
#define INLINED inline __attribute__((always_inline))

volatile unsigned total;

namespace
{
struct Tally {
	INLINED static void add(unsigned amount)
	{
		total = total * 3 + amount;
	}
};
} // namespace

namespace geo
{
static INLINED void scale(unsigned factor)
{
	total = total * factor;
}

// Inlined, and also there on its own.
static INLINED void shift(unsigned distance)
{
	total = total << distance;
}

template <typename T> struct Box {
	INLINED static void fill(T value)
	{
		total = total ^ value;
	}
};
} // namespace geo

void (*volatile mover)(unsigned) = geo::shift;

int main(int count, char **)
{
	auto amount = static_cast<unsigned>(count);
	auto twice = [amount]() __attribute__((always_inline))
	{
		total = total + 2 * amount;
	};
	Tally::add(amount);
	geo::scale(amount);
	geo::shift(amount);
	geo::Box<unsigned>::fill(amount);
	twice();
	return 0;
}
