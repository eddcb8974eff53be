#include "store/records/verdict.h"

#include "store/records/batches.h"
#include "store/records/tuned_range.h"
#include "task/toolchain/dependency_list.h"

static const char *const kind_names[VERDICT_KIND_COUNT] = { "wrong",	    "varies",
							    "nearby",	    "dependencies",
							    "nearby_fault", "range" };

static bool is_of_nearby_check(enum verdict_kind kind)
{
	return kind == VERDICT_NEARBY || kind == VERDICT_NEARBY_FAULT;
}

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
	*out = digest_of(text_string(&text), text.length);
	return 0;
}

int config_id_of_json(const json_t *config, struct digest *out, struct error *err)
{
	autopyjson scanner = { 0 };
	autotext text = { 0 };

	text_add_json(&text, config, JSON_COMPACT);
	return config_id(&scanner, text_string(&text), out, err);
}

struct key verdicts_prefix(struct scope scope, enum verdict_kind kind)
{
	struct key key = key_of(&scope.shape_key->family, sizeof(struct digest));

	key_add(&key, scope.source, sizeof(*scope.source));
	key_add(&key, &(uint8_t){ (uint8_t)kind }, 1);
	return key;
}

struct key nearby_prefix(struct scope scope, const struct digest *domain)
{
	struct key key = verdicts_prefix(scope, VERDICT_NEARBY);

	key_add_sizes(&key, scope.shape_key);
	key_add(&key, domain, sizeof(*domain));
	return key;
}

struct key ranges_prefix(const struct digest *family)
{
	const struct shape_key shape_key = { .family = *family };
	const struct digest no_source = { 0 };

	return verdicts_prefix((struct scope){ &shape_key, &no_source }, VERDICT_RANGE);
}

struct digest dependencies_family(const char *task_name)
{
	return digest_of(task_name, strlen(task_name));
}

struct key dependencies_prefix(const char *task_name, const struct digest *source)
{
	const struct shape_key shape_key = { .family = dependencies_family(task_name) };

	return verdicts_prefix((struct scope){ &shape_key, source }, VERDICT_DEPENDENCIES);
}

json_t *verdict_to_json(const struct verdict *verdict)
{
	const char *name = kind_names[verdict->kind];
	json_t *json;

	if (verdict->kind == VERDICT_RANGE)
		return json_incref(verdict->range);
	if (verdict->kind == VERDICT_DEPENDENCIES)
		return json_pack("{s:s, s:s, s:O}", "verdict", name, "task", verdict->task, "list",
				 verdict->list);
	json = json_pack("{s:s, s:s, s:o, s:s, s:O}", "verdict", name, "family",
			 digest_hex(&verdict->shape_key.family).string, "sizes",
			 sizes_to_json(&verdict->shape_key), "source",
			 digest_hex(&verdict->source).string, "config", verdict->config);
	if (is_of_nearby_check(verdict->kind))
		json_object_update_new(json, json_pack("{s:s, s:f, s:o*, s:o}", "domain",
						       digest_hex(&verdict->domain).string,
						       "max_growth", verdict->max_growth, "fault",
						       verdict->has_fault ? json_true() : NULL,
						       "reason", json_text(verdict->reason)));
	return json;
}

