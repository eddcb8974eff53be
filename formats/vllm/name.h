/* The name of a table's file, which is all that tells its workload and its GPU. */
#pragma once

#include <limits.h>

#include "base/error.h"

#define DEVICE_FIELD "device_name="

/* The file is called SIZES,device_name=DEVICE,OPTIONS.json, or ..._down.json. */
struct table_name {
	char sizes[NAME_MAX + 1];
	char device[NAME_MAX + 1];
	char options[NAME_MAX +
		     1]; /* each after a comma, and without the space that SGLang puts in */
	bool is_moe;	 /* or else it is of a block matmul */
	bool is_down;	 /* of an MoE layer's second product */
};

/* ERR_INPUT says what is wrong with @file, which has no folder. */
int table_name_parse(const char *file, struct table_name *out, struct error *err);
/* A new string: what vLLM calls the table of that workload on @device. */
char *table_name_for(const struct table_name *name, const char *device);
/* Orders workloads, whatever their devices. */
int table_name_compare_workloads(const struct table_name *a, const struct table_name *b);
