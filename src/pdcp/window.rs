//! Which COUNT a sequence number stands for, and which have arrived (TS 38.323 §5.2.2).
//!
//! The standard centres its window on RX_DELIV, which a timer moves past lost PDUs. There is no
//! clock here, so the window is centred on RX_NEXT and remembers its lower half. That takes in
//! every PDU that the standard's receiver would, whatever its t-Reordering, and none twice.

pub(super) struct Window {
    sn_bits: u32,
    /// One more than the highest COUNT that has arrived. `None` until the first, if any sequence
    /// number may come first.
    next: Option<i64>,
    /// No COUNT below this is taken.
    floor: i64,
    /// The lowest COUNT that has arrived or was expected, from which losses are counted.
    lowest: i64,
    arrived: i64,
    /// A ring with a bit for each COUNT in the lower half of the window.
    seen: Vec<u64>,
}

impl Window {
    /// A window that expects `first`, or else any COUNT with hyper frame number 0.
    pub fn new(sn_bits: u32, first: Option<u32>) -> Self {
        let next = first.map(i64::from);
        let (floor, lowest) = (next.unwrap_or(0), next.unwrap_or(i64::MAX));
        Self { sn_bits, next, floor, lowest, arrived: 0, seen: vec![0; (1 << (sn_bits - 1)) / 64] }
    }

    fn half(&self) -> i64 {
        1 << (self.sn_bits - 1)
    }

    /// The COUNT in the window that ends in `sn`, unless it is below the first or above the last.
    pub fn count_of(&self, sn: u32) -> Option<u32> {
        let start = self.next.map_or(0, |next| next - self.half());
        let count = start + (i64::from(sn) - start).rem_euclid(2 * self.half());
        u32::try_from(count).ok().filter(|_| count >= self.floor)
    }

    /// The word and the bit of `count` in the ring.
    fn place(&self, count: i64) -> (usize, u64) {
        ((count & (self.half() - 1)) as usize / 64, 1 << (count % 64))
    }

    /// Whether a higher COUNT has arrived, or this one.
    pub fn is_behind(&self, count: u32) -> bool {
        self.next.is_some_and(|next| i64::from(count) < next)
    }

    pub fn has_seen(&self, count: u32) -> bool {
        let (word, bit) = self.place(count.into());
        self.is_behind(count) && self.seen[word] & bit != 0
    }

    /// Records a COUNT from [`Self::count_of`] that has not been seen.
    pub fn admit(&mut self, count: u32) {
        let count = i64::from(count);
        let mut skipped = self.next.unwrap_or(count);
        self.next = Some(skipped.max(count + 1));
        while skipped < count {
            let (word, bit) = self.place(skipped);
            let whole_word = bit == 1 && skipped + 64 <= count;
            self.seen[word] &= if whole_word { 0 } else { !bit };
            skipped += if whole_word { 64 } else { 1 };
        }
        let (word, bit) = self.place(count);
        self.seen[word] |= bit;
        self.lowest = self.lowest.min(count);
        self.arrived += 1;
    }

    /// How many COUNTs below the highest have not arrived.
    pub fn missing(&self) -> u64 {
        self.next.map_or(0, |next| (next - self.lowest - self.arrived) as u64)
    }
}