static int read_dependencies(json_t *json, struct verdict *out, struct error *err)
{
	const char *name;
	const struct field fields[] = {
		{ "verdict", FIELD_STRING, &name, REQUIRED },
		{ "task", FIELD_STRING, &out->task, REQUIRED },
		{ "list", FIELD_OBJECT, &out->list, REQUIRED },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	return dependencies_check_shared(out->list, &out->source, err);
}

int verdict_from_json(json_t *json, struct verdict *out, struct error *err)
{
	const char *name = json_get_string(json, "verdict"), *family = "", *source = "",
		   *domain = "";
	int kind = name_index(kind_names, VERDICT_KIND_COUNT, name);
	json_t *sizes = NULL;
	const struct field fields[] = {
		{ "verdict", FIELD_STRING, &name, REQUIRED },
		{ "family", FIELD_STRING, &family, REQUIRED },
		{ "sizes", FIELD_ARRAY, &sizes, REQUIRED },
		{ "source", FIELD_STRING, &source, REQUIRED },
		{ "config", FIELD_OBJECT, &out->config, REQUIRED },
		{ "reason", FIELD_STRING, &out->reason, OPTIONAL },
		{ "domain", FIELD_STRING, &domain, OPTIONAL },
		{ "max_growth", FIELD_NUMBER, &out->max_growth, OPTIONAL },
		{ "fault", FIELD_BOOL, &out->has_fault, OPTIONAL },
	};

	*out = (struct verdict){ .kind = (enum verdict_kind)MAX(kind, 0),
				 .max_growth = kind == VERDICT_NEARBY ? -1 : 0,
				 .reason = "",
				 .task = "" };
	if (kind == VERDICT_RANGE) {
		out->range = json;
		return 0;
	}
	if (kind == VERDICT_DEPENDENCIES)
		return read_dependencies(json, out, err);
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    digest_parse("family", family, &out->shape_key.family, err) < 0 ||
	    sizes_from_json(sizes, &out->shape_key, err) < 0 ||
	    digest_parse("source", source, &out->source, err) < 0)
		return failure(err);
	if (kind < 0)
		return fail_input(err, "a verdict is wrong, varies or nearby, not '%s'", name);
	if (!is_of_nearby_check(out->kind))
		return 0;
	if (out->max_growth < 0)
		return fail_input(err, "a check at nearby shapes needs a max_growth of 0 or more");
	return digest_parse("domain", domain, &out->domain, err);
}

static struct key dependencies_key(const struct verdict *verdict)
{
	struct key key = dependencies_prefix(verdict->task, &verdict->source);
	autotext text = { 0 };
	struct digest id;

	text_add_json(&text, verdict->list, JSON_COMPACT | JSON_SORT_KEYS);
	id = digest_of(text.data, text.length);
	key_add(&key, &id, sizeof(id));
	return key;
}

static int range_key(json_t *json, struct key *out, struct error *err)
{
	autotunedrange range = { 0 };

	if (tuned_range_from_json(json, &range, err) < 0)
		return fail_at(err, "a range");
	*out = ranges_prefix(&range.from.family);
	key_add_tuned_range(out, &range);
	return 0;
}

int verdict_key(json_t *json, struct key *out, struct error *err)
{
	struct verdict verdict;
	const struct scope scope = { &verdict.shape_key, &verdict.source };
	struct digest id;

	if (verdict_from_json(json, &verdict, err) < 0)
		return failure(err);
	if (verdict.kind == VERDICT_RANGE)
		return range_key(json, out, err);
	if (verdict.kind == VERDICT_DEPENDENCIES) {
		*out = dependencies_key(&verdict);
		return 0;
	}
	if (config_id_of_json(verdict.config, &id, err) < 0)
		return failure(err);
	*out = verdict.kind == VERDICT_NEARBY ? nearby_prefix(scope, &verdict.domain)
					      : verdicts_prefix(scope, verdict.kind);
	if (verdict.kind == VERDICT_NEARBY_FAULT)
		key_add(out, &verdict.domain, sizeof(verdict.domain));
	key_add(out, &id, sizeof(id));
	if (verdict.kind != VERDICT_NEARBY)
		key_add_sizes(out, &verdict.shape_key);
	return 0;
}

int verdict_decode(struct txn *txn, const MDB_val *value, json_t **json, struct verdict *out)
{
	if (json_parse(value->mv_data, value->mv_size, json, txn->err) < 0 ||
	    verdict_from_json(*json, out, txn->err) < 0)
		return fail_damaged(txn, "a verdict");
	return 0;
}

enum verdict_kind verdict_kind_of(const struct scan *entry)
{
	size_t offset = 2 * sizeof(struct digest);

	return entry->key.mv_size > offset ? ((const uint8_t *)entry->key.mv_data)[offset]
					   : VERDICT_KIND_COUNT;
}

uint64_t verdict_batch(const struct scan *entry)
{
	return key_number_at(&entry->key,
			     entry->key.mv_size - MIN(entry->key.mv_size, sizeof(uint64_t)));
}

int verdict_counts(const struct scan *entry, bool own_only)
{
	struct batch batch;

	if (batch_get(entry->txn, verdict_batch(entry), &batch) < 0)
		return failure(entry->txn->err);
	return batch.is_live && !(own_only && batch.is_package);
}

int verdict_next(struct scan *scan)
{
	int more = store_has_table(scan->txn->store, TABLE_VERDICTS);

	while (more > 0 && (more = scan_next(scan)) > 0) {
		int counts = verdict_counts(scan, false);

		if (counts != 0)
			return counts;
	}
	return more;
}
