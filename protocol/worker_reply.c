#include "protocol/worker_reply.h"

#include "base/memory.h"

void worker_reply_free(struct worker_reply *reply)
{
	json_decref(reply->devices);
	free(reply->compiler_version);
	json_decref(reply->dependencies);
	*reply = (struct worker_reply){ 0 };
}

static json_t *race_to_json(const struct worker_reply *reply)
{
	json_t *outcomes = json_array();

	for (size_t i = 0; i < reply->outcome_count; i++)
		json_array_append_new(outcomes, outcome_to_json(&reply->race.outcomes[i]));
	return json_pack("{s:i, s:o}", "failed", reply->race.failed, "outcomes", outcomes);
}

static int race_from_json(const json_t *json, struct worker_reply *out, struct error *err)
{
	const json_t *outcomes = json_object_get(json, "outcomes");
	int64_t failed = json_get_integer(json, "failed");
	size_t count = json_array_size(outcomes);

	if (count > RACE_MAX_CONFIGS || failed < -1 || failed >= (int64_t)count)
		return fail(err, ERR_FAILED, "the worker reports on a config that did not race");
	out->race.failed = (int)failed;
	out->outcome_count = count;
	for (size_t i = 0; i < count; i++)
		if (outcome_from_json(json_array_get(outcomes, i), &out->race.outcomes[i], err) < 0)
			return failure(err);
	return 0;
}

json_t *worker_reply_to_json(const struct worker_reply *reply)
{
	json_t *json = json_pack(
		"{s:b, s:o*, s:O*, s:o*, s:O*, s:o*}", "restart", reply->must_restart, "ended",
		reply->child_died ? json_integer(reply->wait_status) : NULL, "devices",
		reply->devices, "version",
		reply->compiler_version ? json_text(reply->compiler_version) : NULL, "dependencies",
		reply->dependencies, "race", reply->outcome_count > 0 ? race_to_json(reply) : NULL);

	if (reply->error.kind < 0)
		json_object_update_new(json, error_to_json(&reply->error));
	return json;
}

int worker_reply_from_json(const json_t *json, struct worker_reply *out, struct error *err)
{
	const char *version = json_string_value(json_object_get(json, "version"));
	const json_t *race = json_object_get(json, "race");

	*out = (struct worker_reply){
		.must_restart = json_get_bool(json, "restart"),
		.child_died = json_is_integer(json_object_get(json, "ended")),
		.wait_status = (int)json_get_integer(json, "ended"),
		.devices = json_incref(json_object_get(json, "devices")),
		.compiler_version = version ? xstrdup(version) : NULL,
		.dependencies = json_incref(json_object_get(json, "dependencies")),
	};
	error_from_json(json, &out->error);
	return race ? race_from_json(race, out, err) : 0;
}
