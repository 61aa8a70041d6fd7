//! Operations on the bits of one word. Bit 0 is the lowest.

/// Multiplying a byte by this repeats it in each row of a block.
pub(super) const EACH_ROW: u64 = 0x0101_0101_0101_0101;

/// The indices of the bits that are set, from the lowest to the highest.
#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let lowest = if word != 0 { Some(word.trailing_zeros() as i32) } else { None };
        // This clears the lowest set bit.
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// Clears the lowest run of set bits, and sets the bit after that run.
///
/// This is how a word is split into runs:
///
/// ```text
/// word             1100_1110     The run starts at `word.trailing_zeros()`, which is 1.
/// carried          1101_0000     It ends before `carried.trailing_zeros()`, which is 4.
/// word & carried   1100_0000     The other runs are left.
/// ```
#[inline(always)]
pub(crate) fn carry_lowest_run(word: u64) -> u64 {
    let lowest_bit = word & word.wrapping_neg();
    word.wrapping_add(lowest_bit)
}

/// A word with the bits `first..=last` set. Either end may lie outside the word.
#[inline]
pub(crate) fn span_bits(first: i32, last: i32) -> u64 {
    BITS_FROM[first.clamp(0, 64) as usize] & !BITS_FROM[(last + 1).clamp(0, 64) as usize]
}

/// By index, a word with that bit and all higher ones set. It is 0 from index 64 on.
///
/// Without the BMI2 instructions, a load is faster than a shift by a variable amount. With 256
/// entries, an index that is a `u8` needs no bounds check.
pub(crate) static BITS_FROM: [u64; 256] = masks(false);

/// By index, a word with that bit and all lower ones set. It is 0 from index 64 on.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_bits_are_listed_from_the_lowest() {
        assert_eq!(set_bits(1 << 63 | 0b1001).collect::<Vec<_>>(), [0, 3, 63]);
        assert_eq!(set_bits(0).next(), None);
    }

    #[test]
    fn a_span_is_cut_to_the_word() {
        assert_eq!(span_bits(2, 4), 0b1_1100);
        assert_eq!(span_bits(-5, 1), 0b11);
        assert_eq!(span_bits(63, 200), 1 << 63);
        assert_eq!(span_bits(4, 3), 0);
    }

    #[test]
    fn a_carry_takes_off_the_lowest_run() {
        assert_eq!(carry_lowest_run(0b1100_1110), 0b1101_0000);
        assert_eq!(carry_lowest_run(0b11 << 62), 0);
    }
}
