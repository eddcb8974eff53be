#include "base/digest.h"

#include <sodium.h>

/* Hashing works without sodium_init(), which only selects faster code and costs start-up time. */
struct digest digest_of(const void *bytes, size_t count)
{
	struct digest digest;

	crypto_generichash(digest.bytes, sizeof(digest.bytes), bytes, count, NULL, 0);
	return digest;
}

int digest_of_text(const struct text *text, struct digest *out, struct error *err)
{
	*out = digest_of(text_string(text), text->length);
	return text_check(text, err);
}

struct digest_hex digest_hex(const struct digest *digest)
{
	struct digest_hex hex;

	sodium_bin2hex(hex.string, sizeof(hex.string), digest->bytes, sizeof(digest->bytes));
	return hex;
}

int digest_parse(const char *field, const char *hex, struct digest *out, struct error *err)
{
	if (strlen(hex) != 2 * sizeof(*out) ||
	    sodium_hex2bin(out->bytes, sizeof(*out), hex, strlen(hex), NULL, NULL, NULL) < 0)
		return fail_input(err, "\"%s\" must be 32 hexadecimal digits", field);
	return 0;
}
