/* A warp's sums as tensor cores hold them, on every card: in fragments of 16 rows by 8 columns. */
#pragma once

#include "../common/tiling.cuh"

struct fragments {
	static constexpr int DOWN = ROWS / 16, ACROSS = COLUMNS / 8;

	/*
	 * A lane has two neighbours in one row of each fragment, and the two that are 8 rows lower.
	 */
	float sums[DOWN][ACROSS][4] = {};
	warp_place warp;

	/* Lanes swap pairs with their neighbours, so that four of them write a whole sector. */
	template <class taker> METHOD void for_each_run(taker take) const
	{
		bool is_odd = warp.lane % 2;
		int row = warp.row + warp.lane / 4,
		    column = warp.column + is_odd * 8 + warp.lane / 2 % 2 * 4;

		UNROLLED
		for (int eighth = 0; eighth < 2 * DOWN; eighth++) {
			UNROLLED
			for (int j = 0; j < ACROSS; j += 2) {
				run<sum, 4> values;

				UNROLLED
				for (int i = 0; i < 2; i++) {
					float left = sums[eighth / 2][j][eighth % 2 * 2 + i];
					float right = sums[eighth / 2][j + 1][eighth % 2 * 2 + i];
					float swapped =
						__shfl_xor_sync(~0U, is_odd ? left : right, 1);

					values.at[i] = is_odd ? swapped : left;
					values.at[2 + i] = is_odd ? right : swapped;
				}
				take(row + eighth * 8, column + j * 8, values);
			}
		}
	}
};
