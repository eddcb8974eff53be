#include "store/records/series.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "store/records/index.h"
#include "store/records/journal.h"
#include "store/records/outbound_jobs.h"
#include "store/records/playoffs.h"
#include "store/records/ranking.h"
#include "store/records/trials.h"
#include "store/records/verdict_writer.h"
#include "store/records/verdicts.h"

/* What a time may lose, relatively, on its way through a file in another unit. */
#define ROUNDING 1e-9

static struct digest series_id(const struct shape *shape, const struct digest *setup)
{
	const struct task *task = shape->task;
	autotext text = { 0 };

	text_add_bytes(&text, &task->identity, sizeof(task->identity));
	text_add_bytes(&text, setup, sizeof(*setup));
	for (size_t i = 0; i < task->dim_count; i++) {
		size_t dim = task->dims_by_name[i];

		if (task_hides_dim(task, dim, shape->values[dim]))
			continue;
		record_add_string(&text, task->dims[dim].name);
		text_add_value(&text, shape->values[dim]);
		record_add_string(&text, "");
	}
	return digest_of(text.data, text.length);
}

int series_open(struct txn *txn, const struct workload *workload, const struct setup *setup,
		struct series *out)
{
	struct series_info info = { .task = workload->task->name,
				    .backend = workload->task->backend };
	autojson *shape = shape_to_json(&workload->shape);
	int is_shared = journal_is_on(txn);
	autotext text = { 0 };
	struct key key;
	uint64_t stamp;

	text_add_json(&text, shape, JSON_COMPACT);
	info.shape = text.data;
	if (is_shared < 0 || setup_put(txn, setup, &info.setup) < 0)
		return failure(txn->err);
	info.shape_key = shape_key_of(&workload->shape);
	info.id = series_id(&workload->shape, &info.setup);
	*out = (struct series){ .workload = workload, .id = info.id, .is_shared = is_shared };
	if (!is_shared)
		return series_register(txn, &info, workload->target);
	key = key_of_digest(&info.id);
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
	autotext properties = { 0 };

	text_add_json(&config, json, JSON_COMPACT);
	text_add_timing(&timing, &(struct timing){ outcome->seconds, trial->speedup,
						   outcome->reported, outcome->has_figure,
						   outcome->figure, trial->speedup_interval });
	text_add_config_properties(&properties, series->workload, &trial->config);
	rank.definition_hash = series->workload->task->definition_hash;
	rank.config = config.data;
	rank.timing = timing.data;
	rank.properties = text_string(&properties);
	return rank_put(txn, &series->id, &rank);
}

/*
 * Removes @only from the play-off tier, or with NULL, every config that the workload allows.
 * The others could not take part this time, and keep their place for tasks that allow them.
 */
static int unrank_playoff(struct txn *txn, const struct series *series, const struct config *only)
{
	struct key prefix = ranks_prefix(&series->id, TIER_PLAYOFF);
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	struct config config;
	struct rank rank;
	int more;

	while ((more = rank_next(&scan, &rank)) > 0) {
		int status = rank_read_config(txn, &rank, series->workload, &config);

		if (status == 0 && (!only || config_equal(&config, only)))
			status = scan_delete(&scan);
		if (status < 0 && status != ERR_NO_ANSWER)
			return status;
	}
	return more;
}

static int take_number(struct txn *txn, const struct series *series, enum entry_kind kind,
		       const struct key *key, uint64_t *out)
{
	return series->is_shared ? journal_add(txn, kind, key, out)
				 : counter_next(txn, entry_kind_names[kind], out);
}

static bool is_default(const struct workload *workload, const struct config *config)
{
	struct config preset;
	struct error ignored;

	return workload_default(workload, &preset, &ignored) == 0 && config_equal(&preset, config);
}

static void describe_trial(struct stored_trial *out, const struct series *series,
			   const struct trial *trial, uint64_t job, uint64_t position)
{
	stored_trial_init(out, series->workload, trial);
	out->job = job;
	out->time = time(NULL);
	out->is_default = trial->outcome.status == TRIAL_TIMEOUT &&
			  is_default(series->workload, &trial->config);
	if (!series->is_shared)
		return;
	out->speedup = trial->speedup;
	out->is_budgeted = position != NOT_LISTED;
	snprintf(out->fleet_job, sizeof(out->fleet_job), "%s",
		 series->fleet_job ? series->fleet_job : "");
}

