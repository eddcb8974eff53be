#include "report/page/html.h"

#include <assert.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>

#include "expr/value.h"

/* U+202A to U+202E and U+2066 to U+2069, which would show the text after them in another order. */
static bool is_bidi_control(const char *at)
{
	unsigned char last = at[0] == '\xe2' && at[1] ? (unsigned char)at[2] : 0;

	return (last >= 0xaa && last <= 0xae && at[1] == '\x80') ||
	       (last >= 0xa6 && last <= 0xa9 && at[1] == '\x81');
}

static void add_escaped(struct text *page, const char *string)
{
	for (; *string; string++) {
		if (strchr("&<>\"'", *string)) {
			text_printf(page, "&#%d;", *string);
		} else if ((unsigned char)*string < ' ' || *string == 0x7f) {
			text_add(page, strchr("\t\n\r", *string) ? " " : "\ufffd");
		} else if (is_bidi_control(string)) {
			text_add(page, "\ufffd");
			string += 2;
		} else {
			text_add_bytes(page, string, 1);
		}
	}
}

void html_printf(struct text *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (size_t plain; format[plain = strcspn(format, "%")];) {
		size_t length = strspn(format + plain + 1, ".0123456789z") + 2;
		char conversion[16], kind = format[plain + length - 1];

		assert(length < sizeof(conversion) && kind && strchr("s%ufg", kind));
		snprintf(conversion, sizeof(conversion), "%.*s", (int)length, format + plain);
		text_add_bytes(page, format, plain);
		if (kind == 's')
			add_escaped(page, va_arg(args, const char *));
		else if (kind == '%')
			text_add(page, "%");
		else if (kind == 'u')
			text_printf(page, "%zu", va_arg(args, size_t));
		else
			text_printf(page, conversion, va_arg(args, double));
		format += plain + length;
	}
	text_add(page, format);
	va_end(args);
}

void html_add_value(struct text *page, const json_t *value)
{
	autotext text = { 0 };
	struct value simple;

	if (value && value_from_json(value, &simple))
		text_add_value(&text, simple);
	else
		text_add_json(&text, value, JSON_COMPACT);
	add_escaped(page, text_string(&text));
}

void html_add_pairs(struct text *page, json_t *pairs, const json_t *skipped)
{
	const char *name;
	json_t *value;

	json_object_foreach(pairs, name, value) {
		if (json_object_get(skipped, name))
			continue;
		html_printf(page, "<span class=\"pair\">%s=<b>", name);
		html_add_value(page, value);
		html_printf(page, "</b></span> ");
	}
}

void html_start(struct text *page, const char *title, const char *style)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	char encoded[sodium_base64_ENCODED_LEN(sizeof(hash), sodium_base64_VARIANT_ORIGINAL)];

	crypto_hash_sha256(hash, (const unsigned char *)style, strlen(style));
	sodium_bin2base64(encoded, sizeof(encoded), hash, sizeof(hash),
			  sodium_base64_VARIANT_ORIGINAL);
	html_printf(page,
		    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		    "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
		    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		    "<title>%s</title>\n<style>",
		    encoded, title);
	text_add(page, style);
	text_add(page, "</style>\n</head>\n<body>\n");
}
