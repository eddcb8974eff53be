#include "store/records/series.h"

#include <math.h>
#include <time.h>

#include "store/records/index.h"
#include "store/records/ranking.h"
#include "store/records/setups.h"
#include "store/records/verdicts.h"
#include "store/replication/journal.h"
#include "store/replication/outbound_jobs.h"
#include "store/replication/sharing.h"

/* What a time may lose, relatively, on its way through a file in another unit. */
#define ROUNDING 1e-9

static int name_series(const struct shape *shape, const struct digest *setup, struct digest *out,
		       struct error *err)
{
	const struct task *task = shape->task;
	autotext text = { 0 };

	text_add_bytes(&text, &task->identity, sizeof(task->identity));
	text_add_bytes(&text, setup, sizeof(*setup));
	for (size_t i = 0; i < task->dim_count; i++) {
		record_add_string(&text, task->dims[task->dims_by_name[i]].name);
		text_add_value(&text, shape->values[task->dims_by_name[i]]);
		record_add_string(&text, "");
	}
	return digest_of_text(&text, out, err);
}

int series_open(struct txn *txn, const struct workload *workload, const struct setup *setup,
		struct series *out)
{
	struct series_info info = { .task = workload->task->name,
				    .backend = workload->task->backend };
	autojson *shape = shape_to_json(&workload->shape);
	int is_shared = sharing_is_on(txn);
	autotext text = { 0 };
	struct key key;
	uint64_t stamp;

	text_add_json(&text, shape, JSON_COMPACT);
	info.shape = text.data;
	if (is_shared < 0 || text_check(&text, txn->err) < 0 ||
	    setup_put(txn, setup, &info.setup) < 0 ||
	    place_of_shape(&workload->shape, &info.place, txn->err) < 0 ||
	    name_series(&workload->shape, &info.setup, &info.id, txn->err) < 0)
		return failure(txn->err);
	*out = (struct series){ .workload = workload, .id = info.id, .is_shared = is_shared };
	if (!is_shared)
		return series_register(txn, &info, workload->target);
	key = key_of(&info.id, sizeof(info.id));
	return journal_add(txn, ENTRY_OPENING, &key, &stamp) < 0
		       ? failure(txn->err)
		       : series_register_at(txn, &info, workload->target, stamp);
}

static int rank_trial(struct txn *txn, const struct series *series, const struct trial *trial,
		      struct rank rank)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *json = config_to_json(series->workload, &trial->config);
	autotext config = { 0 };
	autotext timing = { 0 };
	autotext traits = { 0 };

	text_add_json(&config, json, JSON_COMPACT);
	text_add_timing(&timing,
			&(struct timing){ outcome->seconds, trial->speedup, outcome->reported,
					  outcome->has_figure, outcome->figure });
	text_add_traits(&traits, series->workload, &trial->config);
	if (config.failed || timing.failed || traits.failed)
		return fail_memory(txn->err);
	rank.definition = series->workload->task->definition;
	rank.config = config.data;
	rank.timing = timing.data;
	rank.traits = text_string(&traits);
	return rank_put(txn, &series->id, &rank);
}

/* Returns 1 if a pruned trial of the config had left its rank. */
static int unrank_pruned_trial(struct txn *txn, const struct key *config)
{
	MDB_val value;
	struct key rank;
	int found = table_get(txn, TABLE_PRUNED, config, &value);

	if (found <= 0)
		return found;
	rank = key_of(value.mv_data, MIN(value.mv_size, RANK_KEY_BYTES));
	if (table_delete(txn, TABLE_RANKS, &rank) < 0 ||
	    table_delete(txn, TABLE_PRUNED, config) < 0)
		return failure(txn->err);
	return 1;
}

int config_unrank(struct txn *txn, const struct digest *series, const struct key *config)
{
	autoscan scan = { 0 };
	int more, found = unrank_pruned_trial(txn, config);

	if (found < 0 || scan_start(&scan, txn, TABLE_TRIALS, config) < 0)
		return failure(txn->err);
	for (; (more = scan_next(&scan)) > 0; found = 1) {
		autojson *earlier = NULL;
		struct key key;

		if (record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &earlier) < 0)
			return failure(txn->err);
		key = rank_key(series, TIER_TRIAL, json_get_number(earlier, "score"),
			       key_number_at(&scan.key, TRIAL_NUMBER_OFFSET));
		if (table_delete(txn, TABLE_RANKS, &key) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : found;
}

/*
 * Removes @only from the standing play-off, or with NULL, every config that the workload allows.
 * The others could not take part this time, and keep their place for tasks that allow them.
 */
static int unrank_playoff(struct txn *txn, const struct series *series, const struct config *only)
{
	struct key prefix = ranking_prefix(&series->id);
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_RANKS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		struct config config;
		struct rank rank;
		int status = rank_decode(&scan, &rank);

		if (status == 0)
			status = rank_read_config(txn, &rank, series->workload, &config);
		if (status == 0 && (!only || config_equal(&config, only)))
			status = txn_check(txn, mdb_cursor_del(scan.cursor, 0));
		if (status < 0 && status != ERR_NO_ANSWER)
			return status;
	}
	return more;
}

