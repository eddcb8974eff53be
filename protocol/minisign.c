#include "protocol/minisign.h"

#include <endian.h>

#define TRUSTED_PREFIX "trusted comment: "
#define PREHASH_BYTES 64

struct secret_file {
	uint8_t algorithm[2], encryption[2], checksumming[2];
	uint8_t salt[crypto_pwhash_scryptsalsa208sha256_SALTBYTES], operations[8], memory[8];
	struct {
		struct secret_key key;
		uint8_t checksum[32];
	} encrypted;
};

struct signature {
	uint8_t algorithm[2], id[KEY_ID_BYTES], bytes[crypto_sign_BYTES];
};

static const char *line_after(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static const char *past_comment(const char *file)
{
	return after_prefix(file, "untrusted comment:") ? line_after(file) : file;
}

static bool decode_line(const char *line, void *out, size_t size)
{
	size_t length;

	return sodium_base642bin(out, size, line, strcspn(line, "\n"), " \r", &length, NULL,
				 sodium_base64_VARIANT_ORIGINAL) == 0 &&
	       length == size;
}

static void add_encoded_line(struct text *text, const void *bytes, size_t size)
{
	char line[sodium_base64_ENCODED_LEN(sizeof(struct secret_file),
					    sodium_base64_VARIANT_ORIGINAL)];

	text_add_line(text, sodium_bin2base64(line, sizeof(line), bytes, size,
					      sodium_base64_VARIANT_ORIGINAL));
}

int public_key_parse(const char *text, struct public_key *out, struct error *err)
{
	if (!decode_line(past_comment(text), out, sizeof(*out)) ||
	    memcmp(out->algorithm, "Ed", 2) != 0)
		return fail_input(err, "it is no public key: expected the line of a .pub file that "
				       "starts with RW");
	return 0;
}

static void checksum_of(const struct secret_file *file, uint8_t sum[32])
{
	crypto_generichash_state state;

	crypto_generichash_init(&state, NULL, 0, sizeof(file->encrypted.checksum));
	crypto_generichash_update(&state, file->algorithm, sizeof(file->algorithm));
	crypto_generichash_update(&state, (const uint8_t *)&file->encrypted.key,
				  sizeof(file->encrypted.key));
	crypto_generichash_final(&state, sum, sizeof(file->encrypted.checksum));
}

static uint64_t little_endian(const uint8_t bytes[8])
{
	uint64_t number;

	memcpy(&number, bytes, sizeof(number));
	return le64toh(number);
}

static int decrypt(struct secret_file *file, const char *password, struct error *err)
{
	uint8_t stream[sizeof(file->encrypted)], sum[sizeof(file->encrypted.checksum)];

	if (!password)
		return fail(err, ERR_FORBIDDEN, "the key needs its password");
	if (crypto_pwhash_scryptsalsa208sha256(stream, sizeof(stream), password, strlen(password),
					       file->salt, little_endian(file->operations),
					       little_endian(file->memory)) < 0)
		return fail_memory(err);
	for (size_t i = 0; i < sizeof(stream); i++)
		((uint8_t *)&file->encrypted)[i] ^= stream[i];
	checksum_of(file, sum);
	return sodium_memcmp(sum, file->encrypted.checksum, sizeof(sum)) == 0
		       ? 0
		       : fail_input(err, "the password is wrong");
}

int secret_key_parse(const char *text, const char *password, struct secret_key *out,
		     struct error *err)
{
	struct secret_file file;

	if (!decode_line(past_comment(text), &file, sizeof(file)) ||
	    memcmp(file.algorithm, "Ed", 2) != 0)
		return fail_input(err, "it is no secret key of minisign's or ours");
	if (file.encryption[0] && decrypt(&file, password, err) < 0)
		return failure(err);
	*out = file.encrypted.key;
	return 0;
}

int key_pair_generate(struct text *secret_file, struct text *public_file, struct error *err)
{
	struct secret_file secret = { .algorithm = { 'E', 'd' }, .checksumming = { 'B', '2' } };
	struct public_key public = { .algorithm = { 'E', 'd' } };

	if (sodium_init() < 0)
		return fail(err, ERR_FAILED, "there is no source of randomness");
	randombytes_buf(public.id, sizeof(public.id));
	memcpy(secret.encrypted.key.id, public.id, sizeof(public.id));
	crypto_sign_keypair(public.key, secret.encrypted.key.key);
	checksum_of(&secret, secret.encrypted.checksum);
	text_add_line(secret_file, "untrusted comment: autotune secret key");
	add_encoded_line(secret_file, &secret, sizeof(secret));
	text_add_line(public_file, "untrusted comment: autotune public key");
	add_encoded_line(public_file, &public, sizeof(public));
	return 0;
}

static void prehash(const struct text *message, uint8_t hash[PREHASH_BYTES])
{
	crypto_generichash(hash, PREHASH_BYTES, (const uint8_t *)text_string(message),
			   message->length, NULL, 0);
}

/* A second signature covers the first and the comment. */
static void add_commented(struct text *text, const struct signature *signature, const char *comment)
{
	text_add_bytes(text, signature->bytes, sizeof(signature->bytes));
	text_add_bytes(text, comment, strcspn(comment, "\r\n"));
}

void text_add_signature(struct text *file, const struct secret_key *key, const struct text *message,
			const char *comment)
{
	struct signature signature = { .algorithm = { 'E', 'D' } };
	uint8_t hash[PREHASH_BYTES], second[crypto_sign_BYTES];
	autotext commented = { 0 };

	prehash(message, hash);
	memcpy(signature.id, key->id, sizeof(key->id));
	crypto_sign_detached(signature.bytes, NULL, hash, sizeof(hash), key->key);
	add_commented(&commented, &signature, comment);
	crypto_sign_detached(second, NULL, (const uint8_t *)text_string(&commented),
			     commented.length, key->key);
	text_add_line(file, "untrusted comment: signature from autotune pack");
	add_encoded_line(file, &signature, sizeof(signature));
	text_printf(file, TRUSTED_PREFIX "%s\n", comment);
	add_encoded_line(file, second, sizeof(second));
}

int signature_verify(const char *file, const struct public_key *key, const struct text *message,
		     struct error *err)
{
	const char *first = past_comment(file),
		   *comment = after_prefix(line_after(first), TRUSTED_PREFIX);
	uint8_t hash[PREHASH_BYTES], second[crypto_sign_BYTES];
	struct signature signature;
	autotext commented = { 0 };

	if (!comment || !decode_line(first, &signature, sizeof(signature)) ||
	    !decode_line(line_after(comment), second, sizeof(second)) ||
	    memcmp(signature.algorithm, "ED", 2) != 0)
		return fail(err, ERR_FAILED, "its signature is not in minisign's format");
	if (memcmp(signature.id, key->id, sizeof(key->id)) != 0)
		return fail(err, ERR_FAILED,
			    "its signature is by another key than the one in the config file");
	prehash(message, hash);
	add_commented(&commented, &signature, comment);
	if (crypto_sign_verify_detached(signature.bytes, hash, sizeof(hash), key->key) < 0 ||
	    crypto_sign_verify_detached(second, (const uint8_t *)commented.data, commented.length,
					key->key) < 0)
		return fail(err, ERR_FAILED,
			    "its signature does not match: it was changed, or is being published "
			    "just now");
	return 0;
}

int file_sha256(int fd, struct sha256_hex *out, struct error *err)
{
	uint8_t chunk[65536], hash[crypto_hash_sha256_BYTES];
	crypto_hash_sha256_state state;
	ssize_t count;

	crypto_hash_sha256_init(&state);
	for (off_t done = 0; (count = pread(fd, chunk, sizeof(chunk), done)) > 0; done += count)
		crypto_hash_sha256_update(&state, chunk, (size_t)count);
	if (count < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot read a package");
	crypto_hash_sha256_final(&state, hash);
	sodium_bin2hex(out->string, sizeof(out->string), hash, sizeof(hash));
	return 0;
}
