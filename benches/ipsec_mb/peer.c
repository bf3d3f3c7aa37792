/* One packet through ipsec-mb, by its direct call or as a job. main.rs compiles and loads this. */

#include <intel-ipsec-mb.h>
#include <string.h>

static IMB_MGR *manager;
static DECLARE_ALIGNED(uint8_t key[16], 16);
static DECLARE_ALIGNED(uint32_t round_keys[60], 16);
static DECLARE_ALIGNED(uint32_t inverse_keys[60], 16);
static DECLARE_ALIGNED(uint8_t subkeys[2][16], 16);
static snow3g_key_schedule_t snow_key;

const char *peer_version(void) { return imb_get_version_str(); }

/* Sets the key, and gives the name of the code path that the library chose, or NULL. */
const char *peer_start(const uint8_t *new_key) {
    static const char *const paths[] = {NULL, "no AES-NI", "SSE", "AVX", "AVX2", "AVX-512"};
    IMB_ARCH path = IMB_ARCH_NONE;
    manager = alloc_mb_mgr(0);
    if (manager == NULL) return NULL;
    init_mb_mgr_auto(manager, &path);
    memcpy(key, new_key, sizeof key);
    IMB_AES_KEYEXP_128(manager, key, round_keys, inverse_keys);
    IMB_AES_CMAC_SUBKEY_GEN_128(manager, round_keys, subkeys[0], subkeys[1]);
    IMB_SNOW3G_INIT_KEY_SCHED(manager, key, &snow_key);
    return (size_t)path < sizeof paths / sizeof *paths ? paths[path] : "a newer one";
}

/* COUNT, then BEARER 0 and DIRECTION 1. */
static void put_prefix(uint8_t *out, uint32_t count) {
    const uint64_t prefix = __builtin_bswap64((uint64_t)count << 32 | 1u << 26);
    memcpy(out, &prefix, 8);
}

static IMB_JOB *new_job(uint8_t *data) {
    IMB_JOB *job = IMB_GET_NEXT_JOB(manager);
    job->cipher_mode = IMB_CIPHER_NULL;
    job->hash_alg = IMB_AUTH_NULL;
    job->cipher_direction = IMB_DIR_ENCRYPT;
    job->chain_order = IMB_ORDER_CIPHER_HASH;
    job->src = job->dst = data;
    job->cipher_start_src_offset_in_bytes = job->hash_start_src_offset_in_bytes = 0;
    return job;
}

/* A job that fails leaves a wrong result, which the caller notices. */
static void run_job(void) {
    if (IMB_SUBMIT_JOB_NOCHECK(manager) == NULL) IMB_FLUSH_JOB(manager);
}

void peer_cipher(uint8_t id, uint8_t direct, uint32_t count, uint8_t *data, uint32_t length) {
    DECLARE_ALIGNED(uint8_t iv[16], 16) = {0};
    if (id == 1) snow3g_f8_iv_gen(count, 0, 1, iv);
    if (id == 2) put_prefix(iv, count);
    if (id == 3) zuc_eea3_iv_gen(count, 0, 1, iv);
    if (direct) {
        if (id == 1) IMB_SNOW3G_F8_1_BUFFER(manager, &snow_key, iv, data, data, length);
        if (id == 3) IMB_ZUC_EEA3_1_BUFFER(manager, key, iv, data, data, length);
        return;
    }
    IMB_JOB *job = new_job(data);
    job->iv = iv;
    job->iv_len_in_bytes = job->key_len_in_bytes = 16;
    job->msg_len_to_cipher_in_bytes = length;
    if (id == 1) {
        job->cipher_mode = IMB_CIPHER_SNOW3G_UEA2_BITLEN;
        job->enc_keys = &snow_key;
        job->msg_len_to_cipher_in_bits = 8 * length;
    } else if (id == 2) {
        job->cipher_mode = IMB_CIPHER_CNTR;
        job->enc_keys = round_keys;
    } else {
        job->cipher_mode = IMB_CIPHER_ZUC_EEA3;
        job->enc_keys = key;
    }
    run_job();
}

/* The message follows eight bytes of room, where NIA2's prefix goes without a copy. */
uint32_t peer_mac(uint8_t id, uint8_t direct, uint32_t count, uint8_t *room, uint32_t length) {
    DECLARE_ALIGNED(uint8_t iv[16], 16);
    uint8_t *message = room + 8;
    uint32_t mac = 0;
    if (id == 1) snow3g_f9_iv_gen(count, 0, 1, iv);
    if (id == 2) put_prefix(room, count);
    if (id == 3) zuc_eia3_iv_gen(count, 0, 1, iv);
    if (direct) {
        if (id == 1) IMB_SNOW3G_F9_1_BUFFER(manager, &snow_key, iv, message, 8 * length, &mac);
        if (id == 3) IMB_ZUC_EIA3_1_BUFFER(manager, key, iv, message, 8 * length, &mac);
        return mac;
    }
    IMB_JOB *job = new_job(id == 2 ? room : message);
    job->auth_tag_output = (uint8_t *)&mac;
    job->auth_tag_output_len_in_bytes = sizeof mac;
    job->msg_len_to_hash_in_bits = 8 * length;
    if (id == 1) {
        job->hash_alg = IMB_AUTH_SNOW3G_UIA2_BITLEN;
        job->u.SNOW3G_UIA2._key = &snow_key;
        job->u.SNOW3G_UIA2._iv = iv;
    } else if (id == 2) {
        job->hash_alg = IMB_AUTH_AES_CMAC;
        job->msg_len_to_hash_in_bytes = 8 + length;
        job->u.CMAC._key_expanded = round_keys;
        job->u.CMAC._skey1 = subkeys[0];
        job->u.CMAC._skey2 = subkeys[1];
    } else {
        job->hash_alg = IMB_AUTH_ZUC_EIA3_BITLEN;
        job->u.ZUC_EIA3._key = key;
        job->u.ZUC_EIA3._iv = iv;
    }
    run_job();
    return mac;
}
