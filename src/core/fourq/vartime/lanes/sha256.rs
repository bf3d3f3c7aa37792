//! SHA-256 (FIPS 180-4) of many short messages at once, one in each half of each lane.

use super::Register;
use crate::fourq::vartime::unit::Parts;
use crate::secret::sha256;

const BLOCK: usize = 64;
/// Enough for the longest SIB1. A longer message would hold up the other lanes, and goes alone.
const MOST_BLOCKS: usize = 8;
/// The least padding: a byte for the end mark, and eight for the length.
const PADDING: usize = 9;

/// The first 32 bits of the fractions of the square or cube roots of the first primes.
const fn roots<const N: usize>(degree: u32) -> [u32; N] {
    let (mut roots, mut found, mut candidate) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while !candidate.is_multiple_of(divisor) {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0u128, 1 << 35);
            while bit > 0 {
                if (root | bit).pow(degree) <= candidate << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            roots[found] = root as u32;
            found += 1;
        }
        candidate += 1;
    }
    roots
}

static INITIAL: [u32; 8] = roots(2);
static CONSTANTS: [u32; 64] = roots(3);

/// The first half of each message's hash.
pub(super) fn hash_all<R: Register>(messages: &[Parts<'_>]) -> Vec<[u8; 16]> {
    let mut hashes = vec![[0; 16]; messages.len()];
    let (mut padded, mut blocks) = (Vec::new(), Vec::new());
    for (group, hashes) in messages.chunks(2 * R::LANES).zip(hashes.chunks_mut(2 * R::LANES)) {
        blocks.clear();
        for (i, parts) in group.iter().enumerate() {
            let length: usize = parts.iter().map(|part| part.len()).sum();
            let count = (length + PADDING).div_ceil(BLOCK);
            // Half-empty lanes are slower than one message at a time.
            if count > MOST_BLOCKS || group.len() < R::LANES {
                hashes[i] = sha256(parts);
                blocks.push(0);
            } else {
                padded.resize(2 * R::LANES, [0; MOST_BLOCKS * BLOCK]);
                pad(parts, &mut padded[i][..count * BLOCK]);
                blocks.push(count);
            }
        }
        if blocks.iter().any(|&count| count > 0) {
            hash_group::<R>(&padded, &blocks, hashes);
        }
    }
    hashes
}

fn pad(parts: &Parts<'_>, padded: &mut [u8]) {
    let mut length = 0;
    for part in parts {
        padded[length..][..part.len()].copy_from_slice(part);
        length += part.len();
    }
    let (rest, bits) = padded[length..].split_last_chunk_mut().expect("there is room");
    rest.fill(0);
    rest[0] = 0x80;
    *bits = (8 * length as u64).to_be_bytes();
}

/// Hashes each padded message up to its number of blocks. Message i is in half i % 2 of lane i / 2.
fn hash_group<R: Register>(
    padded: &[[u8; MOST_BLOCKS * BLOCK]],
    blocks: &[usize],
    hashes: &mut [[u8; 16]],
) {
    let padded = &padded[..2 * R::LANES];
    R::compiled(
        #[inline(always)]
        || {
            let (mut state, mut schedule) = ([R::splat(0); 8], [R::splat(0); 64]);
            for (word, &initial) in state.iter_mut().zip(&INITIAL) {
                *word = splat(initial);
            }
            for block in 0..blocks.iter().copied().fold(0, usize::max) {
                for (half, words) in schedule[..16].as_chunks_mut().0.iter_mut().enumerate() {
                    read(|i| &padded[i].as_chunks().0[2 * block + half], words);
                }
                compress(&mut state, &mut schedule);
                for (i, hash) in hashes.iter_mut().enumerate() {
                    if blocks[i] == block + 1 {
                        for (bytes, word) in hash.as_chunks_mut().0.iter_mut().zip(&state) {
                            *bytes = ((word.word(i / 2) >> (i % 2 * 32)) as u32).to_be_bytes();
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn splat<R: Register>(word: u32) -> R {
    R::splat(u64::from(word) << 32 | u64::from(word))
}

/// The eight big-endian words of each message's row.
#[inline(always)]
fn read<'a, R: Register>(row: impl Fn(usize) -> &'a [u8; 32], words: &mut [R; 8]) {
    let (even, odd) = (R::transpose(|lane| row(2 * lane)), R::transpose(|lane| row(2 * lane + 1)));
    let (low, high) = (R::splat(u64::MAX >> 32), R::splat(u64::MAX << 32));
    for i in 0..4 {
        words[2 * i] = even[i].and(low).or(odd[i].and(low).shl(32));
        words[2 * i + 1] = even[i].shr(32).or(odd[i].and(high));
    }
    for word in words {
        let (right, left) = (word.rotate_u32(8), word.rotate_u32(24));
        *word = right.and(splat(0xff00_ff00)).or(left.and(splat(0x00ff_00ff)));
    }
}

/// Takes in the block that the schedule begins with.
#[inline(always)]
fn compress<R: Register>(state: &mut [R; 8], schedule: &mut [R; 64]) {
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    for t in 0..64 {
        // A round waits for the last, which leaves time to extend the schedule.
        if t < 48 {
            let (early, late) = (schedule[t + 1], schedule[t + 14]);
            let sigma0 = early.rotate_u32(7).xor(early.rotate_u32(18)).xor(early.shr_u32(3));
            let sigma1 = late.rotate_u32(17).xor(late.rotate_u32(19)).xor(late.shr_u32(10));
            schedule[t + 16] = schedule[t].add_u32(sigma0).add_u32(schedule[t + 9]).add_u32(sigma1);
        }
        let sum0 = a.rotate_u32(2).xor(a.rotate_u32(13)).xor(a.rotate_u32(22));
        let sum1 = e.rotate_u32(6).xor(e.rotate_u32(11)).xor(e.rotate_u32(25));
        let (choice, majority) = (f.xor(g).and(e).xor(g), a.xor(b).and(b.xor(c)).xor(b));
        let input = h.add_u32(splat(CONSTANTS[t])).add_u32(schedule[t]);
        let first = input.add_u32(choice).add_u32(sum1);
        (h, g, f, e) = (g, f, e, d.add_u32(first));
        (d, c, b, a) = (c, b, a, first.add_u32(sum0.add_u32(majority)));
    }
    for (word, gain) in state.iter_mut().zip(&[a, b, c, d, e, f, g, h]) {
        *word = word.add_u32(*gain);
    }
}
