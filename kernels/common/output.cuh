/* Where sums go: a matrix of M x N whose rows are a PITCH apart, with the epilogue or without. */
#pragma once

#include "number.cuh"

/* NaN stays NaN. */
INLINE sum activated(sum value)
{
	constexpr sum LOW = ACTIVATION_IS(clip) ? SHAPE_CLIP_MIN : 0, HIGH = SHAPE_CLIP_MAX;

	if (!ACTIVATION_IS(none))
		value = value < LOW ? LOW : value;
	return ACTIVATION_IS(clip) && value > HIGH ? HIGH : value;
}

template <int LENGTH, class element> INLINE void add_run(sum *sums, const element *from)
{
	run<element, LENGTH> addends = load_run<LENGTH>(from);

	UNROLLED
	for (int i = 0; i < LENGTH; i++)
		sums[i] += widened(addends.at[i]);
}

/* The matrix starts at a multiple of ALIGNMENT elements. The residual is laid out as it is. */
template <class element, offset PITCH, bool HAS_EPILOGUE, offset ALIGNMENT = 0> struct output {
	element *values;
	const real *bias, *residual;

	/* What lies beyond the matrix is dropped. @column is a multiple of LENGTH. */
	template <int LENGTH>
	METHOD void store(offset row, offset column, run<sum, LENGTH> sums) const
	{
		constexpr int PIECE = longest_run(N | PITCH | ALIGNMENT, LENGTH);

		UNROLLED
		for (int i = 0; i < LENGTH; i += PIECE)
			if (row < M && column + i < N)
				store_piece<PIECE>(row * PITCH + column + i, column + i,
						   sums.at + i);
	}

	template <int LENGTH> METHOD void store_piece(offset at, offset column, sum *sums) const
	{
		run<element, LENGTH> piece;

		if (HAS_EPILOGUE && SHAPE_BIAS)
			add_run<LENGTH>(sums, bias + column);
		if (HAS_EPILOGUE && SHAPE_RESIDUAL)
			add_run<LENGTH>(sums, residual + at);
		UNROLLED
		for (int i = 0; i < LENGTH; i++)
			narrow(HAS_EPILOGUE ? activated(sums[i]) : sums[i], &piece.at[i]);
		store_run(piece, values + at);
	}
};
