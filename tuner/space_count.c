#include "tuner/space_count.h"

#include <math.h>

#define SAMPLES 200000

static int estimate(struct space *space, double *out)
{
	struct random random = { 0 };
	struct config config;
	size_t legal = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		int found = space_draw(space, &random, 1, &config);

		if (found < 0)
			return found;
		legal += (size_t)found;
	}
	*out = round(space_combinations(space) * (double)legal / SAMPLES);
	return 0;
}

int space_count(struct space *space, double most, double *out)
{
	struct config config = { 0 };
	size_t count = 0;
	int found = estimate(space, out);

	if (found < 0 || *out > most)
		return found;
	found = space_seek(space, &config);
	while (found > 0)
		found = ++count % 4096 == 0 && cancel_check(space->cancel, space->err) < 0
				? ERR_STOPPED
				: space_advance(space, &config);
	if (found < 0 && found != ERR_STOPPED)
		return found;
	*out = found == 0 ? (double)count : fmax(*out, (double)count);
	return found == 0;
}