static int stamp(json_t *record, uint64_t job, struct error *err)
{
	if (json_put(record, "job", json_integer((json_int_t)job), err) < 0)
		return failure(err);
	return json_put(record, "time", json_integer(time(NULL)), err);
}

int config_key(const struct digest *series, const json_t *config, struct key *out,
	       struct error *err)
{
	autotext text = { 0 };
	struct digest digest;

	text_add_json(&text, config, JSON_COMPACT | JSON_SORT_KEYS);
	if (digest_of_text(&text, &digest, err) < 0)
		return failure(err);
	*out = key_of(series, sizeof(*series));
	key_add(out, &digest, sizeof(digest));
	return 0;
}

int trial_is_last_word(struct txn *txn, const struct key *trial)
{
	struct key config = key_of(trial->bytes, TRIAL_NUMBER_OFFSET), after = *trial;
	autoscan scan = { 0 };
	int more;

	key_add(&after, "", 1);
	if (scan_start(&scan, txn, TABLE_TRIALS, &config) < 0)
		return failure(txn->err);
	for (more = scan_seek(&scan, &after); more > 0; more = scan_next(&scan)) {
		autojson *later = NULL;

		if (record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &later) < 0)
			return failure(txn->err);
		if (!streq(json_get_string(later, "status"), trial_status_name(TRIAL_TIMEOUT)))
			return 0;
	}
	return more < 0 ? more : 1;
}

static int take_number(struct txn *txn, const struct series *series, enum entry_kind kind,
		       const struct key *key, uint64_t *out)
{
	return series->is_shared ? journal_add(txn, kind, key, out)
				 : counter_next(txn, entry_kind_names[kind], out);
}

/* What other members need to rank a trial, and to count it for its errand. */
static int add_shared_fields(json_t *record, const struct series *series, double speedup,
			     bool is_budgeted, struct error *err)
{
	json_t *fields = json_pack(
		"{s:o*, s:s*, s:o*}", "speedup", speedup > 0 ? json_real(speedup) : NULL, "errand",
		series->errand, "budgeted", series->errand ? json_boolean(is_budgeted) : NULL);

	return json_object_update_new(record, fields) < 0 ? fail_memory(err) : 0;
}

/* A default that hangs is not served, so pruning must tell its timeouts from the others. */
static int mark_default(json_t *record, const struct series *series, const struct trial *trial,
			struct error *err)
{
	struct config preset;
	struct error ignored;

	if (trial->outcome.status != TRIAL_TIMEOUT ||
	    workload_default(series->workload, &preset, &ignored) < 0 ||
	    !config_equal(&preset, &trial->config))
		return 0;
	return json_put(record, "default", json_true(), err);
}

int series_add_trial(struct txn *txn, const struct series *series, const struct trial *trial,
		     uint64_t job, uint64_t position)
{
	autojson *record = trial_to_json(series->workload, trial);
	struct key key, other;
	uint64_t number;
	int repeated = 0;

	if (stamp(record, job, txn->err) < 0 || mark_default(record, series, trial, txn->err) < 0 ||
	    (series->is_shared && add_shared_fields(record, series, trial->speedup,
						    position != NOT_LISTED, txn->err) < 0) ||
	    config_key(&series->id, json_object_get(record, "config"), &key, txn->err) < 0 ||
	    take_number(txn, series, ENTRY_TRIAL, &key, &number) < 0 ||
	    (trial->outcome.status != TRIAL_TIMEOUT &&
	     (repeated = config_unrank(txn, &series->id, &key)) < 0))
		return failure(txn->err);
	key_add_number(&key, number);
	if (table_put_json(txn, TABLE_TRIALS, &key, record) < 0 ||
	    verdict_draw(txn, &series->id, record, true) < 0)
		return failure(txn->err);

	other = key_of_number(job);
	key_add_number(&other, position);
	if (position != NOT_LISTED &&
	    table_put(txn, TABLE_JOB_TRIALS, &other, key.bytes, key.length) < 0)
		return failure(txn->err);
	/* At once, since without the broker its sender may be this host, and take the job back. */
	if (series->errand && position != NOT_LISTED &&
	    errand_count_trial(txn, series->errand, &key, trial->outcome.status != TRIAL_OK) < 0)
		return failure(txn->err);

	if (series->is_shared && (repeated || trial->outcome.status != TRIAL_OK) &&
	    ranking_settle(txn, &series->id) < 0)
		return failure(txn->err);
	if (trial->outcome.status != TRIAL_OK)
		return repeated ? unrank_playoff(txn, series, &trial->config) : 0;
	return rank_trial(
		txn, series, trial,
		(struct rank){ .tier = TIER_TRIAL, .score = trial->score, .number = number });
}

