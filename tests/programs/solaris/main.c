// Never run: tests write profiles over the symbols of this program and its libraries.
volatile int work;

int odd(int n);

int leaf(int n)
{
	return work += n;
}

static int helper(int n)
{
	return leaf(n) + work;
}

int even(int n) // NOLINT(misc-no-recursion): on purpose
{
	return n ? odd(n - 1) + leaf(n) : work;
}

int odd(int n) // NOLINT(misc-no-recursion): on purpose
{
	return n ? even(n - 1) + work : work;
}

int idle(int n)
{
	return leaf(n) * work;
}

int area(int side) __asm__("_ZN5Shape4areaEi");

int area(int side)
{
	return side + work;
}

int main(void)
{
	return helper(1) + even(4) + area(2);
}
