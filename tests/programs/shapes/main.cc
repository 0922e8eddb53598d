// Namespaces, overloads, templates, virtual calls, lambdas and a static constructor.
#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "shapes.h"

namespace
{
struct Square : geometry::Shape {
	double area(int steps) const override
	{
		return geometry::integrate(steps, [](double) { return 1.0; });
	}
};

struct Stack : geometry::Shape {
	std::unique_ptr<Shape> below;

	explicit Stack(int height)
	{
		below.reset(height ? static_cast<Shape *>(new Stack(height - 1)) : new Square);
	}

	double area(int steps) const override
	{
		return below->area(steps) + geometry::integrate(steps, [](double x) { return x; });
	}
};

std::map<int, double> areas{ { 0, 0.0 } };
} // namespace

__attribute__((noinline)) static double weigh(int steps)
{
	return Stack(3).area(steps);
}

__attribute__((noinline)) static double weigh(const std::vector<double> &values)
{
	return *std::max_element(values.begin(), values.end());
}

int main()
{
	std::vector<double> values;
	for (int i = 1; i < 60; i++)
		values.push_back(areas[i % 7] += weigh(1000 * i));
	std::sort(values.begin(), values.end());
	return weigh(values) < 0;
}
