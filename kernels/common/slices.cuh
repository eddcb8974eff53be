/*
 * A slice is TILE_K of k, for a tile's rows of A or its columns of B: its "lines". This copies
 * slices into shared memory, from any source that is like the matrix below.
 */
#pragma once

#include "tiling.cuh"

/* A slice's layout. The padding puts neighbouring rows in different banks. */
template <int LINE_COUNT, bool IS_K_INNER> struct slice {
	static constexpr int LINES = LINE_COUNT;
	static constexpr bool K_INNER = IS_K_INNER;
	static constexpr int PITCH = (K_INNER ? TILE_K : LINES) + VECTOR_BYTES / sizeof(real);
	static constexpr int SIZE = (K_INNER ? LINES : TILE_K) * PITCH;

	INLINE int at(int line, int k)
	{
		return K_INNER ? line * PITCH + k : k * PITCH + line;
	}
};

template <offset LINE_COUNT, bool IS_K_INNER, offset PITCH = IS_K_INNER ? K : LINE_COUNT>
struct matrix {
	static constexpr offset LINES = LINE_COUNT;
	static constexpr bool K_INNER = IS_K_INNER;
	static constexpr int RUN = longest_run(PITCH | (K_INNER ? K : LINES));

	struct line {
		const real *start;

		METHOD const real *at(offset k) const
		{
			return start + (long long)k * (K_INNER ? 1 : PITCH);
		}

		METHOD bool has(offset) const
		{
			return true;
		}
	};

	const real *values;

	METHOD line line_at(offset number) const
	{
		return { values + (long long)number * (K_INNER ? PITCH : 1) };
	}
};

/* One thread's part in the copy. Neighbouring threads follow the source's inner dimension. */
template <class source, class layout, int THREADS> struct copier {
	static constexpr bool K_INNER = source::K_INNER, TRANSPOSES = K_INNER != layout::K_INNER;
	static constexpr int INNER = K_INNER ? TILE_K : layout::LINES;
	static constexpr int RUN = TRANSPOSES ? 1 : SMALLER(source::RUN, INNER);
	/* Eight single elements fill a sector, and more would meet in a bank. */
	static constexpr int ACROSS = SMALLER(INNER / RUN, TRANSPOSES ? 8 : THREADS),
			     DOWN = THREADS / ACROSS;
	static constexpr int LINE_STEP = K_INNER ? DOWN : ACROSS * RUN,
			     K_STEP = K_INNER ? ACROSS * RUN : DOWN;
	static constexpr int OWN_LINES = DIVIDE_UP(layout::LINES, LINE_STEP);

	int first_line = K_INNER ? threadIdx.x / ACROSS : threadIdx.x % ACROSS * RUN;
	int first_k = K_INNER ? threadIdx.x % ACROSS * RUN : threadIdx.x / ACROSS;
	typename source::line lines[OWN_LINES];

	/* Lines beyond the matrix repeat its last. Their sums are never stored. */
	METHOD copier(const source &from, offset tile_start)
	{
		constexpr offset LAST = source::LINES - (K_INNER ? 1 : RUN);

		UNROLLED
		for (int i = 0; i < OWN_LINES; i++) {
			offset number = tile_start + first_line + i * LINE_STEP;

			lines[i] = from.line_at(source::LINES % layout::LINES == 0
							? number
							: SMALLER(number, LAST));
		}
	}

	METHOD void start(real *to, offset slice_start) const
	{
		to += layout::at(first_line, first_k);
		UNROLLED
		for (int step = 0; step < TILE_K; step += K_STEP) {
			offset k = slice_start + first_k + step;

			UNROLLED
			for (int i = 0; i < OWN_LINES; i++)
				if ((layout::LINES % LINE_STEP == 0 ||
				     first_line + i * LINE_STEP < layout::LINES) &&
				    (TILE_K % K_STEP == 0 || first_k + step < TILE_K))
					start_copy<RUN>(to + layout::at(i * LINE_STEP, step),
							lines[i].at(k),
							(K % TILE_K == 0 || k < K) &&
								lines[i].has(k));
		}
	}
};
