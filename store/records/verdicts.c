/* Makes, checks and keeps verdicts. */
#include "store/records/verdicts.h"

#include <math.h>

#include "store/records/batches.h"
#include "store/records/record.h"
#include "store/records/setups.h"
#include "store/records/tasks.h"
#include "store/replication/journal.h"
#include "store/replication/sharing.h"
#include "task/toolchain/dependencies.h"

#define BACKLOG_FLAG "unshared_verdicts"
/* Well within a line of a package, and a message of the fleet. */
#define MAX_LIST_BYTES (256 << 10)

static const char *const kind_names[VERDICT_KIND_COUNT] = { "wrong", "varies", "nearby",
							    "dependencies" };

static int by_name(const void *first, const void *second)
{
	const struct py_node *a = *(const struct py_node *const *)first,
			     *b = *(const struct py_node *const *)second;
	int order = memcmp(a->text, b->text, MIN(a->length, b->length));

	return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

/* No task has more parameters than are hashed here, so a config with more never answers. */
int config_id(struct pyjson *scanner, const char *config, struct digest *out, struct error *err)
{
	const struct py_node *names[TASK_MAX_PARAMS + 1], *root;
	autotext text = { 0 };
	size_t count = 0;

	if (pyjson_parse(scanner, config, err) < 0)
		return failure(err);
	root = scanner->nodes;
	for (const struct py_node *name = root + 1;
	     root->type == PY_OBJECT && name < py_next(root) && count < ARRAY_SIZE(names);
	     name = py_next(name + 1))
		names[count++] = name;
	qsort(names, count, sizeof(const struct py_node *), by_name);
	for (size_t i = 0; i < count; i++) {
		text_add_bytes(&text, names[i]->text, names[i]->length);
		text_add_py_canonical(&text, names[i] + 1);
	}
	return digest_of_text(&text, out, err);
}

int config_id_of_json(const json_t *config, struct digest *out, struct error *err)
{
	autopyjson scanner = { 0 };
	autotext text = { 0 };

	text_add_json(&text, config, JSON_COMPACT);
	return text_check(&text, err) < 0 ? failure(err)
					  : config_id(&scanner, text_string(&text), out, err);
}

struct key verdicts_prefix(struct scope scope, enum verdict_kind kind)
{
	struct key key = key_of(&scope.place->family, sizeof(struct digest));

	key_add(&key, scope.source, sizeof(*scope.source));
	key_add(&key, &(uint8_t){ (uint8_t)kind }, 1);
	return key;
}

struct key nearby_prefix(struct scope scope, const struct digest *domain)
{
	struct key key = verdicts_prefix(scope, VERDICT_NEARBY);

	key_add_sizes(&key, scope.place);
	key_add(&key, domain, sizeof(*domain));
	return key;
}

struct digest dependencies_family(const char *task_name)
{
	return digest_of(task_name, strlen(task_name));
}

struct key dependencies_prefix(const char *task_name, const struct digest *source)
{
	const struct place place = { .family = dependencies_family(task_name) };

	return verdicts_prefix((struct scope){ &place, source }, VERDICT_DEPENDENCIES);
}

static int dependencies_key(json_t *verdict, struct key *out, struct error *err)
{
	const char *name = "", *task = "";
	json_t *list = NULL;
	const struct field fields[] = {
		{ "verdict", FIELD_STRING, &name, REQUIRED },
		{ "task", FIELD_STRING, &task, REQUIRED },
		{ "list", FIELD_OBJECT, &list, REQUIRED },
	};
	autotext text = { 0 };
	struct digest source, id;

	if (json_read_fields(verdict, fields, ARRAY_SIZE(fields), err) < 0 ||
	    dependencies_check_shared(list, &source, err) < 0)
		return failure(err);
	text_add_json(&text, list, JSON_COMPACT | JSON_SORT_KEYS);
	if (digest_of_text(&text, &id, err) < 0)
		return failure(err);
	*out = dependencies_prefix(task, &source);
	key_add(out, &id, sizeof(id));
	return 0;
}

static int config_verdict_key(json_t *verdict, struct key *out, struct error *err)
{
	const char *name = "", *family = "", *source_hex = "", *domain_hex = "", *reason = "";
	json_t *sizes = NULL, *config = NULL;
	double max_growth = -1;
	bool has_fault;
	const struct field fields[] = {
		{ "verdict", FIELD_STRING, &name, REQUIRED },
		{ "family", FIELD_STRING, &family, REQUIRED },
		{ "sizes", FIELD_ARRAY, &sizes, REQUIRED },
		{ "source", FIELD_STRING, &source_hex, REQUIRED },
		{ "config", FIELD_OBJECT, &config, REQUIRED },
		{ "reason", FIELD_STRING, &reason, OPTIONAL },
		{ "domain", FIELD_STRING, &domain_hex, OPTIONAL },
		{ "max_growth", FIELD_NUMBER, &max_growth, OPTIONAL },
		{ "fault", FIELD_BOOL, &has_fault, OPTIONAL },
	};
	struct digest source, domain, id;
	struct place place;
	const struct scope scope = { &place, &source };
	int kind;

	if (json_read_fields(verdict, fields, ARRAY_SIZE(fields), err) < 0 ||
	    digest_parse("family", family, &place.family, err) < 0 ||
	    record_read_sizes(sizes, &place, err) < 0 ||
	    digest_parse("source", source_hex, &source, err) < 0 ||
	    config_id_of_json(config, &id, err) < 0)
		return failure(err);
	kind = name_index(kind_names, VERDICT_KIND_COUNT, name);
	if (kind < 0)
		return fail_input(err, "a verdict is wrong, varies or nearby, not '%s'", name);
	if (kind != VERDICT_NEARBY) {
		*out = verdicts_prefix(scope, (enum verdict_kind)kind);
		key_add(out, &id, sizeof(id));
		key_add_sizes(out, &place);
		return 0;
	}
	if (max_growth < 0)
		return fail_input(err, "a check at nearby shapes needs a max_growth of 0 or more");
	if (digest_parse("domain", domain_hex, &domain, err) < 0)
		return failure(err);
	*out = nearby_prefix(scope, &domain);
	key_add(out, &id, sizeof(id));
	return 0;
}

int verdict_key(json_t *verdict, struct key *out, struct error *err)
{
	return streq(json_get_string(verdict, "verdict"), kind_names[VERDICT_DEPENDENCIES])
		       ? dependencies_key(verdict, out, err)
		       : config_verdict_key(verdict, out, err);
}

static size_t batch_offset(const struct scan *entry)
{
	return entry->key.mv_size - MIN(entry->key.mv_size, sizeof(uint64_t));
}

uint64_t verdict_batch(const struct scan *entry)
{
	return key_number_at(&entry->key, batch_offset(entry));
}

int verdict_counts(const struct scan *entry, bool own_only)
{
	struct batch batch;

	if (batch_get(entry->txn, verdict_batch(entry), &batch) < 0)
		return failure(entry->txn->err);
	return batch.is_live && !(own_only && batch.is_package);
}

/* 1 if @verdict adds nothing to the entry. Between equals, the choice must not rest on order. */
static int is_implied(const struct scan *entry, const json_t *verdict)
{
	double growth = json_get_number(verdict, "max_growth");
	autojson *kept = NULL;

	if (record_parse_json(entry->txn, entry->value.mv_data, entry->value.mv_size, &kept) < 0)
		return failure(entry->txn->err);
	if (growth != json_get_number(kept, "max_growth"))
		return !growth_outranks(growth, json_get_number(kept, "max_growth"));
	if (json_get_bool(verdict, "fault") != json_get_bool(kept, "fault"))
		return json_get_bool(kept, "fault");
	return strcmp(json_get_string(verdict, "reason"), json_get_string(kept, "reason")) >= 0;
}

/* A package must stand alone, and the store's own verdicts must outlast any package. */
static int is_known(struct txn *txn, const struct key *key, const json_t *verdict, uint64_t batch)
{
	autoscan scan = { 0 };
	struct batch own;
	int more;

	if (batch_get(txn, batch, &own) < 0 || scan_start(&scan, txn, TABLE_VERDICTS, key) < 0)
		return failure(txn->err);
	while ((more = scan_next(&scan)) > 0) {
		int found = verdict_batch(&scan) == batch;

		if (!found && !own.is_package)
			found = verdict_counts(&scan, true);
		if (found > 0)
			found = is_implied(&scan, verdict);
		if (found != 0)
			return found;
	}
	return more;
}

static int put(struct txn *txn, struct key key, const json_t *verdict, uint64_t batch)
{
	int known = is_known(txn, &key, verdict, batch);

	if (known != 0)
		return MIN(known, 0);
	key_add_number(&key, batch);
	return table_put_json(txn, TABLE_VERDICTS, &key, verdict) < 0 ? failure(txn->err) : 1;
}

int verdict_put(struct txn *txn, json_t *verdict, uint64_t batch)
{
	struct key key;

	return verdict_key(verdict, &key, txn->err) < 0 ? failure(txn->err)
							: put(txn, key, verdict, batch);
}

/* The fleet gets no trials from before a host joined, but must not serve what they ruled out. */
static int share(struct txn *txn, const struct key *key)
{
	int is_on = sharing_is_on(txn);
	uint64_t number;

	if (is_on < 0)
		return is_on;
	return is_on ? journal_add(txn, ENTRY_VERDICT, key, &number)
		     : counter_set(txn, BACKLOG_FLAG, true);
}

int verdicts_share_backlog(struct txn *txn)
{
	uint64_t has_backlog, number;
	autoscan scan = { 0 };
	int more;

	if (counter_get(txn, BACKLOG_FLAG, &has_backlog) < 0 ||
	    scan_start(&scan, txn, TABLE_VERDICTS, NULL) < 0)
		return failure(txn->err);
	if (!has_backlog)
		return 0;
	while ((more = scan_next(&scan)) > 0) {
		struct key key =
			key_of(scan.key.mv_data, MIN(batch_offset(&scan), sizeof(key.bytes) - 1));

		if (verdict_batch(&scan) == NO_BATCH &&
		    journal_add(txn, ENTRY_VERDICT, &key, &number) < 0)
			return failure(txn->err);
	}
	return more < 0 ? more : counter_set(txn, BACKLOG_FLAG, false);
}

static int keep(struct txn *txn, json_t *verdict, bool is_own)
{
	struct key key;
	int is_new;

	if (verdict_key(verdict, &key, txn->err) < 0 ||
	    (is_new = put(txn, key, verdict, NO_BATCH)) < 0)
		return failure(txn->err);
	return is_new && is_own ? share(txn, &key) : 0;
}

/* Takes over @details, the fields that do not come from the series. */
static int add(struct txn *txn, const struct digest *series, enum verdict_kind kind,
	       json_t *details, bool is_own)
{
	autojson *rest = details;
	autojson *verdict = NULL;
	const struct machine *machine;
	struct series_info info;

	if (series_get(txn, series, &info) < 0 || machine_get(txn, &info.setup, &machine) < 0)
		return failure(txn->err);
	verdict = json_pack("{s:s, s:s, s:o, s:s}", "verdict", kind_names[kind], "family",
			    digest_hex(&info.place.family).string, "sizes",
			    record_sizes_to_json(&info.place), "source",
			    digest_hex(&machine->setup.source).string);
	return json_object_update(verdict, rest) < 0 ? fail_memory(txn->err)
						     : keep(txn, verdict, is_own);
}

/* Without the trial's reason, which is for its owner alone. */
int verdict_draw(struct txn *txn, const struct digest *series, const json_t *trial, bool is_own)
{
	bool is_wrong = streq(json_get_string(trial, "status"), trial_status_name(TRIAL_WRONG));

	if (!is_wrong && !json_get_bool(trial, "varies"))
		return 0;
	return add(txn, series, is_wrong ? VERDICT_WRONG : VERDICT_VARIES,
		   json_pack("{s:O}", "config", json_object_get(trial, "config")), is_own);
}

int series_add_variation(struct txn *txn, const struct series *series, const struct config *config)
{
	return add(txn, &series->id, VERDICT_VARIES,
		   json_pack("{s:o}", "config", config_to_json(series->workload, config)), true);
}

int series_add_nearby(struct txn *txn, const struct series *series,
		      const struct nearby_check *check)
{
	const struct workload *workload = series->workload;

	return add(txn, &series->id, VERDICT_NEARBY,
		   json_pack("{s:o, s:s, s:f, s:o*, s:o}", "config",
			     config_to_json(workload, &check->config), "domain",
			     digest_hex(&workload->task->domain).string, "max_growth",
			     fmin(check->max_growth, pow(FURTHEST_RATIO, TASK_MAX_SIZES)), "fault",
			     check->has_fault ? json_true() : NULL, "reason",
			     json_text(check->reason)),
		   true);
}

int tasks_share_dependencies(struct txn *txn, const struct task *task, const json_t *dependencies)
{
	autojson *verdict =
		json_pack("{s:s, s:s, s:o}", "verdict", kind_names[VERDICT_DEPENDENCIES], "task",
			  task->name, "list", dependencies_to_share(dependencies));

	if (!verdict)
		return fail_memory(txn->err);
	return json_dumpb(verdict, NULL, 0, JSON_COMPACT) > MAX_LIST_BYTES
		       ? 0
		       : keep(txn, verdict, true);
}
