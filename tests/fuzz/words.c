/* The small parsers. Each gets the whole input. */
#include <math.h>

#include "base/clock.h"
#include "base/cores.h"
#include "cli/external/capture.h"
#include "protocol/minisign.h"
#include "protocol/package.h"
#include "task/autotvm.h"
#include "task/workload/filter.h"
#include "tests/fuzz/fuzz.h"

/* The seeds have this key's signature of this message. */
#define SIGNER "RWSiNdIigmPmJPSSRiJRmcqgOOHZW+J+9ucfg+FW+vE5hYWOZAHJOm1z"
#define SIGNED "index\n"

static bool read_duration(const char *word)
{
	double seconds, again;

	if (!accepted(duration_parse(word, &seconds, &fuzz_error)))
		return false;
	must(seconds > 0 && isfinite(seconds));
	if (seconds >= 1e-6) {
		must(accepted(
			duration_parse(duration_format(seconds).string, &again, &fuzz_error)));
		must(fabs(again - seconds) <= 0.01 * seconds);
	}
	return true;
}

static bool read_filter(const char *word)
{
	autojson *fields = json_object();
	struct filter filter, again;

	if (!accepted(filter_parse(word, NULL, &filter, &fuzz_error)))
		return false;
	must(accepted(filter_to_json(&filter, fields, &fuzz_error)));
	must(accepted(filter_from_json(fields, &again, &fuzz_error)));
	must(again.limits_workspace && again.workspace_limit == filter.workspace_limit);
	return true;
}

static bool read_cores(const char *word)
{
	autotext printed = { 0 };
	cpu_set_t cores, again;

	if (!accepted(cores_parse(word, &cores, &fuzz_error)))
		return false;
	text_add_cores(&printed, &cores);
	must(accepted(cores_parse(text_string(&printed), &again, &fuzz_error)));
	must(CPU_EQUAL(&cores, &again));
	return true;
}

static bool read_value(const char *word)
{
	struct value value = value_from_word(word);
	autotext printed = { 0 };
	autotext clean = { 0 };

	text_add_value(&printed, value);
	must(value_equal(value, value_from_word(text_string(&printed))));
	text_add_utf8(&clean, word);
	must(is_utf8(text_string(&clean)) && streq(text_string(&clean), word) == is_utf8(word));
	return value_is_number(value);
}

static bool read_package_name(const char *word)
{
	autofree char *name = NULL;
	autofree char *version = NULL;

	if (!tophub_split_name(word, &name, &version) ||
	    !accepted(package_check_name(name, version, &fuzz_error)))
		return false;
	must(!strchr(name, '/') && *name != '.' && !strchr(version, '/'));
	must(version_compare(version, version) == 0);
	must(version_compare(version, "1.2") == -version_compare("1.2", version));
	return true;
}

static bool read_key(const char *word)
{
	struct public_key public;
	struct secret_key secret;
	bool is_public = accepted(public_key_parse(word, &public, &fuzz_error));
	bool is_secret = accepted(secret_key_parse(word, NULL, &secret, &fuzz_error));

	must(!is_public || !is_secret);
	return is_public || is_secret;
}

static bool read_signature(const char *word)
{
	autotext message = { 0 };
	struct public_key key;

	text_add(&message, SIGNED);
	must(accepted(public_key_parse(SIGNER, &key, &fuzz_error)));
	if (!accepted(signature_verify(word, &key, &message, &fuzz_error)))
		return false;
	text_add(&message, " ");
	must(!accepted(signature_verify(word, &key, &message, &fuzz_error)));
	return true;
}

static bool read_last_number(const struct text *output)
{
	struct capture capture = { .fd = open_as_file(output) };
	autotext excerpt = { 0 };
	struct quantity number;

	must(lseek(capture.fd, 0, SEEK_SET) == 0);
	capture_drain(&capture);
	close_descriptor(&capture.fd);
	must(strlen(capture.bytes) == capture.length && !strchr(capture_last_line(&capture), '\n'));
	text_add_excerpt(&excerpt, &capture);
	must((excerpt.length == 0) == (capture.length == 0));
	if (!accepted(capture_last_number(&capture, &number, &fuzz_error)))
		return false;
	must(strpbrk(capture_last_line(&capture), "0123456789"));
	return true;
}

bool fuzz_words(const struct text *input)
{
	static bool (*const readers[])(const char *word) = {
		read_duration,	   read_filter, read_cores,	read_value,
		read_package_name, read_key,	read_signature,
	};
	bool is_taken = read_last_number(input);

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		is_taken |= readers[i](text_string(input));
	return is_taken;
}
