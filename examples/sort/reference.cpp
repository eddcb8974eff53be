#include <algorithm>

void sort_reference(int n, const int *in, int *out)
{
	std::sort(out, std::copy(in, in + n, out));
}
