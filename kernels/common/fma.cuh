/* A warp's product by plain multiply-adds, for any type. Its lanes lie 4 down and 8 across. */
#pragma once

#include "slices.cuh"

struct engine {
	/*
	 * A lane reads A along k, or with TRANSPOSE_A down its rows, which takes fewer registers.
	 */
	typedef slice<TILE_M, A_IS_K_INNER && !TRANSPOSE_A> a_layout;
	typedef slice<TILE_N, false> b_layout;

	static constexpr bool ALONG_K = a_layout::K_INNER;
	static constexpr int STEPS = DEPTH, DOWN = 4, ACROSS = 8;
	static constexpr int OWN_ROWS = ROWS / DOWN, OWN_COLUMNS = COLUMNS / ACROSS;
	static constexpr int LONGEST = VECTOR_BYTES / sizeof(sum);
	static constexpr int A_RUN = ALONG_K ? LONGEST : SMALLER(OWN_ROWS, LONGEST);
	static constexpr int B_RUN = SMALLER(OWN_COLUMNS, LONGEST);
	static constexpr int ROW_RUN = ALONG_K ? 1 : A_RUN, STEPS_PER_A = ALONG_K ? A_RUN : 1;

	/* A load is served twice as fast when lanes 1 or 2 apart want the same address. */
	warp_place warp;
	int first_row = warp.row + (warp.lane % 2 + warp.lane / 16 * 2) * ROW_RUN;
	int first_column = warp.column + warp.lane / 2 % ACROSS * B_RUN;

	sum sums[OWN_ROWS][OWN_COLUMNS] = {};
	run<real, A_RUN> a[2][OWN_ROWS / ROW_RUN];
	run<real, B_RUN> b[2][OWN_COLUMNS / B_RUN];

	METHOD void load(const real *a_slice, const real *b_slice, int step)
	{
		a_slice += a_layout::at(first_row, warp.k);
		b_slice += b_layout::at(first_column, warp.k);
		UNROLLED
		for (int i = 0; i < OWN_ROWS && step % STEPS_PER_A == 0; i += ROW_RUN)
			a[step / STEPS_PER_A % 2][i / ROW_RUN] =
				load_run<A_RUN>(a_slice + a_layout::at(i * DOWN, step));
		UNROLLED
		for (int j = 0; j < OWN_COLUMNS; j += B_RUN)
			b[step % 2][j / B_RUN] =
				load_run<B_RUN>(b_slice + b_layout::at(j * ACROSS, step));
	}

	/* Back and forth, so that each multiply-add shares an operand with the one before. */
	METHOD void multiply(int step)
	{
		constexpr int LENGTH = BY_COLUMNS ? OWN_ROWS : OWN_COLUMNS;

		UNROLLED
		for (int turn = 0; turn < OWN_ROWS * OWN_COLUMNS; turn++) {
			int line = turn / LENGTH,
			    along = line % 2 ? LENGTH - 1 - turn % LENGTH : turn % LENGTH;
			int i = BY_COLUMNS ? along : line, j = BY_COLUMNS ? line : along;

			sums[i][j] += widened(a[step / STEPS_PER_A % 2][i / ROW_RUN]
						      .at[(ALONG_K ? step : i) % A_RUN]) *
				      widened(b[step % 2][j / B_RUN].at[j % B_RUN]);
		}
	}

	template <class taker> METHOD void for_each_run(taker take) const
	{
		UNROLLED
		for (int i = 0; i < OWN_ROWS; i++) {
			UNROLLED
			for (int j = 0; j < OWN_COLUMNS; j += B_RUN) {
				run<sum, B_RUN> values;

				UNROLLED
				for (int lane = 0; lane < B_RUN; lane++)
					values.at[lane] = sums[i][j + lane];
				take(first_row + i / ROW_RUN * ROW_RUN * DOWN + i % ROW_RUN,
				     first_column + j * ACROSS, values);
			}
		}
	}
};
