#include "daemon/http/request.h"

#include <microhttpd.h>

#define MEBIBYTE ((uint64_t)1 << 20)
#define TURN_WAIT_SECONDS 2

static const struct {
	const char *unit;
	struct allowance allowance;
	double wait;
} limits[QUOTA_KIND_COUNT] = {
	[QUOTA_MEMORY] = { "bytes of requests and replies", { 128 * MEBIBYTE, 512 * MEBIBYTE }, 0 },
	[QUOTA_BATCH] = { "large queries at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[QUOTA_ANALYSIS] = { "reports and long lists at a time", { 2, 8 }, TURN_WAIT_SECONDS },
	[QUOTA_WAIT] = { "long waits for jobs", { 128, 512 }, 0 },
};

const char *request_parameter(const struct request *request, const char *name)
{
	const char *value =
		MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);

	return value && *value ? value : NULL;
}

int request_flag(const struct request *request, const char *name, bool *out, struct error *err)
{
	const char *word = request_parameter(request, name);

	if (word && !streq(word, "true") && !streq(word, "false"))
		return fail_input(err, "%s must be true or false, not '%s'", name, word);
	*out = word && streq(word, "true");
	return 0;
}

int request_body_json(const struct request *request, json_t **out, struct error *err)
{
	if (json_parse(text_string(&request->body), request->body.length, out, err) < 0)
		return fail_at(err, "the request's body");
	return 0;
}

void quota_pools_init(struct resource_pool pools[QUOTA_KIND_COUNT])
{
	for (size_t i = 0; i < QUOTA_KIND_COUNT; i++)
		resource_pool_init(&pools[i], limits[i].unit);
}

int request_raise_quota(struct request *request, enum quota_kind kind, uint64_t amount,
			struct error *err)
{
	if (request->caller.is_admin || amount <= request->held[kind])
		return 0;
	if (resource_pool_take(&request->pools[kind], request->caller.uid,
			       amount - request->held[kind], limits[kind].allowance,
			       limits[kind].wait, err) < 0)
		return failure(err);
	request->held[kind] = amount;
	return 0;
}

int request_take_turn(struct request *request, enum quota_kind kind, struct error *err)
{
	return request_raise_quota(request, kind, 1, err);
}

void request_release_quotas(struct request *request, enum quota_kind first)
{
	for (size_t i = first; i < QUOTA_KIND_COUNT; i++) {
		resource_pool_give_back(&request->pools[i], request->caller.uid, request->held[i]);
		request->held[i] = 0;
	}
}

int request_reply(struct request *request, json_t *json, struct error *err)
{
	if (!json)
		return fail(err, ERR_FAILED, "the reply cannot be written as JSON");
	text_add_json(&request->reply, json, JSON_COMPACT);
	json_decref(json);
	return 0;
}
