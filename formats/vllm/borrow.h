/* Makes a table for a GPU out of its relatives' tables of one workload. */
#pragma once

#include "formats/vllm/recipient.h"
#include "formats/vllm/table.h"

struct stored_table {
	struct vllm_table table;
	char *package; /* or NULL */
	struct gpu gpu;
	double distance; /* from the recipient */
};

/*
 * @relatives are nearest first. False if the configs that fit do not span the batch sizes.
 * Otherwise adds the table to @text, and a {"table", "package", "sizes"} for each donor to the list
 * @sources.
 */
bool borrow_table(const struct recipient *recipient, const struct stored_table *relatives,
		  size_t count, struct text *text, json_t *sources);
