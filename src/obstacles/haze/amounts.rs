//! An amount for each cell, stored by block so that a large, even area is cheap.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::grid::{bit_of, set_bits};

#[derive(Clone, Default)]
pub(in crate::obstacles) struct Amounts(HashMap<IVec2, Block>);

#[derive(Clone)]
pub(in crate::obstacles) enum Block {
    /// Some cells have one amount, and the rest have none.
    Even {
        cells: u64,
        amount: i64,
    },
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

    /// Adds to some cells of a block, and gives the cells of that block that have an amount then.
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

    fn add(&mut self, added_to: u64, added: i64) -> u64 {
        match self {
            Self::Even { cells, amount } if *cells == added_to => {
                *amount += added;
                *cells * u64::from(*amount != 0)
            }
            &mut Self::Even { cells, amount } => {
                *self = Self::Uneven(Box::new([0; 64]));
                self.add(cells, amount);
                self.add(added_to, added)
            }
            Self::Uneven(amounts) => {
                set_bits(added_to).for_each(|bit| amounts[bit as usize] += added);
                amounts.iter().rev().fold(0, |cells, &amount| cells << 1 | u64::from(amount != 0))
            }
        }
    }
}
