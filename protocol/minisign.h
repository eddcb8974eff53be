/* Ed25519 keys and signatures in minisign's file formats, so that it can work with them too. */
#pragma once

#include <sodium.h>

#include "base/text.h"

#define KEY_ID_BYTES 8

struct public_key {
	uint8_t algorithm[2], id[KEY_ID_BYTES], key[crypto_sign_PUBLICKEYBYTES];
};

struct secret_key {
	uint8_t id[KEY_ID_BYTES], key[crypto_sign_SECRETKEYBYTES];
};

/* Takes the line of base64, or the whole .pub file. */
int public_key_parse(const char *text, struct public_key *out, struct error *err);
/* @password may be NULL; a key that needs one then gives ERR_FORBIDDEN. */
int secret_key_parse(const char *text, const char *password, struct secret_key *out,
		     struct error *err);
/* Adds the two files of a new pair. The secret one has no password. */
int key_pair_generate(struct text *secret_file, struct text *public_file, struct error *err);

void text_add_signature(struct text *file, const struct secret_key *key, const struct text *message,
			const char *comment);
int signature_verify(const char *file, const struct public_key *key, const struct text *message,
		     struct error *err);

struct sha256_hex {
	char string[2 * crypto_hash_sha256_BYTES + 1];
};

/* Of a whole open file. Its offset is left at the start. */
int file_sha256(int fd, struct sha256_hex *out, struct error *err);
