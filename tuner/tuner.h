/* Turns a budget into trials. */
#pragma once

#include "tuner/confirmation.h"

/* 0 when out of budget or cancelled, if any config works. ERR_STOPPED on STOP_NOW. */
int tune(const struct tuning *tuning, struct error *err);
/* Only makes the trials, and decides nothing. ERR_STOPPED may leave some pending in the history. */
int tune_trials(const struct tuning *tuning, struct error *err);

/*
 * Races @config against the default under the filter, which comes first, and unless one fails,
 * measures its @gain. Records nothing.
 */
int tune_compare(const struct tuning *tuning, const struct config *config, struct race_result *out,
		 struct gain *gain, struct error *err);
