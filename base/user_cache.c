#include "base/user_cache.h"

#include "base/digest.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/paths.h"

/* Keys share this many files, which bounds the cache with no sweeping. */
#define SLOTS 4096
#define MAX_ENTRY_BYTES 65536

/* NULL if the user has no home. */
static char *slot_path(const struct digest *key)
{
	const char *cache = env_value("XDG_CACHE_HOME"), *home = env_value("HOME");

	if (!cache && !home)
		return NULL;
	return format_string("%s%s/autotuned-notes/%03x", cache ? cache : home,
			     cache ? "" : "/.cache", (key->bytes[0] << 8 | key->bytes[1]) % SLOTS);
}

bool user_cache_get(const struct text *key, struct text *out)
{
	struct digest digest = digest_of(text_string(key), key->length);
	autofree char *path = slot_path(&digest);
	autotext slot = { 0 };
	struct error ignored;
	const char *value;

	if (key->failed || !path || file_read(path, MAX_ENTRY_BYTES, &slot, &ignored) < 0)
		return false;
	value = after_prefix(text_string(&slot), digest_hex(&digest).string);
	if (!value || !*value)
		return false;
	text_add(out, value);
	return true;
}

void user_cache_put(const struct text *key, const char *value)
{
	struct digest digest = digest_of(text_string(key), key->length);
	autofree char *path = slot_path(&digest);
	autofree char *dir = path ? path_beside(path, "") : NULL;
	autotext slot = { 0 };
	struct error ignored;

	text_printf(&slot, "%s%s", digest_hex(&digest).string, value);
	if (dir && !key->failed && !slot.failed && directory_create(dir, &ignored) == 0)
		file_update(path, &slot, &ignored);
}

void text_add_file_stamp(struct text *text, const struct stat *status)
{
	text_printf(text, "%jx-%jx-%jx.%lx-%jx.%lx", (uintmax_t)status->st_ino,
		    (uintmax_t)status->st_size, (uintmax_t)status->st_mtim.tv_sec,
		    status->st_mtim.tv_nsec, (uintmax_t)status->st_ctim.tv_sec,
		    status->st_ctim.tv_nsec);
}
