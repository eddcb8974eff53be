#include "store/lookup/consensus.h"

#include <math.h>

#include "base/hash_table.h"
#include "store/lookup/trace.h"
#include "store/lookup/usable.h"

/* With MAX_DONORS, these bound the work, whatever the store holds. */
#define RANKS_PER_DONOR 2048
#define MAX_FINALISTS 256

/* What a config is taken to keep of its share, on a donor where that is not known. */
#define KEPT_ELSEWHERE 0.7

enum standing {
	UNCHECKED,
	USABLE,
	DROPPED,
};

/* A config that a donor proposes. A share is a fraction of one donor's best speed. */
struct proposal {
	uint64_t id;
	size_t number; /* in the order of proposing, which breaks ties */
	size_t origin; /* the donor that did */
	struct rank rank;
	float shares[MAX_DONORS];
	unsigned measured;  /* a bit for each share that is no estimate */
	double score;	    /* the weighted sum of the shares */
	double level_score; /* without the donors from outside the level */
	enum standing standing;
	bool varies;
};

struct consensus {
	struct lookup *lookup;
	const struct donors *donors;
	float ceilings[MAX_DONORS]; /* of the shares of the configs that were not read */
	struct hash_table proposals;
	struct proposal *finalists; /* those, once they are sorted */
	size_t finalist_count;
};

static void consensus_free(struct consensus *consensus)
{
	hash_table_free(&consensus->proposals);
}

