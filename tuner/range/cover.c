/*
 * The variants are a greedy cover of the sites, improved by swaps. The regions are the leaves of a
 * decision tree over the sizes, which is grown in full and then pruned.
 */
#include "tuner/range/cover.h"

#include <math.h>

#define COST_IF_UNSERVED 20
/* What each must save, as a share of the mean time. */
#define PRICE_OF_VARIANT 0.002
#define PRICE_OF_REGION 0.0015
/* Among configs that do about as well, one that is legal everywhere is simpler. */
#define COST_OF_ILLEGAL_SHARE 0.005
#define SWAP_PASSES 3
#define NO_GAIN 1e-9

struct chooser {
	const struct cover_problem *problem;
	struct cover *cover;
	double region_price, fallback_price;
	double floors[MAX_SITES]; /* the least cost of any variant */
};

/* Some of the sites, by their numbers. */
struct sites {
	uint8_t *items;
	size_t count;
};

/* Of all variants but number @skipped. fmin() passes over NaN. */
static void find_floors(struct chooser *c, size_t skipped)
{
	for (size_t site = 0; site < c->problem->site_count; site++) {
		c->floors[site] = COST_IF_UNSERVED;
		for (size_t i = 0; i < c->cover->variant_count; i++)
			if (i != skipped)
				c->floors[site] =
					fmin(c->floors[site],
					     c->problem->costs[site][c->cover->variants[i]]);
	}
}

static double saving_of(const struct chooser *c, size_t contender)
{
	double saving = 0;

	for (size_t site = 0; site < c->problem->site_count; site++)
		saving += c->problem->weights[site] *
			  fmax(c->floors[site] - c->problem->costs[site][contender], 0);
	return saving;
}

/* True if a contender saves more than @least in place of variant number @slot. */
static bool fill_slot(struct chooser *c, size_t slot, double least)
{
	bool found = false;

	for (size_t contender = 0; contender < c->problem->contender_count; contender++) {
		double saving = saving_of(c, contender);

		if (saving > least) {
			least = saving + NO_GAIN;
			c->cover->variants[slot] = (uint8_t)contender;
			found = true;
		}
	}
	return found;
}

static void swap_variants(struct chooser *c)
{
	bool has_changed = true;

	for (int pass = 0; pass < SWAP_PASSES && has_changed; pass++) {
		has_changed = false;
		for (size_t slot = 0; slot < c->cover->variant_count; slot++) {
			find_floors(c, slot);
			has_changed |= fill_slot(c, slot,
						 saving_of(c, c->cover->variants[slot]) + NO_GAIN);
		}
	}
}

/* The first pick is a compromise, which later ones may leave with nothing to save. */
static void drop_idle_variants(struct chooser *c)
{
	struct cover *cover = c->cover;

	for (size_t slot = 0; slot < cover->variant_count && cover->variant_count > 1;) {
		find_floors(c, slot);
		if (saving_of(c, cover->variants[slot]) < PRICE_OF_VARIANT)
			cover->variants[slot] = cover->variants[--cover->variant_count];
		else
			slot++;
	}
}

static void choose_variants(struct chooser *c)
{
	struct cover *cover = c->cover;

	for (cover->variant_count = 0; cover->variant_count < c->problem->variants;) {
		find_floors(c, SIZE_MAX);
		if (!fill_slot(c, cover->variant_count, PRICE_OF_VARIANT))
			break;
		cover->variant_count++;
		swap_variants(c);
	}
	drop_idle_variants(c);
	find_floors(c, SIZE_MAX);
}

/* How far @contender is from the best variant, in the mean over the sites where it is legal. */
static double mean_excess(const struct chooser *c, struct sites sites, size_t contender)
{
	double excess = 0, legal = 0, all = 0;

	for (size_t i = 0; i < sites.count; i++) {
		size_t site = sites.items[i];
		double cost = c->problem->costs[site][contender],
		       weight = c->problem->weights[site];

		all += weight;
		if (isnan(cost))
			continue;
		legal += weight;
		excess += weight * (cost - c->floors[site]);
	}
	return legal > 0 ? excess / legal + COST_OF_ILLEGAL_SHARE * (1 - legal / all) : INFINITY;
}

/* Gives @out the chain for @sites, and returns what it costs beyond their floors. */
static double choose_chain(const struct chooser *c, struct sites sites, struct cover_region *out)
{
	uint8_t unserved[MAX_SITES];
	struct sites left = { memcpy(unserved, sites.items, sites.count), sites.count };
	double cost = 0;

	for (out->length = 0; left.count > 0 && out->length < c->cover->variant_count;) {
		double least = INFINITY;
		size_t kept = 0;

		for (size_t i = 0; i < c->cover->variant_count; i++) {
			double excess = mean_excess(c, left, c->cover->variants[i]);

			if (excess < least) {
				least = excess;
				out->chain[out->length] = c->cover->variants[i];
			}
		}
		if (isinf(least))
			break;
		for (size_t i = 0; i < left.count; i++) {
			size_t site = left.items[i];
			double own = c->problem->costs[site][out->chain[out->length]];

			if (isnan(own))
				left.items[kept++] = (uint8_t)site;
			else
				cost += c->problem->weights[site] * (own - c->floors[site]);
		}
		left.count = kept;
		cost += out->length++ > 0 ? c->fallback_price : 0;
	}
	return cost;
}

