/* The part of a command line that get, explain and lock share. */
#pragma once

#include "cli/command.h"
#include "lib/local_query.h"

#define QUERY_SYNOPSIS "TASK [DIM=VALUE...] | --workload JSON"
#define QUERY_OPTION_GROUP                                                                 \
	&device_option, &target_option, &compiler_option, &workload_option, &cache_option, \
		FILTER_OPTION_GROUP, &require_option

/* Only `get` takes it. */
extern const struct option_spec query_timeout_option;

/* A request that was read from the command line owns its shape. */
void query_words_free(struct query_request *request);
#define autoquerywords CLEANUP(query_words_free) struct query_request

int query_words_read(const struct invocation *invocation, struct query_request *request,
		     struct error *err);
const char *invocation_lock_path(const struct invocation *invocation);
