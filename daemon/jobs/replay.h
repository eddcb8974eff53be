/* A job whose device is a recording: the search is the real one, and each outcome is looked up. */
#pragma once

#include "daemon/jobs/recorder.h"

/*
 * Makes @order a replay of a recording's @trials. Its request gains them in a compact form, so the
 * job can be resumed like any other.
 */
int replay_attach(struct job_plan *spec, const json_t *trials, struct error *err);
/* Sets the list of an order that was read from such a request. */
int replay_list(struct job_plan *spec, struct error *err);
/* Returns what tune() does. */
int replay_run(struct recorder *recorder, const struct tuning *tuning, struct error *err);
