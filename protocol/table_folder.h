/* What an export of vLLM's tables replies with: the files of a folder. */
#pragma once

#include "base/json.h"

struct table_folder {
	const char *device; /* as the tables' names spell it */
	json_t *tables;	    /* each file's name, and its text */
	json_t *borrowed;   /* the names of those that are, each with a list of its sources */
	int64_t left_out;   /* workloads whose relatives' configs do not fit */
};

json_t *table_folder_to_json(const struct table_folder *folder);
/* *@out borrows from @json. No name in it leads out of a folder. */
int table_folder_from_json(json_t *json, struct table_folder *out, struct error *err);
