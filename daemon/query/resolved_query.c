#include "daemon/query/resolved_query.h"

#include "daemon/workers/dependency_tracker.h"
#include "daemon/workers/devices.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/compilers.h"
#include "task/toolchain/dependencies.h"

void resolved_query_free(struct resolved_query *resolved)
{
	txn_end(&resolved->txn);
	dependencies_free(&resolved->dependencies);
	resolved_workload_free(&resolved->workload);
	tvm_workload_free(&resolved->tvm);
	text_free(&resolved->driver);
}

static int resolve_tvm(struct engine *engine, struct resolved_query *out, struct error *err)
{
	const struct query_request *request = out->request;
	const struct workload_words *words = &request->words;
	autotext text = { 0 };

	if (words->task_name || words->task_definition || words->shape_pairs ||
	    json_object_size(words->shape_object) > 0)
		return fail_input(err, "give a workload, or a task with a shape, not both");
	if (request->workload_json)
		text_add_json(&text, request->workload_json, JSON_COMPACT);
	out->query.tvm = &out->tvm;
	if (tvm_workload_parse(text.data ? text.data : request->workload, &out->tvm, err) < 0)
		return failure(err);
	return workload_resolve_machine(engine, words, &out->workload, err);
}

static int resolve_workload(struct engine *engine, struct resolved_query *out, struct error *err)
{
	const struct query_request *request = out->request;

	if (request->workload || request->workload_json)
		return resolve_tvm(engine, out, err);
	out->query.shape = &out->workload.shape;
	if (workload_resolve(engine, &request->words, &out->workload, err) < 0)
		return failure(err);
	if (out->workload.range.axis_count == 0)
		return shape_check(&out->workload.shape, out->workload.target, err);
	out->query.range = &out->workload.range;
	return 0;
}

static const char *unless_empty(const char *string)
{
	return string && *string ? string : NULL;
}

static bool has_own_compilers(const struct task *task)
{
	const struct task_compilers compilers = task_compilers_of(task);

	return !task_compilers_are_plain(&compilers);
}

static int resolve_toolchain(struct engine *engine, struct resolved_query *out, struct error *err)
{
	const struct device *device = out->workload.device;
	const struct target *target = out->workload.target;
	const struct task *task = out->query.shape ? out->query.shape->task : NULL;
	const char *compiler = device ? device->compiler : target_attribute(target, "compiler");
	const char *driver = device ? device->driver : target_attribute(target, "driver");
	const char *askers = unless_empty(out->request->compiler_version);

	if (has_own_compilers(task)) {
		/* The device's is the engine's C compiler, which says nothing of these. */
		compiler = askers;
	} else if (task && task->kind->is_host) {
		if (device && devices_compiler_has_changed(engine->devices))
			compiler = "a new one, whose version is being asked";
		if (askers && !(compiler && compiler_versions_match(compiler, askers)))
			compiler = askers;
	}
	if (task && device) {
		if (text_add_runtime(&out->driver, driver, task, out->request->environment, err) <
		    0)
			return failure(err);
		driver = out->driver.data;
	}
	out->query.compiler = unless_empty(compiler);
	out->query.driver = unless_empty(driver);
	return 0;
}

/* The engine opens none of the files. Unless the asker reads them, it goes by their times. */
static int hash_dependencies(struct resolved_query *out, struct error *err)
{
	autojson *environment = NULL;

	/* By the engine's own search paths: the asker's would have it look wherever they say. */
	if (build_environment_read(NULL, &environment, err) < 0 ||
	    dependencies_set_default_paths(&out->dependencies, environment, err) < 0 ||
	    dependencies_refresh(&out->dependencies, environment, READ_NO_FILE, err) < 0)
		return failure(err);
	resolved_workload_set_source(&out->workload, dependencies_source_hash(&out->dependencies));
	return 0;
}

static int resolve_source(struct resolved_query *out, struct error *err)
{
	const struct shared_task *shared = out->workload.shared;
	struct digest hash;
	int found;

	if (!shared || shared->built_in)
		return 0;
	if (out->request->source_hash) {
		if (digest_parse("source_hash", out->request->source_hash, &hash, err) < 0)
			return failure(err);
		resolved_workload_set_source(&out->workload, hash);
		return 0;
	}
	/* What another machine's builds read is not expected on this one. */
	found = dependencies_load(&out->txn, shared->task, out->workload.device,
				  &out->dependencies);
	/* Whoever knows only its name must be told which compilers to ask, and that goes with a
	 * list. */
	if (found == 0 && out->request->words.task_name && has_own_compilers(shared->task))
		found = dependencies_init(&out->dependencies, shared->task, err) < 0 ? -1 : 1;
	if (found < 0)
		return failure(err);
	out->has_dependencies = found;
	return found ? hash_dependencies(out, err) : 0;
}

int query_resolve(struct engine *engine, const struct query_request *request,
		  struct resolved_query *out, struct error *err)
{
	struct query *query = &out->query;

	out->request = request;
	query->cache = CACHE_ANY;
	query->filter = request->filter;
	query->may_open = !request->keeps_shape;
	if ((request->cache && cache_mode_parse(request->cache, &query->cache, err) < 0) ||
	    (request->require && match_parse(request->require, &out->required, err) < 0) ||
	    resolve_workload(engine, out, err) < 0 ||
	    filter_check_task(&query->filter, query->shape ? query->shape->task : NULL, err) < 0 ||
	    resolve_toolchain(engine, out, err) < 0 ||
	    store_read(engine->store, &out->txn, err) < 0)
		return failure(err);
	query->target = out->workload.target;
	return resolve_source(out, err);
}

static bool differs(const char *asked, const char *stored)
{
	return asked && *stored && !compiler_versions_match(asked, stored);
}

int query_confirm(struct resolved_query *resolved, struct answer *out)
{
	const struct query *query = &resolved->query;
	struct error *err = resolved->txn.err;

	if (answer_from_json(resolved->request->answer, out, err) < 0)
		return failure(err);
	if (differs(query->compiler, out->origin.compiler))
		out->stale |= STALE_COMPILER;
	if (differs(query->driver, out->origin.driver))
		out->stale |= STALE_DRIVER;
	if (lookup_check_answer(&resolved->txn, query, out) < 0)
		return fail_at(err, "the config for %s has been withdrawn",
			       query->shape ? query->shape->task->name : "the workload");
	return answer_require(out, resolved->required, err);
}
