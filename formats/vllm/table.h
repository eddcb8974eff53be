/*
 * A table of vLLM's or SGLang's: the winning config for each batch size, with no times. The store
 * and packages keep it whole, as one line that no query can find:
 *
 *     {"vllm_table":FILE NAME,"text":CONTENT}
 */
#pragma once

#include "formats/vllm/name.h"
#include "store/records/record.h"

#define TABLE_FIELD "vllm_table"
#define MAX_TABLE_KIB 128

struct vllm_table {
	json_t *line; /* owns the two strings */
	const char *file, *text;
	struct table_name name;
	json_t *content; /* the text, parsed */
};

void vllm_table_free(struct vllm_table *table);
#define autovllm_table CLEANUP(vllm_table_free) struct vllm_table

/* These check the name and the content. Start from a zeroed table, and free it after an error. */
int vllm_table_read(const char *file, const char *text, struct vllm_table *out, struct error *err);
int vllm_table_read_line(const char *line, size_t length, struct vllm_table *out,
			 struct error *err);

/* The batch size that a key of the content stands for, or 0. */
int64_t batch_size_of(const char *key);

void text_add_table_line(struct text *text, const struct vllm_table *table);
bool is_table_line(const MDB_val *stored);
/* Fills in @out from its "line", which is such a table's. */
int record_read_table(struct record_reader *reader, struct record *out, struct error *err);
