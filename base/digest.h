/* Hashes. Stored keys are made of them, so neither function may ever change. */
#pragma once

#include "base/text.h"

/* BLAKE2b, cut to 128 bits. */
struct digest {
	uint8_t bytes[16];
};

struct digest_hex {
	char string[33];
};

struct digest digest_of(const void *bytes, size_t count);
int digest_of_text(const struct text *text, struct digest *out, struct error *err);
struct digest_hex digest_hex(const struct digest *digest);
/* Reads that form back. An error names @field. */
int digest_parse(const char *field, const char *hex, struct digest *out, struct error *err);

static inline bool digest_equal(const struct digest *a, const struct digest *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

/* 64-bit FNV-1a, for tables and short tags. Start with QUICK_HASH_START, or chain. */
#define QUICK_HASH_START 0xcbf29ce484222325U

static inline uint64_t quick_hash(uint64_t hash, const void *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
	return hash;
}
