#include "lib/lock/locked.h"

#include <math.h>

#include "base/paths.h"
#include "lib/lock/locked_range.h"
#include "lib/lock/staleness.h"
#include "protocol/range_answer.h"
#include "task/autotvm.h"
#include "task/load/load.h"
#include "task/target/parse.h"

/* A stored task is kept whole, since without a daemon nothing else would know it. */
#define TASK_PREFIX "~task "

bool locked_is_answer(const char *key)
{
	return !after_prefix(key, TASK_PREFIX);
}

static int add_workload(struct text *key, const struct query_request *request,
			const struct task *task, struct error *err)
{
	CLEANUP(tvm_workload_free) struct tvm_workload workload = { 0 };
	autofree char *storage = NULL;
	struct range range;
	struct shape shape;

	if (request->workload) {
		if (tvm_workload_parse(request->workload, &workload, err) < 0)
			return failure(err);
		text_add(key, workload.text.data);
		return 0;
	}
	if (query_request_range(request, task, &shape, &range, &storage, err) < 0)
		return failure(err);
	text_printf(key, "%s %s", task->name, task->backend);
	for (size_t i = 0, count = 0; i < task->dim_count; i++) {
		size_t dim = task->dims_by_name[i];

		if (task_hides_dim(task, dim, shape.values[dim]))
			continue;
		text_add(key, count++ > 0 ? "," : " ");
		text_add_dim(key, &range, &shape, dim);
	}
	return 0;
}

int locked_key(const struct query_request *request, const struct task *task, struct text *key,
	       struct error *err)
{
	autotarget *target = NULL;

	if (add_workload(key, request, task, err) < 0 ||
	    (request->words.target_text &&
	     target_parse(request->words.target_text, &target, err) < 0))
		return failure(err);
	if (request->cache)
		text_printf(key, " %s", request->cache);
	text_add_filter(key, &request->filter);
	if (target ||
	    (request->words.device && !(task && streq(request->words.device, task->backend))))
		text_printf(key, " on %s", target ? target->text : request->words.device);
	return text_check(key, err);
}

static int load_kept_task(const struct lockfile *lock, const struct query_request *request,
			  struct reply *reply, struct error *err)
{
	const char *backend;

	if (query_request_backend(request, &backend, err) < 0)
		return failure(err);
	for (size_t i = 0; backend_to_try(backend, i) && !reply->task; i++) {
		autofree char *key = format_string(TASK_PREFIX "%s %s", request->words.task_name,
						   backend_to_try(backend, i));
		autojson *definition = NULL;

		if (!key)
			return fail_memory(err);
		if (lockfile_get(lock, key, &definition, err) < 0 ||
		    (definition && task_parse(definition, &reply->task, err) < 0))
			return failure(err);
	}
	return 0;
}

/* A lock file can be edited, and its values go into builds. */
static int check_values(const struct task *task, json_t *config, struct error *err)
{
	struct value value;

	for (size_t i = 0; i < task->param_count; i++)
		if (!value_from_json(json_object_get(config, task->params[i].name), &value) ||
		    (value.kind == VALUE_STRING && !task_takes_string(task, value.string)))
			return fail(err, ERR_NO_ANSWER, "it has no value for %s",
				    task->params[i].name);
	return json_object_size(config) == task->param_count
		       ? 0
		       : fail(err, ERR_NO_ANSWER, "the parameters have changed");
}

/* After an edit of the task, the config must still be legal, on the machine that it is from. */
static int check_still_legal(const struct query_request *request, const struct reply *reply,
			     const json_t *entry, struct error *err)
{
	const char *origin = reply->best.origin.target;
	json_t *config = reply->best.config;
	struct query_request there = *request;
	CLEANUP(local_workload_free) struct local_workload local = { 0 };
	struct config picks;

	if (streq(json_get_string(entry, "definition"),
		  digest_hex(&reply->task->definition_hash).string))
		return check_values(reply->task, config, err);
	there.words.target_text = *origin ? origin : request->words.target_text;
	if (local_workload_read(&there, reply->task, &local, err) < 0)
		return failure(err);
	shape_follow_answer(&local.shape, &reply->best);
	if (workload_new(&local.shape, local.target, &local.workload, err) < 0 ||
	    workload_read_config(local.workload, config, &picks, err) < 0)
		return failure(err);
	return filter_check(&request->filter, local.workload, &picks, err);
}

static bool has_range(const json_t *entry, const struct task *task)
{
	struct range range = { 0 };
	struct error ignored;
	struct shape shape;

	shape_init(&shape, task);
	return range_read_json(&range, &shape, json_object_get(entry, "shape"), &ignored) == 0 &&
	       range.axis_count > 0;
}

