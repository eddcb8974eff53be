/* The routes that say whether the daemon is well, and which devices it has. */
#include "daemon/api/handlers.h"
#include "daemon/fleet/fleet.h"
#include "daemon/workers/devices.h"
#include "store/store.h"

int api_get_health(struct request *request, struct error *err)
{
	if (store_check_health(request->engine->store, err) < 0)
		return failure(err);
	return request_reply(request,
			     json_pack("{s:s, s:s, s:i}", "status", "ok", "version",
				       PACKAGE_VERSION, "store_format", STORE_FORMAT),
			     err);
}

static int add_fleet(struct engine *engine, json_t *reply, struct error *err)
{
	const struct device *device;
	json_t *json;
	size_t i;

	if (fleet_describe(engine->fleet, &json, err) < 0)
		return failure(err);
	json_object_set_new(reply, "fleet", json);
	json_array_foreach(json_object_get(reply, "devices"), i, json) {
		if (devices_find(engine->devices, json_get_string(json, "id"), &device, err) < 0)
			return failure(err);
		json_object_set_new(
			json, "peers",
			json_integer((json_int_t)fleet_count_peers(engine->fleet, device)));
	}
	return 0;
}

int api_get_devices(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	autojson *reply = NULL;

	if (devices_to_json(engine->devices, &reply, err) < 0 ||
	    (engine->fleet && add_fleet(engine, reply, err) < 0))
		return failure(err);
	return request_reply(request, STEAL(reply), err);
}
