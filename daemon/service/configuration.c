#include "daemon/service/configuration.h"

#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/paths.h"
#include "daemon/workers/devices.h"
#include "task/task.h"

struct edition {
	struct settings settings;
	struct edition *earlier; /* kept, since jobs and requests may still read it */
};

static void edition_free(struct edition *edition)
{
	while (edition) {
		struct edition *earlier = edition->earlier;

		settings_free(&edition->settings);
		free(edition);
		edition = earlier;
	}
}

DEFINE_CLEANUP(struct edition, edition_free)
#define autoedition CLEANUP(edition_freep) struct edition

/* Fills an empty setting from one of systemd's lists of directories. */
static int default_to_first(struct settings *settings, const char **setting, const char *variable,
			    struct error *err)
{
	const char *list = env_value(variable);

	if (*setting || !list)
		return 0;
	*setting = arena_strndup(&settings->arena, list, strcspn(list, ":"));
	return *setting ? 0 : fail_memory(err);
}

static int read_edition(const struct configuration *configuration, struct edition **out,
			struct error *err)
{
	const struct overrides *given = &configuration->given;
	struct settings *settings;

	*out = xcalloc(1, sizeof(**out));
	settings = &(*out)->settings;
	if (settings_load(settings, given->config, err) < 0)
		return failure(err);
	settings->store = given->store ? given->store : settings->store;
	settings->devices = given->devices ? given->devices : settings->devices;
	settings->fleet.url = given->fleet ? given->fleet : settings->fleet.url;
	settings->socket = given->socket      ? given->socket
			   : settings->socket ? settings->socket
					      : SYSTEM_SOCKET;
	/* A private engine may run within some other service, whose directories those are. */
	if (configuration->engine->is_private)
		return 0;
	if (default_to_first(settings, &settings->store, "STATE_DIRECTORY", err) < 0)
		return failure(err);
	return default_to_first(settings, &settings->scratch, "CACHE_DIRECTORY", err);
}

static void publish(struct configuration *configuration, struct edition *edition)
{
	edition->earlier = configuration->newest;
	configuration->newest = edition;
	configuration->engine->settings = &edition->settings;
}

int configuration_load(struct configuration *configuration, struct error *err)
{
	autoedition *edition = NULL;

	if (read_edition(configuration, &edition, err) < 0)
		return failure(err);
	publish(configuration, STEAL(edition));
	return 0;
}

void configuration_free(struct configuration *configuration)
{
	edition_free(STEAL(configuration->newest));
}

static bool differ(const char *a, const char *b)
{
	return a && b ? !streq(a, b) : a != b;
}

static void note_if(bool has_changed, const char *name)
{
	if (has_changed)
		log_warning("%s changes only with a restart", name);
}

static bool fleets_differ(const struct fleet_settings *a, const struct fleet_settings *b)
{
	return differ(a->url, b->url) || differ(a->name, b->name) ||
	       a->takeover_after != b->takeover_after || a->attempts != b->attempts ||
	       a->replicas != b->replicas || a->keep_log != b->keep_log ||
	       differ(a->user, b->user) || differ(a->password_file, b->password_file) ||
	       differ(a->token_file, b->token_file) ||
	       differ(a->credentials_file, b->credentials_file) || differ(a->ca_file, b->ca_file) ||
	       differ(a->certificate_file, b->certificate_file) || differ(a->key_file, b->key_file);
}

/* These are acted on once, at the start, and the settings must go on saying what is so. */
static void keep_what_is_fixed(struct settings *fresh, const struct settings *present)
{
	note_if(differ(fresh->store, present->store), "[daemon] store");
	fresh->store = present->store;
	note_if(differ(fresh->socket, present->socket), "[daemon] socket");
	fresh->socket = present->socket;
	note_if(differ(fresh->metrics_listen, present->metrics_listen), "[daemon] metrics_listen");
	fresh->metrics_listen = present->metrics_listen;
	note_if(!CPU_EQUAL(&fresh->reserved_cores, &present->reserved_cores),
		"[measure] reserved_cores");
	fresh->reserved_cores = present->reserved_cores;
	note_if(fleets_differ(&fresh->fleet, &present->fleet), "[fleet]");
	fresh->fleet = present->fleet;
}

int configuration_reload(struct configuration *configuration, struct error *err)
{
	autoedition *edition = NULL;

	if (read_edition(configuration, &edition, err) < 0)
		return failure(err);
	keep_what_is_fixed(&edition->settings, &configuration->newest->settings);
	log_info("reloaded %s", edition->settings.file ? edition->settings.file : "the defaults");
	publish(configuration, STEAL(edition));
	configuration->wants_probe = true;
	return 0;
}

int configuration_probe_devices(struct engine *engine, struct error *err)
{
	for (size_t i = 0; i < BACKEND_COUNT && engine->stop == STOP_NONE; i++)
		if (devices_probe(engine->devices, backend_kinds[i].name, err) < 0)
			return failure(err);
	return 0;
}

static void *probe_thread(void *context)
{
	struct configuration *configuration = context;
	struct error err;

	if (configuration_probe_devices(configuration->engine, &err) < 0)
		log_error("%s", err.message);
	configuration->is_probing = false;
	eventfd_write(configuration->engine->wake_fd, 1);
	return NULL;
}

void configuration_await_probe(struct configuration *configuration)
{
	if (configuration->has_prober)
		pthread_join(configuration->prober, NULL);
	configuration->has_prober = false;
}

bool configuration_has_settled(struct configuration *configuration)
{
	if (configuration->is_probing)
		return false;
	configuration_await_probe(configuration);
	if (!configuration->wants_probe)
		return true;
	configuration->is_probing = true;
	if (pthread_create(&configuration->prober, NULL, probe_thread, configuration) == 0) {
		configuration->has_prober = true;
		configuration->wants_probe = false;
	} else {
		configuration->is_probing = false; /* The next call tries again. */
	}
	return false;
}

void configuration_watch_compiler(struct configuration *configuration)
{
	if (configuration->is_probing ||
	    !devices_compiler_has_changed(configuration->engine->devices))
		return;
	configuration->wants_probe = true;
	configuration_has_settled(configuration);
}