static int take_answer(const struct lockfile *lock, const struct query_request *request,
		       json_t *entry, struct reply *out, struct error *err)
{
	json_t *answer = json_object_get(entry, "answer");
	autojson *json = NULL;

	if (json_is_string(answer))
		text_add(&out->text, json_string_value(answer));
	else if (answer)
		text_add_json(&out->text, answer, JSON_COMPACT);
	if (text_check(&out->text, err) < 0)
		return failure(err);
	json = json_parse_leniently(text_string(&out->text), out->text.length);
	if (answer_from_json(json, &out->best, err) < 0)
		return fail_input(err, "%s: an entry has no answer", lock->path);
	if (request->workload)
		return 0;
	return has_range(entry, out->task) ? locked_range_narrow(entry, request, out, err)
					   : check_still_legal(request, out, entry, err);
}

int locked_give_up(const struct lockfile *lock, bool frozen, struct reply *reply, struct error *err)
{
	if (err->kind != ERR_NO_ANSWER)
		return failure(err);
	error_prefix(err, "%s", lock->path);
	reply_free(reply);
	*reply = (struct reply){ 0 };
	return frozen ? ERR_NO_ANSWER : 0;
}

/* A changed source is a warning, or with @frozen an error. */
static int check_freshness(const struct lockfile *lock, const struct query_request *request,
			   const char *key, const json_t *entry, bool frozen, struct reply *out,
			   struct error *err)
{
	autotext changed = { 0 };

	if (out->task && locked_update_staleness(entry, request, out, &changed, err) < 0)
		return failure(err);
	if (changed.length == 0 &&
	    (!out->task ||
	     streq(json_get_string(entry, "source"), digest_hex(&out->task->source_hash).string))) {
		reply_describe_caveats(request, out);
		if (out->warning.length > 0)
			text_printf(&out->warning, " (as locked in %s)", lock->path);
		return 0;
	}
	text_printf(&out->warning, "%s: the source of '%s' has changed since it was locked%s%s",
		    lock->path, key, changed.length > 0 ? ", in " : "", text_string(&changed));
	if (frozen)
		return fail(err, ERR_NO_ANSWER, "%s", text_string(&out->warning));
	out->best.stale |= STALE_SOURCE;
	return 0;
}

/* What is stale may have changed since the text was locked. */
static int print_as_it_stands(struct reply *reply, struct error *err)
{
	autojson *json = answer_to_json(&reply->best);

	text_free(&reply->text);
	text_add_json(&reply->text, json, JSON_COMPACT);
	return text_check(&reply->text, err);
}

/* Its key must be the one that the request would have, if it asked for the entry's range. */
static double shapes_if_holding(const char *key, const json_t *entry,
				const struct query_request *request, const struct task *task)
{
	struct query_request wider = *request;
	autotext expected = { 0 };
	struct error ignored;

	wider.words.shape_pairs = NULL;
	wider.words.shape_object = json_object_get(entry, "shape");
	return locked_key(&wider, task, &expected, &ignored) == 0 && streq(expected.data, key)
		       ? locked_range_holds(entry, request, task)
		       : 0;
}

/* The request's own entry, or else that of the narrowest range that holds it. */
static int find_entry(const struct lockfile *lock, const struct query_request *request,
		      const struct task *task, const char *own_key, json_t **out, struct error *err)
{
	double least = INFINITY;
	const char *key, *rest;
	json_t *line;

	if (lockfile_get(lock, own_key, out, err) < 0)
		return failure(err);
	if (*out || !task)
		return 0;
	json_object_foreach(lock->lines, key, line) {
		autojson *entry = NULL;
		double shapes;

		rest = after_prefix(key, task->name);
		if (!rest || !pattern_matches(" *=*[0-9]@(..|,)[0-9]*", rest))
			continue;
		if (lockfile_get(lock, key, &entry, err) < 0)
			return failure(err);
		shapes = shapes_if_holding(key, entry, request, task);
		if (shapes > 0 && shapes < least) {
			least = shapes;
			json_decref(*out);
			*out = STEAL(entry);
		}
	}
	return 0;
}

int locked_answer(const struct lockfile *lock, const struct query_request *request, bool frozen,
		  struct reply *out, struct error *err)
{
	enum match required = MATCH_DEFAULT;
	autojson *entry = NULL;
	autotext key = { 0 };

