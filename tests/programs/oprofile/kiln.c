// Functions for invented samples to fall in. It is never run.

int fire(int heat)
{
	return heat * 3;
}

int glaze(int heat)
{
	return fire(heat) + 1;
}

// More than a page of code, so that an offset can be a page too low and still be in it.
void cool(void)
{
	__asm__ volatile(".fill 12288, 1, 0");
}

int stack(int heat)
{
	return heat - 1;
}

int main(void)
{
	return glaze(1);
}
