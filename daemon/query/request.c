#include "daemon/query/request.h"

#include "daemon/query/misses.h"
#include "daemon/workers/dependency_tracker.h"
#include "daemon/workers/devices.h"
#include "store/lookup/lookup.h"
#include "store/records/tasks.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

struct resolved {
	struct resolved_workload resolved;
	struct tvm_workload workload;
	struct query query;
	enum match required;
	struct text driver;
	json_t *dependencies; /* NULL if the task has none */
};

static void resolved_free(struct resolved *resolved)
{
	resolved_workload_free(&resolved->resolved);
	tvm_workload_free(&resolved->workload);
	text_free(&resolved->driver);
	json_decref(resolved->dependencies);
}

void question_free(struct question *question)
{
	text_free(&question->own_workload);
}

int question_from_json(json_t *json, struct question *out, struct error *err)
{
	json_t *task = NULL, *shape = NULL, *target = NULL, *workload = NULL, *filter_part;
	const struct field fields[] = {
		{ "task", FIELD_ANY, &task, OPTIONAL },
		{ "shape", FIELD_ANY, &shape, OPTIONAL },
		{ "workload", FIELD_ANY, &workload, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "device", FIELD_STRING, &out->words.device, OPTIONAL },
		{ "cache", FIELD_STRING, &out->cache, OPTIONAL },
		{ "require", FIELD_STRING, &out->require, OPTIONAL },
		{ "workspace_limit", FIELD_ANY, &filter_part, OPTIONAL },
		{ "reproducible", FIELD_ANY, &filter_part, OPTIONAL },
		{ "compiler_version", FIELD_STRING, &out->compiler_version, OPTIONAL },
		{ "environment", FIELD_OBJECT, &out->environment, OPTIONAL },
		{ "reads_dependencies", FIELD_BOOL, &out->reads_dependencies, OPTIONAL },
		{ "answer", FIELD_OBJECT, &out->answer, OPTIONAL },
		{ "source_hash", FIELD_STRING, &out->source_hash, OPTIONAL },
	};

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    filter_from_json(json, &out->filter, err) < 0 ||
	    build_environment_check(out->environment, err) < 0 ||
	    workload_words_from_json(&out->words, task, shape, target, err) < 0)
		return failure(err);
	if (workload && !json_is_string(workload))
		text_add_json(&out->own_workload, workload, JSON_COMPACT);
	out->workload =
		json_is_string(workload) ? json_string_value(workload) : out->own_workload.data;
	return text_check(&out->own_workload, err);
}

static const char *unless_empty(const char *string)
{
	return string && *string ? string : NULL;
}

static int resolve_workload(struct engine *engine, const struct question *question,
			    struct resolved *out, struct error *err)
{
	const struct workload_words *words = &question->words;

	if (words->task_name || words->task_bundle || words->shape_pairs ||
	    json_object_size(words->shape_object) > 0)
		return fail_input(err, "give a workload, or a task with a shape, not both");
	out->query.tvm = &out->workload;
	if (tvm_workload_parse(question->workload, &out->workload, err) < 0)
		return failure(err);
	return workload_resolve_machine(engine, words, &out->resolved, err);
}

static int resolve_task(struct engine *engine, const struct question *question,
			struct resolved *out, struct error *err)
{
	out->query.shape = &out->resolved.shape;
	if (workload_resolve(engine, &question->words, &out->resolved, err) < 0)
		return failure(err);
	return shape_check(&out->resolved.shape, out->resolved.target, err);
}

static int resolve_toolchain(struct engine *engine, const struct question *question,
			     struct resolved *out, struct error *err)
{
	const struct resolved_workload *resolved = &out->resolved;
	const struct device *device = resolved->device;
	const struct task *task = resolved->shared ? resolved->shared->task : NULL;
	const char *compiler =
		device ? device->compiler : target_attribute(resolved->target, "compiler");
	const char *driver = device ? device->driver : target_attribute(resolved->target, "driver");

	if (task && streq(task->backend, CPU_DEVICE)) {
		if (device && devices_compiler_has_changed(engine->devices))
			compiler = "a new one, whose version is being asked";
		if (unless_empty(question->compiler_version) &&
		    !(compiler && compiler_versions_match(compiler, question->compiler_version)))
			compiler = question->compiler_version;
	}
	if (task && device) {
		if (text_add_runtime(&out->driver, driver, task, question->environment, err) < 0)
			return failure(err);
		driver = out->driver.data;
	}
	out->query.compiler = unless_empty(compiler);
	out->query.driver = unless_empty(driver);
	return 0;
}

static int resolve(struct engine *engine, const struct question *question, struct resolved *out,
		   struct error *err)
{
	const struct resolved_workload *resolved = &out->resolved;
	struct query *query = &out->query;

	query->cache = CACHE_ANY;
	if ((question->cache && cache_mode_parse(question->cache, &query->cache, err) < 0) ||
	    (question->require && match_parse(question->require, &out->required, err) < 0) ||
	    (question->workload ? resolve_workload : resolve_task)(engine, question, out, err) <
		    0 ||
	    filter_check_task(&question->filter, query->shape ? query->shape->task : NULL, err) < 0)
		return failure(err);
	query->filter = question->filter;
	query->target = resolved->target;
	return resolve_toolchain(engine, question, out, err);
}

