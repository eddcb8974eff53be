/* Brings single packages in, from a TopHub mirror or a signed repository. */
#pragma once

#include "base/cancel.h"
#include "daemon/engine/engine.h"

struct puller {
	struct engine *engine;
	uint64_t job;
	const struct cancel_token *cancel;
	json_t *results; /* a report for each package */
	struct job_download download;
};

/* For a reply: a mirror's URL is kept whole for the next pull, which may be another user's. */
void package_hide_password(json_t *package);
/* *@out is NULL if it is not installed. */
int puller_installed(struct puller *puller, const char *name, json_t **out, struct error *err);
int pull_from_tophub(struct puller *puller, const char *location, const char *name,
		     const char *version, struct error *err);
/* Gives the repository's index, whose signature and serial have been checked. */
int pull_index(struct puller *puller, const struct repository *repository, json_t **index,
	       struct error *err);
/* @entry is one of that index's "packages". */
int pull_from_repository(struct puller *puller, const struct repository *repository, json_t *entry,
			 struct error *err);
