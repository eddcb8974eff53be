/* Asks an engine whether a locked answer still holds. */
#pragma once

#include "client/ask.h"

/* ERR_NO_ANSWER if a daemon or a store, where there is one, has since found the config wrong. */
int lock_confirm(struct connection *connection, const struct question *question,
		 const struct reply *locked, struct error *err);
/* The same only for --require exact on OpenCL and CUDA, whose versions only an engine can tell. */
int lock_confirm_device(struct connection *connection, const struct question *question,
			const struct reply *locked, struct error *err);
