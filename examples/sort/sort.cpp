// A merge sort that starts from runs of Run elements, each sorted by insertion.
#include <algorithm>
#include <cstddef>
#include <vector>

namespace demo {

template <typename T> void insertion_sort(T *first, T *last)
{
	for (T *next = first; next != last; ++next) {
		T value = *next, *gap = next;

		for (; gap != first && value < gap[-1]; --gap)
			*gap = gap[-1];
		*gap = value;
	}
}

// Without a branch, which is faster where the processor cannot predict one.
template <typename T> void merge_by_selecting(const T *left, const T *middle, const T *last, T *out)
{
	const T *right = middle;

	while (left != middle && right != last) {
		bool takes_right = *right < *left;

		*out++ = takes_right ? *right : *left;
		right += takes_right;
		left += !takes_right;
	}
	std::copy(right, last, std::copy(left, middle, out));
}

template <std::size_t Run, bool Selects> void sort(int n, const int *in, int *out)
{
	std::size_t size = n;
	std::vector<int> from(in, in + size), to(size);

	for (std::size_t i = 0; i < size; i += Run)
		insertion_sort(from.data() + i, from.data() + std::min(i + Run, size));
	for (std::size_t width = Run; width < size; width *= 2, from.swap(to)) {
		for (std::size_t i = 0; i < size; i += 2 * width) {
			const int *first = from.data() + i;
			const int *middle = from.data() + std::min(i + width, size);
			const int *last = from.data() + std::min(i + 2 * width, size);

			if (Selects)
				merge_by_selecting(first, middle, last, to.data() + i);
			else
				std::merge(first, middle, middle, last, to.data() + i);
		}
	}
	std::copy(from.begin(), from.end(), out);
}

} // namespace demo
