#include "tests/support/cards.h"

#include "measure/device/accelerator.h"

json_t *card_like(const char *target)
{
	const struct accelerator card = { .backend = "cuda",
					  .name = "card",
					  .vendor = "NVIDIA",
					  .compiler = "NVRTC",
					  .driver = "none",
					  .is_gpu = true };
	json_t *devices = keep_json(json_array());

	accelerator_describe(&card, devices);
	json_object_set_new(at(devices, "0"), "target", json_string(target));
	return at(devices, "0");
}

json_t *real_card(void)
{
	json_t *listing = run_ok("autotune devices --json").json, *device;
	size_t i;

	json_array_foreach(at(listing, "devices"), i, device)
		if (streq(string_at(device, "backend"), "cuda"))
			return device;
	expect(!env_value("TEST_BACKEND"), "there is no CUDA device in %s", dump(listing));
	skip();
	abort();
}