	if (query_request_check(request, err) < 0 ||
	    (request->require && match_parse(request->require, &required, err) < 0) ||
	    (!request->workload && (query_request_load_task(request, &out->task, err) < 0 ||
				    load_kept_task(lock, request, out, err) < 0)))
		return failure(err);
	if ((request->workload || out->task) &&
	    (locked_key(request, out->task, &key, err) < 0 ||
	     find_entry(lock, request, out->task, key.data, &entry, err) < 0))
		return failure(err);
	if (!entry) {
		error_set(err, ERR_NO_ANSWER,
			  "'%s' is not locked; run `autotune lock` with the same arguments",
			  key.data ? key.data : request->words.task_name);
		return locked_give_up(lock, frozen, out, err);
	}
	if (take_answer(lock, request, entry, out, err) < 0) {
		error_prefix(err, "the config for '%s' no longer fits the task", key.data);
		return locked_give_up(lock, frozen, out, err);
	}
	if (check_freshness(lock, request, key.data, entry, frozen, out, err) < 0)
		return failure(err);
	if (answer_require(&out->best, required, err) < 0 ||
	    (out->task && print_as_it_stands(out, err) < 0))
		return failure(err);
	return 1;
}

/* From the lock file's directory, so that both can be checked out anywhere. */
static char *path_from_lock(const struct lockfile *lock, const char *path)
{
	autofree char *lock_dir = path_beside(lock->path, ".");
	autofree char *from = realpath(lock_dir, NULL);
	autofree char *to = realpath(path, NULL);
	autotext relative = { 0 };
	size_t common = 0;

	if (!from || !to)
		return NULL;
	for (size_t i = 0; i == 0 || (from[i - 1] && from[i - 1] == to[i - 1]); i++)
		if (to[i] == '/' && (from[i] == '/' || !from[i]))
			common = i;
	for (const char *at = from + common; *at; at++)
		text_add(&relative, *at == '/' && at[1] ? "../" : "");
	return format_string("%s%s", relative.length > 0 ? relative.data : "./", to + common + 1);
}

static int add_task_fields(struct lockfile *lock, const struct query_request *request,
			   const struct reply *reply, json_t *entry, struct error *err)
{
	const struct task *task = reply->task;
	autofree char *word = names_a_file(request->words.task_name)
				      ? path_from_lock(lock, request->words.task_name)
				      : strdup(request->words.task_name);
	autofree char *key = format_string(TASK_PREFIX "%s %s", task->name, task->backend);
	autofree char *storage = NULL;
	struct range range;
	struct shape shape;

	if (!word)
		return fail_errno(err, "cannot find the way from %s to %s", lock->path,
				  request->words.task_name);
	if (query_request_range(request, task, &shape, &range, &storage, err) < 0 ||
	    (reply->task_is_stored && lockfile_put(lock, key, task->definition, err) < 0))
		return failure(err);
	json_object_update_new(entry, json_pack("{s:o, s:o, s:s, s:s}", "task", json_text(word),
						"shape", range_to_json(&range, &shape), "source",
						digest_hex(&task->source_hash).string, "definition",
						digest_hex(&task->definition_hash).string));
	locked_record_toolchain(entry, request, reply);
	return 0;
}

int locked_update(struct lockfile *lock, struct connection *connection,
		  const struct query_request *request, struct reply *out, struct error *err)
{
	const struct query_request recorded = { .workload = request->workload,
						.words.target_text = request->words.target_text,
						.words.device = request->words.device,
						.cache = request->cache,
						.filter = request->filter };
	struct query_request strict = *request;
	autojson *fields = NULL;
	autojson *entry = NULL;
	autotext key = { 0 };

	strict.needs_engine = true;
	if (ask(connection, &strict, out, err) < 0 ||
	    (!request->workload && ask_for_task(connection, request, out, err) < 0) ||
	    locked_key(request, out->task, &key, err) < 0 ||
	    query_request_to_json(&recorded, &fields, err) < 0)
		return failure(err);
	/* An AutoTVM answer is kept as text, since its integers may be too long for jansson. */
	entry = json_pack("{s:o}", "answer",
			  request->workload ? json_text(out->text.data)
					    : answer_to_json(&out->best));
	json_object_update(entry, fields);
	if (!request->workload && add_task_fields(lock, request, out, entry, err) < 0)
		return failure(err);
	return lockfile_put(lock, key.data, entry, err);
}

int locked_request(const struct lockfile *lock, json_t *entry, struct query_request *out,
		   char **storage, struct error *err)
{
	json_t *shape = json_object_get(entry, "shape");

	*out = (struct query_request){
		.words.task_name = json_string_value(json_object_get(entry, "task")),
		.words.shape_pairs = json_string_value(shape),
		.words.shape_object = json_is_string(shape) ? NULL : shape,
		.workload = json_string_value(json_object_get(entry, "workload")),
		.words.target_text = json_string_value(json_object_get(entry, "target")),
		.words.device = json_string_value(json_object_get(entry, "device")),
		.cache = json_string_value(json_object_get(entry, "cache")),
	};
	if (out->words.task_name && strchr(out->words.task_name, '/'))
		out->words.task_name = *storage = path_beside(lock->path, out->words.task_name);
	return filter_from_json(entry, &out->filter, err) < 0 ? failure(err)
							      : query_request_check(out, err);
}
