// Built once for each library, with ENTRY as the name of its first function.
static int helper(int n);

int ENTRY(int n)
{
	return helper(n) + n;
}

static int helper(int n)
{
	return n + 1;
}