static int list_in_job(struct txn *txn, const struct series *series, const struct key *key,
		       const struct stored_trial *trial, uint64_t position)
{
	struct key listed = key_of_number(trial->job);

	key_add_number(&listed, position);
	if (table_put(txn, TABLE_JOB_TRIALS, &listed, key->bytes, key->length) < 0)
		return failure(txn->err);
	/* At once, since without the broker its sender may be this host, and take the job back. */
	return series->fleet_job ? outbound_count_trial(txn, series->fleet_job, key,
							trial->outcome.status != TRIAL_OK)
				 : 0;
}

int series_add_trial(struct txn *txn, const struct series *series, const struct trial *trial,
		     uint64_t job, uint64_t position)
{
	const enum trial_status status = trial->outcome.status;
	autostored_trial stored = { 0 };
	struct key key;
	uint64_t number;
	int repeated = 0;

	describe_trial(&stored, series, trial, job, position);
	key = config_key(&series->id, stored.config);
	if (take_number(txn, series, ENTRY_TRIAL, &key, &number) < 0 ||
	    (status != TRIAL_TIMEOUT && (repeated = config_unrank(txn, &series->id, &key)) < 0))
		return failure(txn->err);
	key_add_number(&key, number);
	if (trial_put(txn, &key, &stored) < 0 ||
	    verdict_add_implied(txn, &series->id, &stored, true) < 0 ||
	    (position != NOT_LISTED && list_in_job(txn, series, &key, &stored, position) < 0) ||
	    (series->is_shared && (repeated || status != TRIAL_OK) &&
	     playoff_restore_ranks(txn, &series->id) < 0))
		return failure(txn->err);
	if (status != TRIAL_OK)
		return repeated ? unrank_playoff(txn, series, &trial->config) : 0;
	return rank_trial(
		txn, series, trial,
		(struct rank){ .tier = TIER_TRIAL, .score = trial->score, .number = number });
}

/* The winner of a tie may have the slightly worse score, and must still sort first. */
static double score_of_place(const struct playoff_result *result, const struct trial *place)
{
	double score = place->score;

	for (size_t i = 0; place == result->places && i < result->count; i++)
		score = fmin(score, result->places[i].score);
	return score;
}

static int rank_playoff(struct txn *txn, const struct series *series,
			const struct playoff_result *result, uint64_t number)
{
	CLEANUP(ranking_free) struct ranking ranking = { 0 };
	double score = 0;

	if (ranking_after(txn, series->workload, &series->id, result, &ranking) < 0 ||
	    unrank_playoff(txn, series, NULL) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < ranking.count; i++) {
		const struct trial *place = ranking.items[i].trial;
		struct rank rank = ranking.items[i].rank;

		score = fmax(score, place ? score_of_place(result, place) : rank.score);
		rank.tier = TIER_PLAYOFF;
		rank.score = score;
		rank.number = ((number << 16) & INT64_MAX) + i;
		if ((place ? rank_trial(txn, series, place, rank)
			   : rank_put(txn, &series->id, &rank)) < 0)
			return failure(txn->err);
	}
	return 0;
}

int series_add_playoff(struct txn *txn, const struct series *series,
		       const struct playoff_result *result, uint64_t job)
{
	autoplayoff playoff = { .job = job, .time = time(NULL) };
	const struct key key = key_of_digest(&series->id);
	uint64_t number;
	int has_failure;

	for (size_t i = 0; i < result->count; i++) {
		stored_trial_init(playoff_add_place(&playoff), series->workload,
				  &result->places[i]);
		if (verdict_add_implied(txn, &series->id, &playoff.places[i], true) < 0)
			return failure(txn->err);
	}
	if (take_number(txn, series, ENTRY_PLAYOFF, &key, &number) < 0 ||
	    rank_playoff(txn, series, result, number) < 0 ||
	    (series->is_shared && playoff_copy_ranks(txn, &series->id, &playoff) < 0) ||
	    playoff_put(txn, &series->id, number, &playoff) < 0)
		return failure(txn->err);
	/* Another member may have seen one of them fail meanwhile. */
	has_failure = playoff_has_failure(txn, &series->id, &playoff);
	return has_failure > 0 ? playoff_restore_ranks(txn, &series->id) : has_failure;
}