/* The winner of a tie may have the slightly worse score, and must still sort first. */
static double score_of_place(const struct placing *placing, const struct trial *place)
{
	double score = place->score;

	for (size_t i = 0; place == placing->places && i < placing->count; i++)
		score = fmin(score, placing->places[i].score);
	return score;
}

static int rank_playoff(struct txn *txn, const struct series *series, const struct placing *placing,
			uint64_t number)
{
	CLEANUP(ranking_free) struct ranking standings = { 0 };
	double score = 0;

	if (ranking_after(txn, series, placing, &standings) < 0 ||
	    unrank_playoff(txn, series, NULL) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < standings.count; i++) {
		const struct trial *place = standings.items[i].place;
		struct rank rank = standings.items[i].rank;

		score = fmax(score, place ? score_of_place(placing, place) : rank.score);
		rank.tier = TIER_PLAYOFF;
		rank.score = score;
		rank.number = ((number << 16) & INT64_MAX) + i;
		if ((place ? rank_trial(txn, series, place, rank)
			   : rank_put(txn, &series->id, &rank)) < 0)
			return failure(txn->err);
	}
	return 0;
}

/* Another member may have seen one of them fail meanwhile. */
static int keep_shared_playoff(struct txn *txn, const struct series *series, const struct key *key,
			       json_t *record)
{
	json_t *standings = json_array(), *standing;
	int has_failed = 0;
	size_t i;

	if (json_put(record, "standings", standings, txn->err) < 0 ||
	    ranking_list(txn, &series->id, standings) < 0 ||
	    table_put_json(txn, TABLE_PLAYOFFS, key, record) < 0)
		return failure(txn->err);
	json_array_foreach(standings, i, standing)
		if ((has_failed = config_has_failed(txn, &series->id,
						    json_object_get(standing, "config"))) != 0)
			break;
	return has_failed > 0 ? ranking_settle(txn, &series->id) : has_failed;
}

int series_add_playoff(struct txn *txn, const struct series *series, const struct placing *placing,
		       uint64_t job)
{
	autojson *record = json_pack("{s:[]}", "places");
	struct key key = key_of(&series->id, sizeof(series->id));
	uint64_t number;

	for (size_t i = 0; i < placing->count; i++) {
		json_t *place = trial_to_json(series->workload, &placing->places[i]);

		if (json_push(json_object_get(record, "places"), place, txn->err) < 0 ||
		    verdict_draw(txn, &series->id, place, true) < 0)
			return failure(txn->err);
	}
	if (stamp(record, job, txn->err) < 0 ||
	    take_number(txn, series, ENTRY_PLAYOFF, &key, &number) < 0 ||
	    rank_playoff(txn, series, placing, number) < 0)
		return failure(txn->err);
	key_add_number(&key, number);
	return series->is_shared ? keep_shared_playoff(txn, series, &key, record)
				 : table_put_json(txn, TABLE_PLAYOFFS, &key, record);
}

int playoff_get_latest(struct txn *txn, const struct digest *series, json_t **out)
{
	struct key prefix = key_of(series, sizeof(*series)), end = prefix;
	autoscan scan = { 0 };
	int found;

	key_add_number(&end, UINT64_MAX);
	if (scan_start(&scan, txn, TABLE_PLAYOFFS, &prefix) < 0 ||
	    (found = scan_seek_before(&scan, &end)) < 0)
		return failure(txn->err);
	return found ? record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, out) : 0;
}

int config_get_failure(struct txn *txn, const struct digest *series, const json_t *config,
		       enum trial_status *out)
{
	autoscan scan = { 0 };
	struct key prefix;
	int more, is_known;

	if (config_key(series, config, &prefix, txn->err) < 0 ||
	    (is_known = table_has(txn, TABLE_PRUNED, &prefix)) < 0 ||
	    scan_start(&scan, txn, TABLE_TRIALS, &prefix) < 0)
		return failure(txn->err);
	for (*out = TRIAL_OK; (more = scan_next(&scan)) > 0; is_known = true) {
		autojson *trial = NULL;
		enum trial_status status;

		if (record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &trial) < 0 ||
		    trial_status_parse(json_get_string(trial, "status"), &status, txn->err) < 0)
			return fail_damaged(txn, "a trial");
		if (status != TRIAL_TIMEOUT || !is_known)
			*out = status;
	}
	return more < 0 ? more : *out != TRIAL_OK;
}

