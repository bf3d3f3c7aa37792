//! The S-boxes of AES, SNOW 3G and ZUC, worked out from their definitions at compile time.

/// The array whose entry `$index` is `$entry`, in a constant.
macro_rules! table {
    ($length:expr, |$index:ident| $entry:expr) => {{
        let mut table = [0; $length];
        let mut $index = 0;
        while $index < $length {
            table[$index] = $entry;
            $index += 1;
        }
        table
    }};
}
pub(crate) use table;

/// The low bytes of the polynomials that define each field of 256 elements.
pub(crate) const AES_FIELD: u8 = 0x1b;
pub(super) const SQ_FIELD: u8 = 0x69;
pub(super) const ZUC_FIELD: u8 = 0x8b;

/// `v` times x.
pub(super) const fn mul_x(v: u8, field: u8) -> u8 {
    if v & 0x80 == 0 { v << 1 } else { v << 1 ^ field }
}

pub(super) const fn multiply(mut a: u8, mut b: u8, field: u8) -> u8 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        (a, b) = (mul_x(a, field), b >> 1);
    }
    product
}

pub(super) const fn power(mut base: u8, mut exponent: u8, field: u8) -> u8 {
    let mut result = 1;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = multiply(result, base, field);
        }
        (base, exponent) = (multiply(base, base, field), exponent >> 1);
    }
    result
}

/// The linear map that takes bit `j` to `columns[j]`.
pub(super) const fn linear(columns: [u8; 8], x: u8) -> u8 {
    let (mut sum, mut j) = (0, 0);
    while j < 8 {
        sum ^= columns[j] * (x >> j & 1);
        j += 1;
    }
    sum
}

/// The S-box of AES, which SNOW 3G calls SR.
pub(crate) const SR: [u8; 256] = table!(256, |x| {
    let i = power(x as u8, 254, AES_FIELD);
    i ^ i.rotate_left(1) ^ i.rotate_left(2) ^ i.rotate_left(3) ^ i.rotate_left(4) ^ 0x63
});

/// SNOW 3G's second S-box, from the Dickson polynomial g49.
pub(super) const SQ: [u8; 256] = table!(256, |x| {
    let exponents = [1, 9, 13, 15, 33, 41, 45, 47, 49];
    let (mut sum, mut term) = (0x25, 0);
    while term < exponents.len() {
        sum ^= power(x as u8, exponents[term], SQ_FIELD);
        term += 1;
    }
    sum
});

/// The three 4-bit functions of the Feistel network that makes ZUC's S0.
pub(super) const P1: [u8; 16] = [9, 15, 0, 14, 15, 15, 2, 10, 0, 4, 0, 12, 7, 5, 3, 9];
pub(super) const P2: [u8; 16] = [8, 13, 6, 5, 7, 0, 12, 4, 11, 1, 14, 10, 15, 3, 9, 2];
pub(super) const P3: [u8; 16] = [2, 6, 10, 6, 0, 13, 10, 15, 3, 3, 13, 5, 0, 9, 12, 13];

pub(super) const S0: [u8; 256] = table!(256, |x| {
    let a = (x >> 4) as u8 ^ P1[x & 15];
    let b = (x & 15) as u8 ^ P2[a as usize];
    let c = a ^ P3[b as usize];
    (c << 4 | b).rotate_left(5)
});

pub(super) const S1: [u8; 256] = table!(256, |x| {
    let inverse = power(x as u8, 254, ZUC_FIELD);
    linear([0x97, 0x3e, 0x6d, 0xcb, 0xee, 0xdd, 0xbb, 0x77], inverse) ^ 0x55
});

/// The MixColumns step of AES on one column, over any field. SNOW 3G ends both its boxes with it.
pub(crate) const fn mix_column([a, b, c, d]: [u8; 4], field: u8) -> [u8; 4] {
    [
        mul_x(a ^ b, field) ^ b ^ c ^ d,
        mul_x(b ^ c, field) ^ c ^ d ^ a,
        mul_x(c ^ d, field) ^ d ^ a ^ b,
        mul_x(d ^ a, field) ^ a ^ b ^ c,
    ]
}

/// For each byte of a column, what it adds to the mixed column after passing through `sbox`.
/// The column is a little-endian word.
pub(crate) const fn column_tables(sbox: &[u8; 256], field: u8) -> [[u32; 256]; 4] {
    let first = table!(256, |x| u32::from_le_bytes(mix_column([sbox[x], 0, 0, 0], field)));
    [
        first,
        table!(256, |x| first[x].rotate_left(8)),
        table!(256, |x| first[x].rotate_left(16)),
        table!(256, |x| first[x].rotate_left(24)),
    ]
}
