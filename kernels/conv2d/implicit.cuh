/* x as the A of a product, without a copy: a row is a pixel of y, and k runs over taps and
 * channels. */
#pragma once

constexpr size_t WORKSPACE_SIZE = SPLIT_WORKSPACE_SIZE;

struct windows {
	static constexpr offset LINES = PIXELS;
	static constexpr bool K_INNER = true;
	static constexpr int RUN = longest_run(GROUP_CHANNELS | X_PITCH | X_START);

	struct line {
		const real *corner;
		offset top, left;

		INLINE offset down(offset k)
		{
			return SHAPE_R == 1 ? 0
					    : (unsigned)k / (unsigned)(GROUP_CHANNELS * SHAPE_S) *
						      SHAPE_DILATION_H;
		}

		INLINE offset across(offset k)
		{
			return (unsigned)k / (unsigned)GROUP_CHANNELS % SHAPE_S * SHAPE_DILATION_W;
		}

		METHOD const real *at(offset k) const
		{
			return corner +
			       (IN_PIXEL(0, down(k), across(k)) +
				(offset)(TAPS == 1 ? k : (unsigned)k % (unsigned)GROUP_CHANNELS));
		}

		METHOD bool has(offset k) const
		{
			return HAS_ROW(top + down(k)) && HAS_COLUMN(left + across(k));
		}
	};

	const real *x;

	METHOD line line_at(offset pixel) const
	{
		offset top = IN_ROW(pixel / OUT_W % OUT_H, 0), left = IN_COLUMN(pixel % OUT_W, 0);

		return { x + IN_PIXEL(pixel / (OUT_H * OUT_W), top, left), top, left };
	}
};

template <class destination>
INLINE void convolve(const job &job, const real *x, const real *packed, const destination &result)
{
	multiply(job, windows{ x + X_START + job.product * GROUP_CHANNELS },
		 weights_of(packed, job), result);
}

#if SPLITS_IN_WORKSPACE

PRODUCT_KERNEL void conv2d_multiply(PARAMETERS)
{
	job job = job_of(blockIdx.x);

	convolve(job, x, packed, part_in_workspace(workspace, job));
}

LOOSE_KERNEL void conv2d(PARAMETERS)
{
	add_up_workspace(workspace, results{ y, BIAS, RESIDUAL });
}

#else

PRODUCT_KERNEL void conv2d(PARAMETERS)
{
	job job = job_of(blockIdx.x);

	convolve(job, x, packed, results{ y, BIAS, RESIDUAL }(job.product));
}

#endif
