/* What the two examples share, and a real stack already has. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fgauth.h>

/* Ends the program unless `status` is FGAUTH_STATUS_OK. */
static void must(fgauth_status status, const char *what, const char *why) {
    if (status != FGAUTH_STATUS_OK) {
        fprintf(stderr, "%s: %s %s\n", what, fgauth_status_name(status), why);
        exit(2);
    }
}

/* A whole file, to be freed, or null. */
static uint8_t *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = NULL;
    long size;
    *length = 0;
    if (file == NULL) {
        return NULL;
    }
    if (fseek(file, 0, SEEK_END) == 0 && (size = ftell(file)) >= 0 && fseek(file, 0, SEEK_SET) == 0) {
        bytes = (uint8_t *)malloc((size_t)size + 1);
        *length = bytes == NULL ? 0 : fread(bytes, 1, (size_t)size, file);
    }
    fclose(file);
    return bytes;
}

/* Reads up to `size` bytes of hex, and says how many there were. */
static size_t from_hex(const char *hex, uint8_t *bytes, size_t size) {
    size_t count = 0;
    while (count < size && 2 * count + 1 < strlen(hex) && sscanf(hex + 2 * count, "%2hhx", &bytes[count]) == 1) {
        count++;
    }
    return count;
}
