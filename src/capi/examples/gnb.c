/*
 * A gNB's slot loop. It signs one SIB1 every 20 ms for 480 ms of simulated time, and prints what it
 * would send, in the form that ue.c reads:
 *
 *     gnb KEY_FILE SIB1_HEX UNIX_MS
 */

#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <pthread.h>
#include <time.h>

#include "common.h"

enum { NONCES = 64, FRAME_MS = 10, FRAMES = 48, FRAME_NUMBERS = 1024, RENEW_WARNING_MS = 60000 };

static const char *key_path;
static fgauth_supplier *supplier;
static pthread_mutex_t stop_lock = PTHREAD_MUTEX_INITIALIZER;
static bool stop;

/* All that may allocate or wait. If the file is missing or half written, the old key stays. */
static fgauth_status supply(void) {
    char why[256];
    size_t length;
    uint8_t *file = read_file(key_path, &length);
    fgauth_status status = fgauth_supplier_load_keys(supplier, file, length, why, sizeof why);
    if (status != FGAUTH_STATUS_OK) {
        fprintf(stderr, "%s: %s\n", key_path, file == NULL ? "cannot be read" : why);
    }
    for (size_t i = 0; i < length; i++) {
        ((volatile uint8_t *)file)[i] = 0;
    }
    free(file);
    must(fgauth_supplier_refill(supplier), "refill", "");
    return status;
}

static void *housekeeping(void *unused) {
    const struct timespec rest = {0, 100000000};
    for (bool stopping = false; !stopping;) {
        supply();
        nanosleep(&rest, NULL);
        pthread_mutex_lock(&stop_lock);
        stopping = stop;
        pthread_mutex_unlock(&stop_lock);
    }
    return unused;
}

/* Stands in for handing a transport block to the physical layer. */
static void transmit(const fgauth_air *air, const uint8_t *block, size_t length) {
    printf("%" PRId64 " %d/%" PRIu32 " ", air->unix_ms, air->pci, air->ssb_arfcn);
    printf("%02x%02x%02x ", air->mib[0], air->mib[1], air->mib[2]);
    for (size_t i = 0; i < length; i++) {
        printf("%02x", block[i]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: gnb KEY_FILE SIB1_HEX UNIX_MS\n");
        return 2;
    }
    key_path = argv[1];
    uint8_t sib1[FGAUTH_MAX_SIB1_BYTES];
    const size_t sib1_length = from_hex(argv[2], sib1, sizeof sib1);
    const int64_t start_ms = strtoll(argv[3], NULL, 10);

    /* When the cell is configured. The grant has to carry the signed length. */
    size_t grant;
    must(fgauth_signed_length(sib1, sib1_length, &grant), "SIB1", "");
    const fgauth_mib_fields mib = {15, 6, 2, 6, 0, false, true};
    fgauth_air air = {0, false, {0, 0, 0}, true, 1, 368410};
    must(fgauth_air_set_mib(&air, &mib), "MIB", "");

    fgauth_signer *signer;
    pthread_t helper;
    must(fgauth_signer_new(NONCES, 0, &signer, &supplier), "signer", "");
    must(supply(), "key", "");
    if (pthread_create(&helper, NULL, housekeeping, NULL) != 0) {
        return 2;
    }

    /* The slot thread. A SIB1 that cannot be signed is not sent: phones would refuse it. */
    fgauth_status status = FGAUTH_STATUS_OK;
    fgauth_signed result;
    for (int frame = 0; frame < FRAMES && status == FGAUTH_STATUS_OK; frame += 2) {
        uint8_t block[FGAUTH_MAX_SIB1_BYTES];
        air.unix_ms = start_ms + frame * FRAME_MS;
        status = fgauth_sign(signer, sib1, sib1_length, &air, frame % FRAME_NUMBERS, block, grant, &result);
        if (status == FGAUTH_STATUS_OK) {
            transmit(&air, block, result.length);
        }
    }
    if (status != FGAUTH_STATUS_OK) {
        fprintf(stderr, "not signed: %s\n", fgauth_status_name(status));
    } else if (result.key_expiry_ms - air.unix_ms < RENEW_WARNING_MS) {
        fprintf(stderr, "key %" PRIu32 " has under a minute left\n", result.seq);
    }

    pthread_mutex_lock(&stop_lock);
    stop = true;
    pthread_mutex_unlock(&stop_lock);
    pthread_join(helper, NULL);
    fgauth_signer_free(signer);
    fgauth_supplier_free(supplier);
    return status == FGAUTH_STATUS_OK ? 0 : 1;
}
