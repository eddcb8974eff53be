/* What `autotune report` draws. docs/report.md describes the JSON. */
#pragma once

#include "daemon/engine/engine.h"
#include "store/records/selection.h"

/* Its size is bounded, and "left_out" counts what did not fit. An empty store is no error. */
int report_make(struct engine *engine, const struct selection *selection,
		const struct cancel_token *cancel, json_t **out, struct error *err);
