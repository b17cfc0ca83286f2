/* SHA-256 through a library, written out in hexadecimal. */
#include "common/hash.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

bool pl_hash_stream(FILE *file, pl_hash *hash)
{
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool done = state && EVP_DigestInit_ex(state, EVP_sha256(), NULL);
    unsigned char block[1 << 16];
    while (done && !feof(file)) {
        size_t bytes = fread(block, 1, sizeof block, file);
        done = !ferror(file) && EVP_DigestUpdate(state, block, bytes);
    }
    done = done && EVP_DigestFinal_ex(state, block, NULL);
    for (size_t i = 0; done && i < sizeof hash->digits / 2; i++)
        snprintf(hash->digits + 2 * i, 3, "%02x", block[i]);
    EVP_MD_CTX_free(state);
    return done;
}

bool pl_hash_file(const char *path, pl_hash *hash, pl_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return pl_raise(error, PL_EXIT_USAGE, "%s: cannot read: %s", path, strerror(errno));
    bool done = pl_hash_stream(file, hash);
    fclose(file);
    return done || pl_raise(error, PL_EXIT_MACHINE, "%s: cannot compute its checksum", path);
}