int series_has_trial(struct txn *txn, const struct series *series, const struct trial *trial)
{
	const struct outcome *outcome = &trial->outcome;
	autojson *json = config_to_json(series->workload, &trial->config);
	struct key prefix = config_key(&series->id, json);
	autoscan scan = scan_of(txn, TABLE_TRIALS, &prefix);
	autostored_trial stored = { 0 };
	int more;

	while ((more = trial_next(&scan, &stored)) > 0)
		if (stored.outcome.status == outcome->status &&
		    stored.outcome.figure == outcome->figure &&
		    fabs(stored.outcome.seconds - outcome->seconds) <= ROUNDING * outcome->seconds)
			break;
	return more;
}

int series_count_all_trials(struct txn *txn, size_t *count)
{
	return table_count(txn, TABLE_TRIALS, count);
}

struct trial_walk {
	struct txn *txn;
	const struct series *series;
	int (*visit)(const struct trial *trial, uint64_t job, void *context);
	void *context;
};

/* 1 if it was made for the series' outbound job, or has only replaced one that was. */
static int is_of_fleet_job(struct txn *txn, const struct series *series,
			   const struct stored_trial *trial)
{
	struct key config;

	if (streq(trial->fleet_job, series->fleet_job))
		return 1;
	config = config_key(&series->id, trial->config);
	return outbound_has_counted(txn, series->fleet_job, &config);
}

static int visit_as_trial(const struct stored_trial *stored, void *context)
{
	const struct trial_walk *walk = context;
	struct txn *txn = walk->txn;
	struct trial trial = { .outcome = stored->outcome,
			       .score = stored->score,
			       .timeout = stored->timeout,
			       .terms = stored->terms };
	int status = workload_read_config(walk->series->workload, stored->config, &trial.config,
					  txn->err);

	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	status = walk->series->fleet_job ? is_of_fleet_job(txn, walk->series, stored) : 0;
	return status < 0
		       ? status
		       : walk->visit(&trial, status ? SAME_FLEET_JOB : stored->job, walk->context);
}

int series_each_trial(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, uint64_t job, void *context),
		      void *context)
{
	struct trial_walk walk = { txn, series, visit, context };
	int status = trials_each_latest(txn, &series->id, visit_as_trial, &walk);

	return MIN(status, 0);
}

static int add_verdict(struct txn *txn, const struct workload *workload,
		       const struct config *config, struct verdict verdict)
{
	autojson *json = config_to_json(workload, config);

	verdict.shape_key = shape_key_of(&workload->shape);
	verdict.source = workload->task->source_hash;
	verdict.config = json;
	return verdict_add(txn, &verdict, true);
}

int series_add_variation(struct txn *txn, const struct series *series, const struct config *config)
{
	return add_verdict(txn, series->workload, config,
			   (struct verdict){ .kind = VERDICT_VARIES });
}

int series_add_nearby(struct txn *txn, const struct series *series,
		      const struct nearby_check *check)
{
	const struct verdict verdict = {
		.kind = VERDICT_NEARBY,
		.domain = series->workload->task->domain,
		.max_growth = fmin(check->max_growth, pow(FURTHEST_RATIO, TASK_MAX_SIZES)),
		.has_fault = check->has_fault,
		.reason = check->reason,
	};

	return add_verdict(txn, series->workload, &check->config, verdict);
}

int series_find_nearby(struct txn *txn, const struct series *series, struct nearby_check *check)
{
	const struct task *task = series->workload->task;
	const struct shape_key shape_key = shape_key_of(&series->workload->shape);
	CLEANUP(nearby_list_free) struct nearby_list list = { 0 };
	autojson *config = config_to_json(series->workload, &check->config);
	autojson *json = NULL;
	const struct nearby_entry *entry;
	struct verdict verdict;
	struct digest id;

	if (config_id_of_json(config, &id, txn->err) < 0 ||
	    nearby_list_read(txn, (struct scope){ &shape_key, &task->source_hash }, &task->domain,
			     &list) < 0)
		return failure(txn->err);
	entry = nearby_list_find(&list, &id);
	if (!entry)
		return 0;
	if (verdict_decode(txn, &entry->verdict, &json, &verdict) < 0)
		return failure(txn->err);
	check->max_growth = verdict.max_growth;
	check->has_fault = verdict.has_fault;
	snprintf(check->reason, sizeof(check->reason), "%s", verdict.reason);
	return 1;
}

int series_each_fault(struct txn *txn, const struct series *series,
		      int (*visit)(const struct trial *trial, void *context), void *context)
{
	if (verdicts_each_fault(txn, series->workload, VERDICT_VARIES, visit, context) < 0)
		return failure(txn->err);
	return verdicts_each_fault(txn, series->workload, VERDICT_WRONG, visit, context);
}
