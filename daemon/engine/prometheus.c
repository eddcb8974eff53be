#include "daemon/engine/prometheus.h"

#include <math.h>

void prometheus_begin(struct text *page, const char *name, const char *type, const char *help)
{
	text_printf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void prometheus_add_number(struct text *text, double number)
{
	if (isinf(number))
		text_add(text, number > 0 ? "+Inf" : "-Inf");
	else if (number == floor(number))
		text_printf(text, "%.0f", number);
	else
		text_add_real(text, number);
}

static void add_label_value(struct text *page, const char *value)
{
	autotext valid = { 0 };

	text_add_utf8(&valid, value);
	for (const char *at = text_string(&valid); *at; at++) {
		if (strchr("\\\"\n", *at))
			text_add(page, "\\");
		text_add_bytes(page, *at == '\n' ? "n" : at, 1);
	}
}

void prometheus_add(struct text *page, const char *name, const char *const *labels, double value)
{
	text_add(page, name);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		text_printf(page, "%s%s=\"", i > 0 ? "," : "{", labels[i]);
		add_label_value(page, labels[i + 1]);
		text_add(page, labels[i + 2] ? "\"" : "\"}");
	}
	text_add(page, " ");
	prometheus_add_number(page, value);
	text_add(page, "\n");
}

void prometheus_add_single(struct text *page, const char *name, const char *type, const char *help,
			   double value)
{
	prometheus_begin(page, name, type, help);
	prometheus_add(page, name, NULL, value);
}
