// A program with two exports of one task, each tuned for its own size.
#include <cstdio>
#include <vector>

extern "C" void small_demo_sort(int n, const int *in, int *out);
extern "C" void large_demo_sort(int n, const int *in, int *out);

int main()
{
	for (int n : { 100, 100000 }) {
		std::vector<int> in(n), out(n);

		for (int i = 0; i < n; i++)
			in[i] = i * 7919 % n;
		(n < 1000 ? small_demo_sort : large_demo_sort)(n, in.data(), out.data());
		std::printf("%d %d ... %d\n", out[0], out[1], out[n - 1]);
	}
}
