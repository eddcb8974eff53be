#include "protocol/package.h"

#include <ctype.h>

#define MAX_NAME_BYTES 100

int package_check_name(const char *name, const char *version, struct error *err)
{
	if (!*name)
		return fail_input(err, "it has no name: a log must be called as TopHub's are, such "
				       "as cuda_v0.10.log");
	if (!is_plain_word(name) || !isalnum((unsigned char)*name) || strlen(name) > MAX_NAME_BYTES)
		return fail_input(
			err, "'%s' is no package's name: use letters, digits and \"_.+-\"", name);
	if (!isdigit((unsigned char)*version) || version[strspn(version, "0123456789.")] ||
	    strlen(version) > MAX_NAME_BYTES)
		return fail_input(err, "'%s' is no version: use numbers and dots, such as 1.2",
				  version);
	return 0;
}

int version_compare(const char *a, const char *b)
{
	while (*a || *b) {
		unsigned long long x = strtoull(a, NULL, 10), y = strtoull(b, NULL, 10);

		if (x != y)
			return x < y ? -1 : 1;
		a = strchrnul(a, '.');
		b = strchrnul(b, '.');
		a += *a == '.';
		b += *b == '.';
	}
	return 0;
}

int package_compare(const json_t *installed, const json_t *offered, struct error *err)
{
	const char *name = json_get_string(installed, "name"),
		   *version = json_get_string(installed, "version");
	const char *from = json_get_string(installed, "repository"),
		   *now_from = json_get_string(offered, "repository");
	int order = version_compare(json_get_string(offered, "version"), version);

	if (streq(json_get_string(installed, "sha256"), json_get_string(offered, "sha256")))
		return 0;
	if (!streq(from, now_from) && !streq(from, FROM_A_FILE) && !streq(now_from, FROM_A_FILE))
		return fail_input(err, "%s is installed from %s; remove it to take it from %s",
				  name, from, now_from);
	if (order < 0)
		return fail_input(
			err, "version %s is older than the installed %s; remove that to go back",
			json_get_string(offered, "version"), version);
	if (order == 0)
		return fail_input(
			err,
			"version %s is installed with another hash, so one of the two was changed; "
			"remove it to take this one",
			version);
	return 1;
}
