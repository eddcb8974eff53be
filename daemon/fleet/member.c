#include "daemon/fleet/member.h"

#include "base/clock.h"
#include "base/log.h"

#define FIRST_TRY_SECONDS 1

void text_add_message(struct text *text, const struct fleet *fleet, json_t *fields)
{
	autojson *message = json_pack("{s:i, s:s, s:s}", "protocol", FLEET_PROTOCOL, "member",
				      fleet->member.string, "host", fleet->host);

	json_object_update_new(message, fields);
	text_add_json(text, message, JSON_COMPACT);
}

int fleet_refuse(struct fleet *fleet, const char *what, struct error *err)
{
	if (err->kind == ERR_FAILED || err->kind == ERR_NO_SPACE)
		return failure(err);
	fleet->counters[COUNTER_REFUSED]++;
	log_warning("%s from the fleet is refused: %s", what, err->message);
	return 0;
}

void fleet_await_first_try(const struct fleet *fleet)
{
	double until = clock_now() + FIRST_TRY_SECONDS;

	while (!fleet->has_tried && clock_now() < until)
		clock_sleep(0.01);
}

int fleet_require_link(struct fleet *fleet, struct error *err)
{
	fleet_await_first_try(fleet);
	if (fleet->is_connected)
		return 0;
	pthread_mutex_lock(&fleet->mutex);
	error_set(err, ERR_FAILED, "this host is cut off from the fleet at %s: %s", fleet->url.data,
		  fleet->problem.message);
	pthread_mutex_unlock(&fleet->mutex);
	return ERR_FAILED;
}
