//! The bits of one word.

/// Multiplying a byte by this repeats it in each row of a block.
pub(super) const EACH_ROW: u64 = 0x0101_0101_0101_0101;

#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as i32);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Bits `first..=last`. Either end may lie outside the word.
#[inline]
pub(crate) fn span_bits(first: i32, last: i32) -> u64 {
    BITS_FROM[first.clamp(0, 64) as usize] & !BITS_FROM[(last + 1).clamp(0, 64) as usize]
}

// Without BMI2 a load beats a variable shift, and with 256 entries an index needs no check.
pub(crate) static BITS_FROM: [u64; 256] = masks(false);
pub(crate) static BITS_UP_TO: [u64; 256] = masks(true);

const fn masks(up_to: bool) -> [u64; 256] {
    let mut masks = [0; 256];
    let mut bit = 0;
    while bit < 64 {
        masks[bit] = if up_to { u64::MAX >> (63 - bit) } else { u64::MAX << bit };
        bit += 1;
    }
    masks
}
