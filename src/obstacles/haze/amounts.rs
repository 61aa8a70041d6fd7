//! An amount for each cell, stored by block so that a large, even area is cheap.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::grid::{bit_of, set_bits};

/// It has only the blocks in which some cell has an amount.
#[derive(Clone, Default)]
pub(in crate::obstacles) struct Amounts(HashMap<IVec2, Block>);

/// The amounts of the 64 cells of a block.
#[derive(Clone)]
pub(in crate::obstacles) enum Block {
    /// Some cells have one amount, and the rest have none.
    Even { cells: u64, amount: i64 },
    /// An amount for each cell, in the order of their bits.
    Uneven(Box<[i64; 64]>),
}

impl Amounts {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn block(&self, block: IVec2) -> Option<&Block> {
        self.0.get(&block)
    }

    #[inline]
    pub fn on(&self, cell: IVec2) -> i64 {
        self.block(cell >> 3).map_or(0, |block| block.on(cell))
    }

    /// Adds to some cells of a block. Returns the cells of that block that have an amount
    /// afterwards.
    pub fn add(&mut self, at: IVec2, cells: u64, amount: i64) -> u64 {
        let block = self.0.entry(at).or_insert(Block::Even { cells, amount: 0 });
        let in_use = block.add(cells, amount);
        if in_use == 0 {
            self.0.remove(&at);
        }
        in_use
    }
}

impl Block {
    #[inline]
    pub fn on(&self, cell: IVec2) -> i64 {
        match self {
            Self::Even { cells, amount } => amount * i64::from(cells & bit_of(cell) != 0),
            Self::Uneven(amounts) => amounts[bit_of(cell).trailing_zeros() as usize],
        }
    }

    /// Adds to some cells. Returns the cells that have an amount afterwards.
    fn add(&mut self, added_to: u64, added: i64) -> u64 {
        match self {
            Self::Even { cells, amount } if *cells == added_to => {
                *amount += added;
                if *amount == 0 { 0 } else { *cells }
            }
            &mut Self::Even { cells, amount } => {
                *self = Self::Uneven(Box::new([0; 64]));
                self.add(cells, amount);
                self.add(added_to, added)
            }
            Self::Uneven(amounts) => {
                for bit in set_bits(added_to) {
                    amounts[bit as usize] += added;
                }
                let mut in_use = 0;
                for (bit, &amount) in amounts.iter().enumerate() {
                    in_use |= u64::from(amount != 0) << bit;
                }
                in_use
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_amounts_add_up_and_leave_nothing_behind() {
        let mut amounts = Amounts::default();
        assert_eq!(amounts.add(IVec2::ZERO, 0b011, 5), 0b011);
        assert_eq!(amounts.add(IVec2::ZERO, 0b110, 2), 0b111);
        assert_eq!([0, 1, 2, 3].map(|x| amounts.on(ivec2(x, 0))), [5, 7, 2, 0]);

        assert_eq!(amounts.add(IVec2::ZERO, 0b011, -5), 0b110);
        assert_eq!(amounts.add(IVec2::ZERO, 0b110, -2), 0);
        assert!(amounts.is_empty());
    }
}
