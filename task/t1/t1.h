/* T1, the task format of Kernel Tuner and KTT, translated into ours. docs/t1.md has the rules. */
#pragma once

#include "base/json.h"

bool t1_recognise(const json_t *document);

/*
 * Makes a definition for task_parse(). Files are read relative to @path; if that is NULL none is
 * opened, and the document must carry them. A fault in the space is an error. One that only keeps
 * the kernel from running, such as a missing file, goes into the definition's "cannot_run".
 */
int t1_translate(json_t *document, const char *path, json_t **out, struct error *err);
