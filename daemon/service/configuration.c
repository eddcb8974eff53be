#include "daemon/service/configuration.h"

#include <sys/eventfd.h>

#include "base/cancel.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/paths.h"
#include "daemon/workers/devices.h"
#include "task/backend_kind.h"

struct settings_version {
	struct settings settings;
	struct settings_version *earlier; /* kept, since jobs and requests may still read it */
};

/* Fills an empty setting from one of systemd's lists of directories. */
static void default_to_first(struct settings *settings, const char **setting, const char *variable)
{
	char *list;

	if (*setting || !env_value(variable))
		return;
	list = xarena_strdup(&settings->arena, env_value(variable));
	*setting = strsep(&list, ":");
}

static int read_settings(const struct configuration *configuration, struct settings *settings,
			 struct error *err)
{
	const struct overrides *given = &configuration->given;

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
	default_to_first(settings, &settings->store, "STATE_DIRECTORY");
	default_to_first(settings, &settings->scratch, "CACHE_DIRECTORY");
	return 0;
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

int configuration_load(struct configuration *configuration, struct error *err)
{
	autofree struct settings_version *version = xcalloc(1, sizeof(*version));
	struct settings *settings = &version->settings;

	if (read_settings(configuration, settings, err) < 0) {
		settings_free(settings);
		return failure(err);
	}
	version->earlier = configuration->newest;
	if (version->earlier) {
		keep_what_is_fixed(settings, &version->earlier->settings);
		log_info("reloaded %s", settings->file ? settings->file : "the defaults");
		configuration->wants_probe = true;
	}
	configuration->newest = STEAL(version);
	configuration->engine->settings = settings;
	return 0;
}

void configuration_free(struct configuration *configuration)
{
	while (configuration->newest) {
		autofree struct settings_version *version = configuration->newest;

		configuration->newest = version->earlier;
		settings_free(&version->settings);
	}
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
