/* What export and pack share. */
#pragma once

#include "client/command.h"

#define TRANSFER_SECONDS (24 * 3600.0)

/* Writes the store's records to @fd, for the invocation's --target and --name. @version may be
 * NULL. */
static inline int transfer_export(struct invocation *invocation, const char *format,
				  const char *version, int fd, struct error *err)
{
	const char *const parameters[][2] = {
		{ "?format=", format },
		{ "&target=", invocation->options[OPTION_TARGET] },
		{ "&name=", invocation->options[OPTION_NAME] },
		{ "&version=", version },
	};
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/export");
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
		text_add(&path, parameters[i][0]);
		text_add_url_part(&path, parameters[i][1] ? parameters[i][1] : "");
	}
	if (text_check(&path, err) < 0)
		return failure(err);
	return connection_call(&invocation->connection,
			       &(struct http_call){ .method = "GET",
						    .path = path.data,
						    .timeout = TRANSFER_SECONDS,
						    .download = &fd },
			       &reply, err);
}
