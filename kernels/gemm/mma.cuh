/* A warp's product on tensor cores, for float16 from Turing on and bfloat16 from Ampere on. */
#pragma once

#include "../common/slices.cuh"
#include "fragments.cuh"

/* 16 lines by 16 of k, as four blocks of 8 x 8. */
struct square {
	unsigned blocks[4];
};

/* Each lane names one row of one block. A's blocks go down the lines first, and B's along k. */
template <class layout, bool LINES_FIRST> INLINE int lanes_row(int lane)
{
	int second = lane / 8 % 2 * 8, third = lane / 16 * 8;

	return layout::at(LINES_FIRST ? second : third, LINES_FIRST ? third : second) +
	       lane % 8 * layout::PITCH;
}

#define LOAD_SQUARE(how, square, from)                                                         \
	asm volatile("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];" \
		     : "=r"(square.blocks[0]), "=r"(square.blocks[1]), "=r"(square.blocks[2]), \
		       "=r"(square.blocks[3])                                                  \
		     : "r"(shared_address(from))                                               \
		     : "memory")

template <class layout> INLINE square load_square(const real *lanes_row)
{
	square loaded;

	if (layout::K_INNER)
		LOAD_SQUARE("", loaded, lanes_row);
	else
		LOAD_SQUARE(".trans", loaded, lanes_row);
	return loaded;
}

INLINE void multiply_fragment(float *sums, const unsigned *a, const unsigned *b)
{
#if __CUDA_ARCH__ >= 800
	asm("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 "
	    "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
	    : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
	    : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
	UNROLLED
	for (int half = 0; half < 2; half++)
		asm("mma.sync.aligned.m16n8k8.row.col.f32." PTX_TYPE "." PTX_TYPE ".f32 "
		    "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
		    : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
		    : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
#endif
}

struct engine : fragments {
	typedef slice<TILE_M, A_IS_K_INNER> a_layout;
	typedef slice<TILE_N, B_IS_K_INNER> b_layout;

	static constexpr int STEPS = DEPTH / 16;

	square a[2][DOWN], b[2][ACROSS / 2];

	METHOD void load(const real *a_slice, const real *b_slice, int step)
	{
		a_slice += a_layout::at(warp.row, warp.k) + lanes_row<a_layout, true>(warp.lane);
		b_slice +=
			b_layout::at(warp.column, warp.k) + lanes_row<b_layout, false>(warp.lane);
		UNROLLED
		for (int i = 0; i < DOWN; i++)
			a[step % 2][i] =
				load_square<a_layout>(a_slice + a_layout::at(16 * i, 16 * step));
		UNROLLED
		for (int j = 0; j < ACROSS / 2; j++)
			b[step % 2][j] =
				load_square<b_layout>(b_slice + b_layout::at(16 * j, 16 * step));
	}

	METHOD void multiply(int step)
	{
		UNROLLED
		for (int i = 0; i < DOWN; i++) {
			UNROLLED
			for (int j = 0; j < ACROSS; j++)
				multiply_fragment(sums[i][j], a[step % 2][i].blocks,
						  b[step % 2][j / 2].blocks + j % 2 * 2);
		}
	}
};
