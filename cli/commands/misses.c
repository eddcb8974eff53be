#include <inttypes.h>

#include "cli/command.h"

static const struct option_spec clear_option = {
	.name = "clear",
	.help = "forget them",
};

static int print_miss(struct invocation *invocation, json_t *miss, struct error *err)
{
	const char *cache = json_get_string(miss, "cache");
	const char *where = *json_get_string(miss, "tunable_on") ? ""
			    : json_get_bool(miss, "in_fleet")	 ? " (in the fleet)"
								 : " (not on this host)";
	autotext options = { 0 };
	struct filter filter;

	if (filter_from_json(miss, &filter, err) < 0)
		return failure(err);
	text_add_filter(&options, &filter);
	invocation_print(invocation, "%7" PRId64 "  %s %s%s %s%son %s%s%s",
			 json_get_integer(miss, "count"), json_get_string(miss, "task"),
			 json_get_string(miss, "shape"), text_string(&options), cache,
			 *cache ? " " : "", json_get_string(miss, "device"),
			 json_get_string(miss, "target"), where);
	return 0;
}

static int run_misses(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	json_t *miss;
	size_t i;

	if (invocation_call(invocation, option_given(invocation, &clear_option) ? "DELETE" : "GET",
			    "/v1/misses", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	if (json_array_size(json_object_get(reply, "misses")) > 0)
		invocation_print(invocation, "%7s  %s", "ASKED", "WORKLOAD");
	json_array_foreach(json_object_get(reply, "misses"), i, miss)
		if (print_miss(invocation, miss, err) < 0)
			return failure(err);
	return 0;
}

const struct command misses_command = {
	.name = "misses",
	.synopsis = "",
	.summary = "List the queries that got less than an exact answer",
	.options = OPTIONS(&clear_option),
	.run = run_misses,
};
