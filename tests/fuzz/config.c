/* The daemon's config file. */
#include "daemon/engine/settings.h"
#include "protocol/minisign.h"
#include "tests/fuzz/fuzz.h"

#define PATH "fuzzed.conf"

bool fuzz_config(const struct text *input)
{
	CLEANUP(settings_free) struct settings settings = { 0 };
	struct public_key key;

	put_file(PATH, input);
	if (!accepted(settings_load(&settings, PATH, &fuzz_error))) {
		must(strstr(fuzz_error.message, PATH));
		return false;
	}
	must(*settings.compiler && settings.compile_jobs > 0 && settings.lock_wait > 0);
	must(settings.download.max_bytes > 0 && settings.download.timeout > 0);
	must(settings.limits.connections > 0 && settings.limits.jobs > 0);
	must(settings.fleet.takeover_after >= 1 &&
	     !settings.fleet.user == !settings.fleet.password_file);
	for (const struct repository *r = settings.download.repositories; r; r = r->next) {
		must(is_plain_word(r->name) && accepted(settings_check_url(r->url, &fuzz_error)));
		must(accepted(public_key_parse(r->key, &key, &fuzz_error)));
	}
	return true;
}
