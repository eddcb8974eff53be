/* Prometheus's text format. */
#pragma once

#include "base/text.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Names and values in turn. A value may be any string. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Begins a family. All its samples must follow before the next begins. */
void prometheus_begin(struct text *page, const char *name, const char *type, const char *help);
/* @labels may be NULL. */
void prometheus_add(struct text *page, const char *name, const char *const *labels, double value);
/* A family of one sample. */
void prometheus_add_single(struct text *page, const char *name, const char *type, const char *help,
			   double value);
void prometheus_add_number(struct text *text, double number);
