#include "daemon/http/request.h"

#include <microhttpd.h>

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

int request_take_turn(struct request *request, enum quota_kind kind, struct error *err)
{
	return request_quota_raise(&request->quota, kind, 1, err);
}

int request_reply(struct request *request, json_t *json, struct error *err)
{
	if (!json)
		return fail(err, ERR_FAILED, "the reply cannot be written as JSON");
	text_add_json(&request->reply, json, JSON_COMPACT);
	json_decref(json);
	return 0;
}
