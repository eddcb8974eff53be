#include "store/records/ranking.h"

#include "store/records/survey_entry.h"

/* Between configs that have not met. Their scores are chained, and each link has its error. */
#define CLEAR_LEAD 1.1

struct merging {
	struct txn *txn;
	const struct series *series;
	const struct placing *placing;
	struct traits winner;
	struct ranking before;
};

void ranking_free(struct ranking *standings)
{
	arena_free(&standings->arena);
	free(standings->items);
}

static int insert(struct ranking *list, size_t at, const struct standing *item, struct error *err)
{
	if (!array_reserve(&list->items, &list->capacity, list->count, sizeof(*item)))
		return fail_memory(err);
	memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(*item));
	list->items[at] = *item;
	return 0;
}

/* No filter admits a config whose traits cannot be worked out. */
static int find_traits(const struct merging *m, const struct config *config, struct traits *out)
{
	struct error ignored;
	int varies;

	if (traits_of(m->series->workload, config, out, &ignored) < 0)
		*out = (struct traits){ .workspace_bytes = INT64_MAX };
	varies = out->reproducible ? series_config_varies(m->txn, m->series, config) : 0;
	if (varies > 0)
		out->reproducible = false;
	return MIN(varies, 0);
}

/* The winner also takes the place of what it could have met, and can stand in for everywhere. */
static const struct trial *place_of(const struct merging *m, const struct standing *item)
{
	const struct placing *placing = m->placing;
	struct error ignored;

	for (size_t i = 0; i < placing->count; i++)
		if (config_equal(&placing->places[i].config, &item->config))
			return &placing->places[i];
	if (traits_cover(m->winner, item->traits) &&
	    filter_check_traits(&placing->filter, item->traits, &ignored) == 0)
		return &placing->places[0];
	return NULL;
}

/* Where a single trial belongs in @list, or -1 if it would answer under no filter there. */
static ssize_t position_of_trial(const struct ranking *list, const struct standing *trial)
{
	size_t at = 0;

	for (size_t i = 0; i < list->count; i++)
		if (config_equal(&list->items[i].config, &trial->config))
			return -1;
	for (; at < list->count; at++) {
		if (!trial->place && CLEAR_LEAD * trial->rank.score < list->items[at].rank.score)
			break;
		if (traits_cover(list->items[at].traits, trial->traits))
			return -1;
	}
	return (ssize_t)at;
}

static int read_rank(struct merging *m, const struct scan *entry)
{
	struct standing item = { 0 };
	ssize_t at;
	int status = rank_decode(entry, &item.rank);

	if (status == 0)
		status = rank_read_config(m->txn, &item.rank, m->series->workload, &item.config);
	if (status == 0)
		status = find_traits(m, &item.config, &item.traits);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	item.place = place_of(m, &item);
	at = item.rank.tier == TIER_PLAYOFF ? (ssize_t)m->before.count
					    : position_of_trial(&m->before, &item);
	return at < 0 ? 0 : insert(&m->before, (size_t)at, &item, m->txn->err);
}

static int read_ranks(struct merging *m, const struct digest *series)
{
	struct key prefix = key_of(series, sizeof(*series));
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, m->txn, TABLE_RANKS, &prefix) < 0)
		return failure(m->txn->err);
	while ((more = scan_next(&scan)) > 0)
		if (read_rank(m, &scan) < 0)
			return failure(m->txn->err);
	return more;
}

/* How many places go no later than @item did: those that beat it, in the race or clearly. */
static size_t places_up_to(const struct merging *m, const struct standing *item)
{
	const struct placing *placing = m->placing;
	size_t count = 0;

	if (item->place) {
		count = (size_t)(item->place - placing->places) + 1;
		return traits_cover(m->winner, item->traits) ? MIN(count, placing->served) : count;
	}
	while (count < placing->served &&
	       CLEAR_LEAD * placing->places[count].score < item->rank.score)
		count++;
	return count;
}

