/* Tuned ranges. They are kept with the verdicts, and so travel as those do. */
#pragma once

#include "store/records/tuned_range.h"
#include "task/workload/range_geometry.h"

/* The sizes of @shapes at @point. */
struct shape_key shape_key_at(struct ranged_shape shapes, struct range_point point);

/* Stores what a job here has found, in place of any earlier range of that shape and setup. */
int ranges_add(struct txn *txn, const struct tuned_range *range);
/*
 * Moves a scan from ranges_scan() to the next range that may have sizes in common with @from to
 * @to. 1 with its JSON, which the caller frees, or 0.
 */
int ranges_next(struct scan *scan, const struct shape_key *from, const struct shape_key *to,
		json_t **json, struct tuned_range *out);
struct scan ranges_scan(struct txn *txn, const struct digest *family);
/* For any entry of TABLE_VERDICTS: 1 if it is a range that counts, as ranges_next() gives it. */
int ranges_decode(const struct scan *entry, json_t **json, struct tuned_range *out);

/* Appends the JSON shape of each series of @task under @setup to @shapes. */
int ranges_list_shapes(struct txn *txn, const struct task *task, const struct setup *setup,
		       json_t *shapes);
