//! For units that think ahead: what-if queries, danger maps, and guards who search.
//!
//! Start with [`Sight::who_would_see`], [`Sight::danger_map`] and [`Searcher`].
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/planning.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    knowledge::{Fugitive, SearchEnded, Searcher},
    sight::{DangerMap, Outlook},
};
