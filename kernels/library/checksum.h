/*
 * Fletcher's checksum, over 64-bit words in eight lanes. It finds damage to a file of weights at
 * about the speed of reading it. The compiler of models uses it too.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#define CHECKSUM_LANES 8
#define CHECKSUM_ROWS 256

/*
 * Of the first @bytes, a multiple of 64; 0 if they cannot be read. They are not mapped, since
 * weights that no run uses would then count in the process's memory.
 */
static inline uint64_t checksum_of_file(int fd, size_t bytes)
{
	uint64_t rows[CHECKSUM_ROWS][CHECKSUM_LANES];
	uint64_t sums[CHECKSUM_LANES] = { 0 }, sums_of_sums[CHECKSUM_LANES] = { 0 }, whole = 0;

	for (size_t done = 0, count; done < bytes; done += count) {
		count = bytes - done < sizeof(rows) ? bytes - done : sizeof(rows);
		if (pread(fd, rows, count, (off_t)done) != (ssize_t)count)
			return 0;
		for (size_t row = 0; row < count / sizeof(*rows); row++)
			for (size_t lane = 0; lane < CHECKSUM_LANES; lane++) {
				/* Without this, two changes to a word's top bit could cancel. */
				sums[lane] += rows[row][lane] ^ rows[row][lane] >> 32;
				sums_of_sums[lane] += sums[lane];
			}
	}
	for (size_t lane = 0; lane < CHECKSUM_LANES; lane++)
		whole = (whole * 1000003 + sums[lane]) * 1000003 + sums_of_sums[lane];
	return whole ? whole : 1;
}