/* The engine opens none of the files. Unless the asker reads them, it goes by their times. */
static int resolve_source(struct txn *txn, const struct question *question, struct resolved *out)
{
	const struct shared_task *shared = out->resolved.shared;
	autojson *environment = NULL;
	struct digest hash;

	if (!shared || shared->built_in)
		return 0;
	if (question->source_hash)
		return digest_parse("source_hash", question->source_hash, &hash, txn->err) < 0
			       ? failure(txn->err)
			       : resolved_workload_set_source_hash(&out->resolved, hash, txn->err);
	/* What another machine's builds read is not expected on this one. */
	if (dependencies_load(txn, shared->task, out->resolved.device, &out->dependencies) < 0)
		return failure(txn->err);
	if (!out->dependencies)
		return 0;
	/* By the engine's own search paths: the asker's would have it look wherever they say. */
	if (build_environment_read(NULL, &environment, txn->err) < 0 ||
	    dependencies_set_default_paths(out->dependencies, environment, txn->err) < 0 ||
	    dependencies_refresh(out->dependencies, environment, READ_NO_FILE, txn->err) < 0)
		return failure(txn->err);
	return resolved_workload_set_source_hash(
		&out->resolved, dependencies_source_hash(out->dependencies), txn->err);
}

/* Starts @txn. 1 with the reply in *@list if the asker must read the dependencies first. */
static int prepare(struct engine *engine, const struct question *question, struct txn *txn,
		   struct resolved *out, json_t **list, struct error *err)
{
	if (resolve(engine, question, out, err) < 0 || store_read(engine->store, txn, err) < 0 ||
	    resolve_source(txn, question, out) < 0)
		return failure(err);
	if (!out->dependencies || !question->reads_dependencies)
		return 0;
	return json_give(list, json_pack("{s:O}", "dependencies", out->dependencies), err) < 0
		       ? failure(err)
		       : 1;
}

/* A miss is of use only if a job could be started from its task's name. */
static bool has_known_task(struct txn *txn, const struct question *question,
			   const struct resolved_workload *resolved)
{
	const struct task *task = resolved->shared->task;
	struct stored_task stored;

	return question->words.task_name || resolved->shared->built_in ||
	       (tasks_get(txn, task->name, task->backend, &stored) > 0 &&
		digest_equal(&stored.definition, &task->definition));
}

static bool differs(const char *asked, const char *stored)
{
	return asked && *stored && !compiler_versions_match(asked, stored);
}

/* Adds the same answer, with what is stale by now. ERR_NO_ANSWER if it has been found wrong. */
static int confirm(struct txn *txn, const json_t *earlier, const struct resolved *resolved,
		   struct text *reply)
{
	const struct query *query = &resolved->query;
	const json_t *origin = json_object_get(earlier, "origin");
	bool is_lent = !json_get_bool(earlier, "exact_shape") &&
		       !streq(json_get_string(earlier, "match"), match_name(MATCH_DEFAULT));
	unsigned stale = answer_json_staleness(earlier);
	autojson *answer = json_deep_copy(earlier);

	if (!json_is_object(json_object_get(earlier, "config")))
		return fail_input(txn->err, "\"answer\" has no config");
	if (differs(query->compiler, json_get_string(origin, "compiler")))
		stale |= STALE_COMPILER;
	if (differs(query->driver, json_get_string(origin, "driver")))
		stale |= STALE_DRIVER;
	if (lookup_check_config(txn, query, json_object_get(earlier, "config"), is_lent) < 0)
		return fail_at(txn->err, "the config for %s has been withdrawn",
			       query->shape ? query->shape->task->name : "the workload");
	if (answer_json_set_staleness(answer, stale, txn->err) < 0 ||
	    answer_json_require(answer, resolved->required, txn->err) < 0)
		return failure(txn->err);
	text_add_json(reply, answer, JSON_COMPACT);
	return text_check(reply, txn->err);
}

int question_answer(struct engine *engine, const struct question *question, struct text *reply,
		    bool *is_exact, struct error *err)
{
	CLEANUP(resolved_free) struct resolved resolved = { 0 };
	autojson *list = NULL;
	autotxn txn = { 0 };
	int status;

	*is_exact = false;
	if (prepare(engine, question, &txn, &resolved, &list, err) < 0)
		return failure(err);
	if (list) {
		text_add_json(reply, list, JSON_COMPACT);
		return text_check(reply, err) < 0 ? failure(err) : LISTED_DEPENDENCIES;
	}
	if (question->answer)
		return confirm(&txn, question->answer, &resolved, reply);
	status = lookup_answer(&txn, &resolved.query, resolved.required, reply, is_exact);
	if ((status == 0 || status == ERR_NO_ANSWER) && !*is_exact && !question->workload &&
	    !question->is_uncounted && has_known_task(&txn, question, &resolved.resolved))
		misses_count(engine->misses, &resolved.resolved, question->cache,
			     &question->filter);
	if (status < 0 || text_check(reply, err) < 0)
		return failure(err);
	return resolved.dependencies ? ANSWERED_BY_FILES : ANSWERED;
}

int question_explain(struct engine *engine, const struct question *question, json_t **out,
		     struct error *err)
{
	CLEANUP(resolved_free) struct resolved resolved = { 0 };
	autotext answer = { 0 };
	autotxn txn = { 0 };
	bool is_exact;
	int status = prepare(engine, question, &txn, &resolved, out, err);

	if (status != 0)
		return MIN(status, 0);
	if (lookup_explain(&txn, &resolved.query, out) < 0)
		return failure(err);
	status = lookup_answer(&txn, &resolved.query, resolved.required, &answer, &is_exact);
	if (status == ERR_NO_ANSWER)
		status =
			json_object_update_new(*out, error_to_json(err)) < 0 ? fail_memory(err) : 0;
	if (status < 0 || text_check(&answer, err) < 0 ||
	    json_put(*out, "exact", json_boolean(is_exact), err) < 0)
		return failure(err);
	return json_put(
		*out, "answer",
		answer.data ? json_parse_leniently(answer.data, answer.length) : json_null(), err);
}