int config_has_failed(struct txn *txn, const struct digest *series, const json_t *config)
{
	enum trial_status status;
	int found = config_get_failure(txn, series, config, &status);

	return found <= 0 ? found : status != TRIAL_TIMEOUT;
}

int series_has_trial(struct txn *txn, const struct series *series, const struct trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *json = config_to_json(series->workload, &trial->config);
	autoscan scan = { 0 };
	struct key prefix;
	int more;

	if (config_key(&series->id, json, &prefix, txn->err) < 0 ||
	    scan_start(&scan, txn, TABLE_TRIALS, &prefix) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		autojson *record = NULL;

		if (record_parse_json(txn, scan.value.mv_data, scan.value.mv_size, &record) < 0)
			return failure(txn->err);
		if (streq(json_get_string(record, "status"), trial_status_name(outcome->status)) &&
		    json_get_number(record, "figure") == outcome->figure &&
		    fabs(json_get_number(record, "seconds") - outcome->seconds) <=
			    ROUNDING * outcome->seconds)
			break;
	}
	return more;
}

int series_count_all_trials(struct txn *txn, size_t *count)
{
	return table_count(txn, TABLE_TRIALS, count);
}

static int visit_record(struct txn *txn, const MDB_val *key, const MDB_val *value,
			int (*visit)(json_t *record, void *context), void *context)
{
	json_int_t number = (json_int_t)key_number_at(key, TRIAL_NUMBER_OFFSET);
	autojson *record = NULL;

	if (record_parse_json(txn, value->mv_data, value->mv_size, &record) < 0 ||
	    json_put(record, "number", json_integer(number), txn->err) < 0)
		return failure(txn->err);
	return visit(record, context);
}

int series_each_record(struct txn *txn, const struct digest *id,
		       int (*visit)(json_t *record, void *context), void *context)
{
	struct key prefix = key_of(id, sizeof(*id));
	autoscan scan = { 0 };
	int more, found;

	if (scan_start(&scan, txn, TABLE_TRIALS, &prefix) < 0)
		return failure(txn->err);
	for (found = more = scan_next(&scan); more > 0;) {
		MDB_val key = scan.key, value = scan.value;

		if (key.mv_size < TRIAL_NUMBER_OFFSET)
			return fail_damaged(txn, "a trial's key");
		more = scan_next(&scan);
		if (more > 0 && scan.key.mv_size == key.mv_size &&
		    memcmp(scan.key.mv_data, key.mv_data, TRIAL_NUMBER_OFFSET) == 0)
			continue;
		if (more >= 0 && visit_record(txn, &key, &value, visit, context) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : found;
}

struct trial_walk {
	struct txn *txn;
	const struct series *series;
	int (*visit)(const struct trial *trial, uint64_t job, void *context);
	void *context;
};

/* 1 if it is, or if it has only replaced one that was. */
static int is_of_errand(struct txn *txn, const struct series *series, const json_t *record)
{
	struct key config;

	if (streq(json_get_string(record, "errand"), series->errand))
		return 1;
	return config_key(&series->id, json_object_get(record, "config"), &config, txn->err) < 0
		       ? failure(txn->err)
		       : errand_has_counted(txn, series->errand, &config);
}

static int visit_as_trial(json_t *record, void *context)
{
	const struct trial_walk *walk = context;
	struct txn *txn = walk->txn;
	struct trial trial;
	int status = workload_read_config(walk->series->workload, json_object_get(record, "config"),
					  &trial.config, txn->err);

	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	if (outcome_from_json(record, &trial.outcome, txn->err) < 0)
		return fail_damaged(txn, "a trial");
	trial.score = json_get_number(record, "score");
	trial.timeout = json_get_number(record, "timeout");
	trial.terms = (uint32_t)json_get_integer(record, "terms");
	trial.speedup = 0;
	status = walk->series->errand ? is_of_errand(txn, walk->series, record) : 0;
	if (status < 0)
		return status;
	return walk->visit(&trial, status ? SAME_ERRAND : (uint64_t)json_get_integer(record, "job"),
			   walk->context);
}

int series_each_trial(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, uint64_t job, void *context),
		      void *context)
{
	struct trial_walk walk = { txn, series, visit, context };
	int status = series_each_record(txn, &series->id, visit_as_trial, &walk);

	return MIN(status, 0);
}
