/*
 * A UE's cell selection. Each line of stdin is a SIB1 that it has decoded, with - for what it does
 * not know. It prints a verdict for each, and camps on a cell only if that is valid:
 *
 *     ue -t ANCHOR [-t ANCHOR_OR_ENDORSEMENT]... [-r LIST]... [-p PLMN] [-s SKEW_MS] [-w MAX_WINDOW_MS]
 *     UNIX_MS PCI/SSB_ARFCN MIB_HEX TRANSPORT_BLOCK_HEX
 */

#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <unistd.h>

#include "common.h"

enum { MAX_BLOCK = 1024 };

typedef fgauth_status add_call(fgauth_trust *, const uint8_t *, size_t, char *, size_t);

static void add(fgauth_trust *trust, add_call *call, const char *path) {
    char why[256];
    size_t length;
    uint8_t *file = read_file(path, &length);
    must(call(trust, file, length, why, sizeof why), path, why);
    free(file);
}

int main(int argc, char **argv) {
    char why[256];
    uint32_t skew_ms = 50, max_window_ms = UINT16_MAX;
    fgauth_trust *trust;
    must(fgauth_trust_new(&trust), "trust", "");
    for (int option; (option = getopt(argc, argv, "t:r:p:s:w:")) != -1;) {
        switch (option) {
        case 't': add(trust, fgauth_trust_add_anchor, optarg); break;
        case 'r': add(trust, fgauth_trust_add_revocations, optarg); break;
        case 'p': must(fgauth_trust_subscribe(trust, optarg), optarg, ""); break;
        case 's': skew_ms = (uint32_t)strtoul(optarg, NULL, 10); break;
        case 'w': max_window_ms = (uint32_t)strtoul(optarg, NULL, 10); break;
        default: exit(2);
        }
    }
    /* A modem has little memory to spare. */
    fgauth_verifier *verifier;
    must(fgauth_verifier_new(trust, FGAUTH_MIN_MEMORY, &verifier, why, sizeof why), "verifier", why);
    must(fgauth_verifier_set_skew(verifier, skew_ms), "skew", "");
    must(fgauth_verifier_set_max_window(verifier, max_window_ms), "window", "");
    fgauth_trust_free(trust);

    bool camped = false;
    int64_t unix_ms;
    char radio[32], mib[8], hex[2 * MAX_BLOCK + 1];
    while (scanf("%" SCNd64 " %31s %7s %2048s", &unix_ms, radio, mib, hex) == 4) {
        uint8_t block[MAX_BLOCK];
        const size_t length = from_hex(hex, block, sizeof block);
        fgauth_air air = {unix_ms, false, {0, 0, 0}, false, 0, 0};
        air.has_mib = from_hex(mib, air.mib, sizeof air.mib) == sizeof air.mib;
        air.has_radio = sscanf(radio, "%" SCNu16 "/%" SCNu32, &air.pci, &air.ssb_arfcn) == 2;

        fgauth_judgement judged;
        camped = fgauth_verify(verifier, block, length, &air, &judged, why, sizeof why) == FGAUTH_STATUS_OK;
        printf("%s: ", fgauth_verdict_name(judged.verdict));
        if (camped) {
            printf("camping on cell 0x%09" PRIx64 " of %s\n", judged.cell, judged.plmn);
        } else {
            /* A real UE asks its MAC layer for another SIB1 here, or tries the next cell. */
            printf("%s\n", why);
        }
    }
    fgauth_verifier_free(verifier);
    return camped ? 0 : 1;
}
