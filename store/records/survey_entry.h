/* The survey's reading of single entries, for walks in short reads. */
#pragma once

#include "store/records/index.h"
#include "store/records/survey.h"

/* 1 if the entry of TABLE_NAMES stands for a live series of @task, or with NULL, of any. */
int survey_name_entry(const struct scan *entry, const char *task, struct surveyed *out);
/* 1 with the entry of TABLE_RANKS as a trial, or 0 if it is of another tier. */
int survey_rank_entry(const struct scan *entry, enum tier tier, json_t **out);