/* Files list the parameters in any order. config_id() would take ten times as long. */
static uint64_t quick_config_id(const char *config)
{
	uint64_t id = 0;

	while (*config) {
		size_t length = strcspn(++config, ",}");
		uint64_t hash = quick_hash(QUICK_HASH_START, config, length);

		id += (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
		config += length;
	}
	return id;
}

static void take_rank(struct consensus *c, size_t donor, const struct rank *rank, float share)
{
	const uint64_t id = quick_config_id(rank->config);
	struct proposal *proposal = c->donors->items[donor].proposes
					    ? hash_table_add(&c->proposals, &id)
					    : hash_table_find(&c->proposals, &id);

	/* A config may have two ranks, and the play-off's comes first. */
	if (!proposal || proposal->measured & 1U << donor)
		return;
	if (!proposal->measured) {
		proposal->number = c->proposals.count;
		proposal->origin = donor;
		proposal->rank = *rank;
	}
	proposal->shares[donor] = share;
	proposal->measured |= 1U << donor;
}

static int read_donor(struct consensus *c, size_t donor)
{
	struct key prefix = key_of_digest(&c->donors->items[donor].candidate.header.series);
	autoscan scan = scan_of(c->lookup->txn, TABLE_RANKS, &prefix);
	double best = 0, share = 1;
	struct rank rank;
	int more = 0;

	for (size_t i = 0; i < RANKS_PER_DONOR && (more = rank_next(&scan, &rank)) > 0; i++) {
		best = i == 0 ? rank.score : best;
		/* One lucky trial must not outdo what a play-off put before it. */
		share = fmin(share, best / rank.score);
		take_rank(c, donor, &rank, (float)share);
	}
	c->ceilings[donor] = more > 0 ? (float)share : 1;
	return MIN(more, 0);
}

static int read_donors(struct consensus *c, bool proposers)
{
	for (size_t i = 0; i < c->donors->count; i++)
		if (c->donors->items[i].proposes == proposers && read_donor(c, i) < 0)
			return failure(c->lookup->txn->err);
	return 0;
}

static void rate(const struct consensus *c, struct proposal *proposal)
{
	const struct donor *donors = c->donors->items;
	double sum = 0, weight = 0;

	for (size_t i = 0; i < c->donors->count; i++) {
		if (proposal->measured & 1U << i) {
			sum += donors[i].weight * proposal->shares[i];
			weight += donors[i].weight;
		}
	}
	proposal->score = proposal->level_score = 0;
	for (size_t i = 0; i < c->donors->count; i++) {
		if (!(proposal->measured & 1U << i))
			proposal->shares[i] =
				fminf((float)(KEPT_ELSEWHERE * sum / weight), c->ceilings[i]);
		proposal->score += donors[i].weight * proposal->shares[i];
		if (i < c->donors->level_count)
			proposal->level_score = proposal->score;
	}
}

static int by_level_score(const void *first, const void *second)
{
	const struct proposal *a = first, *b = second;

	if (a->level_score != b->level_score)
		return a->level_score > b->level_score ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

/* The table is of no more use as one. */
static void pick_finalists(struct consensus *c)
{
	c->finalists = c->proposals.items;
	c->finalist_count = MIN(c->proposals.count, MAX_FINALISTS);
	for (size_t i = 0; i < c->proposals.count; i++)
		rate(c, &c->finalists[i]);
	if (c->proposals.count > 1)
		qsort(c->finalists, c->proposals.count, sizeof(*c->finalists), by_level_score);
}

/* Failures have no rank, so they are sought only for a config that is about to win. */
static int count_failures(const struct consensus *c, struct proposal *proposal)
{
	struct txn *txn = c->lookup->txn;
	autojson *config = NULL;

	if (record_parse_json(txn, proposal->rank.config, strlen(proposal->rank.config), &config) <
	    0)
		return failure(txn->err);
	for (size_t i = 0; i < c->donors->count; i++) {
		const struct digest *series = &c->donors->items[i].candidate.header.series;
		int failed =
			proposal->measured & 1U << i ? 0 : config_has_failed(txn, series, config);

		if (failed < 0)
			return failed;
		if (failed) {
			proposal->shares[i] = 0;
			proposal->measured |= 1U << i;
		}
	}
	rate(c, proposal);
	return 0;
}

static int check_proposal(const struct consensus *c, struct proposal *proposal)
{
	struct candidate origin = c->donors->items[proposal->origin].candidate;
	int status = candidate_check_rank(c->lookup, &origin, &proposal->rank);

	proposal->standing = status == 0 ? USABLE : DROPPED;
	proposal->varies = origin.varies;
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	return count_failures(c, proposal);
}

static bool is_faster_throughout_level(const struct consensus *c, const struct proposal *a,
				       const struct proposal *b)
{
	for (size_t i = 0; i < c->donors->level_count; i++)
		if (a->shares[i] <= b->shares[i])
			return false;
	return true;
}

/* The donors from outside only settle what those at the level disagree on. */
static struct proposal *find_superior(const struct consensus *c, const struct proposal *proposal)
{
	for (size_t i = 0; i < c->finalist_count; i++)
		if (c->finalists[i].standing != DROPPED &&
		    is_faster_throughout_level(c, &c->finalists[i], proposal))
			return &c->finalists[i];
	return NULL;
}

static struct proposal *find_leader(const struct consensus *c)
{
	struct proposal *leader = NULL;

	for (struct proposal *at = c->finalists; at < c->finalists + c->finalist_count; at++)
		if (at->standing != DROPPED && (!leader || at->score > leader->score))
			leader = at;
	return leader;
}

/* Each round checks a finalist or drops one. Leaves *@out NULL if none is usable. */
static int find_best(const struct consensus *c, struct proposal **out)
{
	while ((*out = find_leader(c))) {
		struct proposal *next =
			(*out)->standing == UNCHECKED ? *out : find_superior(c, *out);

		if (!next)
			break;
		if (next->standing == USABLE)
			(*out)->standing = DROPPED;
		else if (check_proposal(c, next) < 0)
			return failure(c->lookup->txn->err);
	}
	return 0;
}

int consensus_choose(struct lookup *lookup, const struct donors *donors,
		     const struct candidate **winner)
{
	CLEANUP(consensus_free)
	struct consensus c = { lookup, donors, .proposals = HASH_TABLE(uint64_t, struct proposal) };
	struct candidate *origin;
	struct proposal *best;

	if (read_donors(&c, true) < 0 || read_donors(&c, false) < 0)
		return failure(lookup->txn->err);
	pick_finalists(&c);
	if (find_best(&c, &best) < 0)
		return failure(lookup->txn->err);
	if (!best)
		return 0;
	for (size_t i = 0; i < donors->count; i++)
		note_donor(lookup, &donors->items[i].candidate, donors->items[i].weight,
			   best->shares[i], !(best->measured & 1U << i));
	origin = donors->items[best->origin].listed;
	origin->rank = best->rank;
	origin->varies = best->varies;
	*winner = origin;
	return 0;
}
