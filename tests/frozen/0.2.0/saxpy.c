/* y += a * x, in blocks of BLOCK elements, prefetching the block that is AHEAD further on. */
void saxpy(int n, float a, const float *restrict x, float *restrict y)
{
	for (int start = 0; start < n; start += BLOCK) {
		if (AHEAD > 0 && start + AHEAD * BLOCK < n)
			__builtin_prefetch(&x[start + AHEAD * BLOCK]);
		for (int i = 0; i < BLOCK; i++)
			y[start + i] += a * x[start + i];
	}
}
