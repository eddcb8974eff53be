#include "tuner/confirmation.h"

#include <math.h>

#include "base/statistics.h"

#define SAMPLE_SECONDS 0.02
#define WANTED_SECONDS 0.5 /* even when the verdict is clear, so that the interval is narrow */
/* Slow configs that are hard to tell apart stop when they have had both. */
#define LONG_SECONDS 60
#define MANY_SAMPLES 24

/* These are logarithms of ratios, and so nearly fractions. */
#define UNSEEN_BIAS 0.005 /* that all samples may share */
#define NARROW_MARGIN 0.0125
#define WIDEST_MARGIN 10
/* A gain that is not worth more samples. It rises as they go by. */
#define SMALL_GAIN 0.03
#define SMALL_GAIN_PER_SAMPLE 0.0002

/*
 * The margin is one of 99%, for an interval that promises 95%: looking after every sample, and
 * stopping on what is seen, uses up the difference.
 */
static struct mean_estimate estimate(const struct confirmation *c)
{
	double samples[MOST_SAMPLES];
	struct mean_estimate mean;

	if (c->is_exact)
		return (struct mean_estimate){ c->log_speedups[c->count - 1], 0 };
	memcpy(samples, c->log_speedups, c->count * sizeof(*samples));
	mean = trimmed_mean(samples, c->count);
	mean.margin = fmin(mean.margin + UNSEEN_BIAS, WIDEST_MARGIN);
	return mean;
}

static bool is_promising(struct mean_estimate gain)
{
	return gain.centre > SMALL_GAIN && gain.centre <= gain.margin;
}

/* Stopping as soon as a gain is barely shown would overstate it. */
static bool is_decided(struct mean_estimate gain, size_t count)
{
	if (gain.centre > gain.margin)
		return gain.centre >= (2 - (double)count / MOST_SAMPLES) * gain.margin;
	return gain.centre + gain.margin < SMALL_GAIN + SMALL_GAIN_PER_SAMPLE * (double)count;
}

static bool has_enough(const struct confirmation *c)
{
	struct mean_estimate gain;

	if (c->is_exact || c->count == MOST_SAMPLES ||
	    (c->count >= MANY_SAMPLES && c->seconds >= LONG_SECONDS))
		return true;
	if (c->count < FEWEST_SAMPLES)
		return false;
	gain = estimate(c);
	if ((clock_now() >= c->enough_at && !is_promising(gain)) ||
	    (c->count > FEWEST_SAMPLES && gain.margin <= NARROW_MARGIN))
		return true;
	return c->seconds >= WANTED_SECONDS && is_decided(gain, c->count);
}

/* They take turns to go first, so that neither gains from its position. */
static int take_sample(struct confirmation *c, struct measurer *measurer,
		       const struct cancel_token *cancel, struct error *err)
{
	struct race race = { .kind = RACE_SAMPLE, .count = 2, .wanted_seconds = SAMPLE_SECONDS };
	size_t base = c->count % 2;
	struct race_result result;
	const struct outcome *outcomes = result.outcomes;

	race.configs[base] = *c->base;
	race.configs[1 - base] = *c->config;
	if (cancel_check(cancel, err) < 0 ||
	    measurer->race(measurer, &race, cancel, &result, err) < 0)
		return failure(err);
	if (result.failed >= 0) {
		c->failed = (size_t)result.failed == base ? c->base : c->config;
		c->failure = outcomes[result.failed];
		return 0;
	}
	c->log_speedups[c->count++] = (base == 0 ? -1 : 1) * log(outcomes[1].ratio);
	c->seconds += fmax(SAMPLE_SECONDS, outcomes[0].seconds + outcomes[1].seconds);
	c->is_exact = outcomes[0].is_exact && outcomes[1].is_exact;
	return 0;
}

int confirmation_run(struct confirmation *c, struct measurer *measurer,
		     const struct cancel_token *cancel, struct error *err)
{
	while (!c->failed && !has_enough(c))
		if (take_sample(c, measurer, cancel, err) < 0)
			return failure(err);
	return 0;
}

bool confirmation_gain(const struct confirmation *c, struct gain *out)
{
	struct mean_estimate gain;

	if (c->count < 2 && !c->is_exact)
		return false;
	gain = estimate(c);
	*out = (struct gain){ exp(gain.centre),
			      { exp(gain.centre - gain.margin), exp(gain.centre + gain.margin) } };
	return true;
}
