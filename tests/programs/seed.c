// The smallest program with a call and an inlined function; the fuzzer's programs are built from
// it.
static inline __attribute__((always_inline)) int twice(const volatile int *value)
{
	return *value + *value;
}

__attribute__((noinline)) int step(const volatile int *value)
{
	return twice(value) + 1;
}

int main(void)
{
	volatile int value = 1;
	return step(&value) + 1;
}