static int64_t size_of(const struct chooser *c, struct sites sites, size_t index, size_t axis)
{
	return c->problem->points[sites.items[index]].at[axis];
}

static void sort_along(const struct chooser *c, struct sites sites, size_t axis)
{
	for (size_t i = 1; i < sites.count; i++) {
		for (size_t at = i;
		     at > 0 && size_of(c, sites, at - 1, axis) > size_of(c, sites, at, axis);
		     at--) {
			uint8_t moved = sites.items[at];

			sites.items[at] = sites.items[at - 1];
			sites.items[at - 1] = moved;
		}
	}
}

struct split {
	size_t axis;
	size_t count; /* of the sites below it */
};

static struct sites below(struct sites sites, size_t count)
{
	return (struct sites){ sites.items, count };
}

static struct sites above(struct sites sites, size_t count)
{
	return (struct sites){ sites.items + count, sites.count - count };
}

/* Leaves the sites sorted along its axis. If no split gains at once, it is the most even one. */
static struct split find_split(const struct chooser *c, struct sites sites)
{
	struct split best = { 0 };
	struct cover_region scratch;
	double least = INFINITY;

	for (size_t axis = 0; axis < c->problem->range->axis_count; axis++) {
		sort_along(c, sites, axis);
		for (size_t count = 1; count < sites.count; count++) {
			double cost;

			if (size_of(c, sites, count - 1, axis) == size_of(c, sites, count, axis))
				continue;
			cost = choose_chain(c, below(sites, count), &scratch) +
			       choose_chain(c, above(sites, count), &scratch) +
			       NO_GAIN * fabs(2 * (double)count - (double)sites.count);
			if (cost < least) {
				least = cost;
				best = (struct split){ axis, count };
			}
		}
	}
	sort_along(c, sites, best.axis);
	return best;
}

/* Adds the regions of @box, and returns their cost. */
static double divide(struct chooser *c, struct sites sites, struct range_box box)
{
	struct cover_region whole = { .box = box };
	double cost = choose_chain(c, sites, &whole);
	size_t first = c->cover->region_count;

	if (cost > c->region_price && sites.count > 1) {
		const struct split split = find_split(c, sites);
		const struct range_axis *axis = &c->problem->range->axes[split.axis];
		int64_t last = size_of(c, sites, split.count - 1, split.axis);
		int64_t next = size_of(c, sites, split.count, split.axis);
		int64_t border = MIN((int64_t)sqrt((double)last * (double)next), next - 1);
		struct range_box low = box, high = box;
		double divided;

		low.to.at[split.axis] = axis_floor(axis, MAX(border, last));
		high.from.at[split.axis] = axis_ceil(axis, MAX(border, last) + 1);
		divided = c->region_price + divide(c, below(sites, split.count), low);
		divided += divide(c, above(sites, split.count), high);
		if (divided < cost)
			return divided;
	}
	c->cover->regions[first] = whole;
	c->cover->region_count = first + 1;
	return cost;
}

static bool join_two(const struct range *range, struct cover *cover)
{
	struct cover_region *end = cover->regions + cover->region_count;

	for (struct cover_region *low = cover->regions; low < end; low++) {
		for (struct cover_region *high = cover->regions; high < end; high++) {
			if (low->length != high->length ||
			    memcmp(low->chain, high->chain, low->length) != 0 ||
			    !boxes_adjoin(range, &low->box, &high->box))
				continue;
			low->box.to = high->box.to;
			*high = cover->regions[--cover->region_count];
			return true;
		}
	}
	return false;
}

void cover_choose(const struct cover_problem *problem, struct cover *out)
{
	struct chooser c = { .problem = problem, .cover = out, .region_price = PRICE_OF_REGION };
	uint8_t all[MAX_SITES];

	choose_variants(&c);
	for (size_t i = 0; i < problem->site_count; i++)
		all[i] = (uint8_t)i;
	do {
		c.fallback_price = problem->is_patchy ? 0 : 1.1 * c.region_price;
		out->region_count = 0;
		divide(&c, (struct sites){ all, problem->site_count },
		       range_bounds(problem->range));
		while (join_two(problem->range, out))
			continue;
		c.region_price *= 2;
	} while (out->region_count > problem->max_regions);
}

const struct cover_region *cover_find(const struct cover *cover, struct range_point point)
{
	const struct cover_region *region = cover->regions;

	while (!box_holds(&region->box, point))
		region++;
	return region;
}
