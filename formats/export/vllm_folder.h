/* The tables for one GPU: its own, and those that it borrows from its relatives. */
#pragma once

#include "formats/export/export.h"

/* Writes a struct table_folder, which the client makes a folder of. */
int export_vllm_folder(struct store *store, const struct export *export, struct error *err);
