/* One download, by autotune-fetch. libcurl would add 8 ms to each start of a private engine. */
#pragma once

#include "base/cancel.h"
#include "base/json.h"
#include "daemon/engine/settings.h"

struct download {
	const struct download_settings *settings;
	const struct cancel_token *cancel;
	const char *url;
	uint64_t max_bytes;
	const json_t *known; /* an earlier result, or NULL; an unchanged file is not sent again */
	int fd;		     /* an empty file */
	int (*progress)(void *context, int64_t bytes, int64_t total, struct error *err);
	void *context;
};

/* Gives {"url", "modified", "etag", "last_modified"}. */
int fetch(const struct download *download, json_t **result, struct error *err);