static int add_places(const struct merging *m, size_t *added, size_t count, struct ranking *out)
{
	for (; *added < count; ++*added)
		if (insert(out, out->count,
			   &(struct standing){ .place = &m->placing->places[*added] },
			   m->txn->err) < 0)
			return failure(m->txn->err);
	return 0;
}

/* Its strings lie in the store, which is about to change. */
static int add_absent(struct standing item, struct ranking *out, struct error *err)
{
	const char **strings[] = { &item.rank.config, &item.rank.timing, &item.rank.traits };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		if (*strings[i] && !(*strings[i] = arena_strdup(&out->arena, *strings[i])))
			return fail_memory(err);
	return insert(out, out->count, &item, err);
}

static int merge(const struct merging *m, struct ranking *out)
{
	size_t added = 0;

	for (size_t i = 0; i < m->before.count; i++) {
		const struct standing *item = &m->before.items[i];

		if (add_places(m, &added, places_up_to(m, item), out) < 0 ||
		    (!item->place && add_absent(*item, out, m->txn->err) < 0))
			return failure(m->txn->err);
	}
	if (add_places(m, &added, m->placing->served, out) < 0)
		return failure(m->txn->err);
	/* Single trials that come last do so by their own ranks. */
	while (out->count > 0 && !out->items[out->count - 1].place &&
	       out->items[out->count - 1].rank.tier == TIER_TRIAL)
		out->count--;
	return 0;
}

int ranking_after(struct txn *txn, const struct series *series, const struct placing *placing,
		  struct ranking *out)
{
	struct merging m = { .txn = txn, .series = series, .placing = placing };
	int status = find_traits(&m, &placing->places[0].config, &m.winner);

	if (status == 0)
		status = read_ranks(&m, &series->id);
	if (status == 0)
		status = merge(&m, out);
	ranking_free(&m.before);
	return status;
}

struct key ranking_prefix(const struct digest *series)
{
	struct key prefix = rank_key(series, TIER_PLAYOFF, 0, 0);

	prefix.length = sizeof(*series) + 1;
	return prefix;
}

int ranking_list(struct txn *txn, const struct digest *series, json_t *list)
{
	struct key prefix = ranking_prefix(series);
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_RANKS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		json_t *place = NULL;

		if (survey_rank_entry(&scan, TIER_PLAYOFF, &place) < 0 ||
		    json_push(list, place, txn->err) < 0)
			return failure(txn->err);
		json_object_del(place, "status");
		json_object_del(place, "number");
	}
	return more;
}

static int rank_standing(struct txn *txn, const struct digest *series, json_t *standing,
			 size_t place)
{
	struct rank rank = { .tier = TIER_PLAYOFF,
			     .score = json_get_number(standing, "score"),
			     .number = place };
	autotext config = { 0 };
	autotext timing = { 0 };

	text_add_json(&config, json_object_get(standing, "config"), JSON_COMPACT);
	text_add_timing(&timing,
			&(struct timing){ json_get_number(standing, "seconds"),
					  json_get_number(standing, "speedup"),
					  json_get_bool(standing, "reported"),
					  json_is_number(json_object_get(standing, "figure")),
					  json_get_number(standing, "figure") });
	if (config.failed || timing.failed)
		return fail_memory(txn->err);
	rank.config = config.data;
	rank.timing = timing.data;
	return rank_put(txn, series, &rank);
}

static int clear_standings(struct txn *txn, const struct digest *series)
{
	struct key prefix = ranking_prefix(series);

	return table_delete_all(txn, TABLE_RANKS, &prefix);
}

int ranking_settle(struct txn *txn, const struct digest *series)
{
	autojson *playoff = NULL;
	json_t *standings, *standing;
	size_t i;

	if (playoff_get_latest(txn, series, &playoff) < 0)
		return failure(txn->err);
	standings = json_object_get(playoff, "standings");
	if (standings && clear_standings(txn, series) < 0)
		return failure(txn->err);
	json_array_foreach(standings, i, standing) {
		int has_failed =
			config_has_failed(txn, series, json_object_get(standing, "config"));

		if (has_failed < 0 || (!has_failed && rank_standing(txn, series, standing, i) < 0))
			return failure(txn->err);
	}
	return 0;
}
