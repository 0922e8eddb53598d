#ifndef SHAPES_H
#define SHAPES_H

namespace geometry
{
struct Shape {
	virtual ~Shape() = default;
	virtual double area(int steps) const = 0;
};

template <typename Curve> __attribute__((noinline)) double integrate(int steps, Curve curve)
{
	volatile double sum = 0;
	for (int i = 0; i < steps; i++)
		sum = sum + curve(static_cast<double>(i) / steps);
	return sum / steps;
}
} // namespace geometry

#endif
