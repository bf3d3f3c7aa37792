//! Reading and writing bits, the top bit of each byte first.

/// Why some bits are not a value of their type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("the message ends")]
    Ended,
    #[error("the value is out of range")]
    OutOfRange,
    #[error("the length is over 16383")]
    TooLong,
}

#[derive(Clone)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been read.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn skip(&mut self, count: usize) -> Result<(), Flaw> {
        if self.position + count > 8 * self.bytes.len() {
            return Err(Flaw::Ended);
        }
        self.position += count;
        Ok(())
    }

    /// The next `count` bits, which are 56 at most.
    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, Flaw> {
        let start = self.position;
        self.skip(count as usize)?;
        let rest = &self.bytes[start / 8..];
        let window = rest
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|i| *rest.get(i).unwrap_or(&0)));
        Ok((u64::from_be_bytes(window) << (start % 8)).unbounded_shr(64 - count))
    }

    pub fn bit(&mut self) -> Result<bool, Flaw> {
        Ok(self.bits(1)? == 1)
    }

    /// One of `count` values, numbered from zero.
    #[inline]
    pub fn one_of(&mut self, count: u32) -> Result<u32, Flaw> {
        let value = self.bits(width(count))? as u32;
        if value >= count {
            self.position -= width(count) as usize;
            return Err(Flaw::OutOfRange);
        }
        Ok(value)
    }

    /// A length determinant with no upper bound (X.691 §11.9).
    pub fn length(&mut self) -> Result<usize, Flaw> {
        match self.bits(8)? as usize {
            short @ ..0x80 => Ok(short),
            long @ ..0xc0 => Ok((long & 0x3f) << 8 | self.bits(8)? as usize),
            _ => Err(Flaw::TooLong),
        }
    }

    /// A "normally small" number (X.691 §11.6). One of over 32 bits reads as the largest.
    pub fn small_number(&mut self) -> Result<u32, Flaw> {
        if !self.bit()? {
            return Ok(self.bits(6)? as u32);
        }
        let (length, mut number) = (self.length()?, 0u32);
        for byte in self.bytes(length)? {
            number = number.saturating_mul(256).saturating_add(byte.into());
        }
        Ok(number)
    }

    /// The next `count` bytes, wherever in a byte they start.
    pub fn bytes(&mut self, count: usize) -> Result<impl Iterator<Item = u8> + use<'a>, Flaw> {
        let mut reader = self.clone();
        self.skip(8 * count)?;
        Ok((0..count).map_while(move |_| Some(reader.bits(8).ok()? as u8)))
    }

    /// All that is left, with zeros to fill its last byte.
    pub fn rest(&mut self) -> Vec<u8> {
        let mut rest = Vec::new();
        while let left @ 1.. = 8 * self.bytes.len() - self.position {
            let count = left.min(8) as u32;
            rest.extend(self.bits(count).map(|bits| (bits << (8 - count)) as u8));
        }
        rest
    }

    /// Reads how many additions a sequence has room for, and gives their presence bits, which the
    /// additions themselves follow (X.691 §19.7).
    pub fn additions(&mut self) -> Result<impl Iterator<Item = bool> + use<'a>, Flaw> {
        let count = if self.bit()? { self.length()? } else { self.bits(6)? as usize + 1 };
        let mut bitmap = self.clone();
        for _ in 0..count {
            self.skip(1)?;
        }
        Ok((0..count).map(move |_| bitmap.bit() == Ok(true)))
    }

    /// Skips the additions that follow a sequence whose extension bit is set.
    /// `align` is true for the aligned variant of PER.
    pub fn skip_additions(&mut self, align: bool) -> Result<(), Flaw> {
        for _ in self.additions()?.filter(|&present| present) {
            if align {
                self.align();
            }
            let length = self.length()?;
            self.skip(8 * length)?;
        }
        Ok(())
    }

    /// Moves on to the next byte boundary.
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// The next `count` bytes, from the next byte boundary on.
    pub fn octets(&mut self, count: usize) -> Result<&'a [u8], Flaw> {
        self.align();
        let start = self.position / 8;
        self.skip(8 * count)?;
        Ok(&self.bytes[start..start + count])
    }
}

/// How many bits it takes to tell `count` values apart.
const fn width(count: u32) -> u32 {
    u32::BITS - (count - 1).leading_zeros()
}

#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    position: usize,
}

impl BitWriter {
    /// Appends the low `count` bits of `value`.
    pub fn bits(&mut self, value: u64, count: u32) {
        for bit in (0..count).rev() {
            if self.position.is_multiple_of(8) {
                self.bytes.push(0);
            }
            self.bytes[self.position / 8] |= ((value >> bit & 1) as u8) << (7 - self.position % 8);
            self.position += 1;
        }
    }

    /// Appends `value` as one of `count` values.
    pub fn one_of(&mut self, value: u64, count: u32) {
        self.bits(value, width(count));
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}
