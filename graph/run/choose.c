/* Which config each layer runs with. */
#include "base/log.h"
#include "base/replacement.h"
#include "base/user_cache.h"
#include "graph/run/run.h"
#include "lib/lock/confirm.h"

/* Unlike a build, a run is worth waiting for a busy daemon. */
#define ANSWER_SECONDS 30
#define LOST "lost"

struct filter run_filter(const struct run *run, const struct layer *layer)
{
	struct filter filter = run->options.filter;

	if (layer->forbids_workspace) {
		filter.limits_workspace = true;
		filter.workspace_limit = 0;
	}
	return filter;
}

const char *run_named_compiler(const struct run *run)
{
	return run->runtime.backend->is_host ? env_value("AUTOTUNE_CC") : NULL;
}

static struct query_request request_of(const struct run *run, const struct layer *layer)
{
	return (struct query_request){
		.words.task_name = layer->workload->task->name,
		.words.shape_object = layer->shape,
		.words.device = run->target			? NULL
				: run->runtime.backend->is_host ? CPU_DEVICE
								: run->options.device,
		.words.target_text = run->target ? run->target->text : NULL,
		.compiler = run_named_compiler(run),
		.cache = option_value(run->invocation, &cache_option),
		.filter = run_filter(run, layer),
		.keeps_shape = true,
		.timeout = ANSWER_SECONDS,
		.needs_engine = true,
	};
}

static void warn(const struct run *run, const char *about, const char *message)
{
	if (!option_given(run->invocation, &quiet_option))
		log_warning("%s: %s", about, message);
}

/* The answer may be from another machine, or from an engine with other tasks. */
static bool take_answer(const struct run *run, struct layer *layer, const struct answer *answer)
{
	const struct filter filter = run_filter(run, layer);
	struct error err;

	layer->match = MATCH_DEFAULT;
	layer->has_config =
		workload_read_config(layer->workload, answer->config, &layer->config, &err) == 0 &&
		filter_check(&filter, layer->workload, &layer->config, &err) == 0;
	if (!layer->has_config) {
		error_prefix(&err, "a config is passed over");
		warn(run, layer->words, err.message);
		return false;
	}
	layer->match = MIN(answer->match, MATCH_MODEL);
	layer->is_exact = answer_is_exact(answer);
	return true;
}

static int take_locked(const struct run *run, const struct lockfile *lock, struct layer *layer,
		       struct error *err)
{
	struct query_request request = request_of(run, layer);
	autoreply reply = { 0 };
	int found;

	/* The lock has an answer already, so a silent daemon is not worth the wait. */
	request.timeout = 0;
	request.needs_engine = false;
	found = lock_confirmed_answer(lock, &run->invocation->connection, &request, false, &reply,
				      err);
	layer->is_locked = found > 0 && take_answer(run, layer, &reply.best);
	return MIN(found, 0);
}

int run_take_default(const struct run *run, struct layer *layer, struct error *err)
{
	const struct filter filter = run_filter(run, layer);

	if (filter_default(&filter, layer->workload, &layer->config, err) < 0)
		return fail_at(err, "%s", layer->words);
	layer->has_config = true;
	return 0;
}

static void add_verdict_key(struct text *key, const struct layer *layer)
{
	const struct workload *workload = layer->workload;
	autojson *config = config_to_json(workload, &layer->config);

	text_printf(key, "within a model: %s\n%s\n%s\n", layer->words, workload->target->text,
		    digest_hex(&workload->task->source_hash).string);
	text_add_json(key, config, JSON_COMPACT);
}

void run_remember_verdict(const struct layer *layer)
{
	autotext key = { 0 };

	add_verdict_key(&key, layer);
	user_cache_put(&key, layer->has_lost ? LOST : "held");
}

static bool has_lost_before(const struct run *run, const struct layer *layer)
{
	autotext verdict = { 0 };
	autotext key = { 0 };

	if (layer->is_locked || layer->match == MATCH_DEFAULT ||
	    option_given(run->invocation, &cache_option))
		return false;
	add_verdict_key(&key, layer);
	return user_cache_get(&key, &verdict) && streq(verdict.data, LOST);
}

/* After one failure the engine is not asked again, since each try may be a long wait. */
static int take_stored(struct run *run, struct layer *layer, bool *has_engine, struct error *err)
{
	const struct query_request request = request_of(run, layer);
	autoreply reply = { 0 };

	if (!*has_engine)
		return 0;
	if (ask(&run->invocation->connection, &request, &reply, err) == 0) {
		take_answer(run, layer, &reply.best);
		return 0;
	}
	if (run->options.tunes || err->kind == ERR_NO_ANSWER)
		return fail_at(err, "%s", layer->words);
	*has_engine = false;
	warn(run, "using default configs", err->message);
	return 0;
}

/* Better now than after ten minutes of tuning. */
static int check_writable(const char *path, struct error *err)
{
	autoreplacement trial = { .fd = -1 };

	return replacement_open(&trial, path, err);
}

int run_choose_configs(struct run *run, struct error *err)
{
	const char *path = given(run, RUN_POLICY);
	autolockfile lock = { 0 };
	bool has_engine = true;

	if (path && !run->options.tunes && access(path, F_OK) < 0)
		return fail_input(err, "there is no lock file %s; --fast-run would write it", path);
	if (path && run->options.tunes && check_writable(path, err) < 0)
		return failure(err);
	if (path && lockfile_read(&lock, path, err) < 0)
		return failure(err);
	for (struct layer *layer = run->layers.items; layer < run->layers.items + run->layers.count;
	     layer++) {
		if (path && take_locked(run, &lock, layer, err) < 0)
			return failure(err);
		if (!layer->is_locked && take_stored(run, layer, &has_engine, err) < 0)
			return failure(err);
		layer->has_lost = has_lost_before(run, layer);
		if ((!layer->has_config || layer->has_lost) &&
		    run_take_default(run, layer, err) < 0)
			return failure(err);
	}
	return 0;
}

/* What was locked stays so, unless it has just been tuned. */
int run_choose_again(struct run *run, struct error *err)
{
	bool has_engine = true;

	for (struct layer *layer = run->layers.items; layer < run->layers.items + run->layers.count;
	     layer++)
		if (!layer->is_locked && !layer->has_lost &&
		    (take_stored(run, layer, &has_engine, err) < 0 ||
		     (!layer->has_config && run_take_default(run, layer, err) < 0)))
			return failure(err);
	return 0;
}

int run_update_lock(struct run *run, struct error *err)
{
	const char *path = given(run, RUN_POLICY);
	autoclose int held = lockfile_hold(path, err);
	autolockfile lock = { 0 };

	if (held < 0 || lockfile_read(&lock, path, err) < 0)
		return failure(err);
	for (struct layer *layer = run->layers.items; layer < run->layers.items + run->layers.count;
	     layer++) {
		const struct query_request request = request_of(run, layer);
		autoreply reply = { 0 };

		if (!layer->is_locked && !layer->has_lost &&
		    locked_update(&lock, &run->invocation->connection, &request, &reply, err) < 0)
			return fail_at(err, "%s", layer->words);
	}
	return lockfile_write(&lock, err);
}
