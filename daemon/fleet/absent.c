/* Takes the place of the member in a build without NATS, where no engine ever has a fleet. */
#include "daemon/fleet/fleet.h"

static int refuse(struct error *err)
{
	return fail_input(err, "this autotuned was built without NATS, so it cannot join a fleet; "
			       "install libnats-dev, and build it again");
}

int fleet_start(struct engine *engine, struct error *err)
{
	(void)engine;
	return refuse(err);
}

void fleet_leave(struct fleet *fleet)
{
	(void)fleet;
}

void fleet_free(struct fleet *fleet)
{
	(void)fleet;
}

int fleet_check_link(struct fleet *fleet, struct error *err)
{
	(void)fleet;
	return refuse(err);
}

size_t fleet_count_peers(struct fleet *fleet, const struct device *device)
{
	(void)fleet, (void)device;
	return 0;
}

size_t fleet_count_for_target(struct fleet *fleet, const struct target *target)
{
	(void)fleet, (void)target;
	return 0;
}

int fleet_describe(struct fleet *fleet, json_t **out, struct error *err)
{
	(void)fleet, (void)out;
	return refuse(err);
}

int fleet_add_metrics(struct fleet *fleet, struct text *page, struct error *err)
{
	(void)fleet, (void)page;
	return refuse(err);
}
