//! For units that think ahead: what-if queries, danger maps, and guards who search.
//!
//! | To know | Ask |
//! |---|---|
//! | Who would see me there? | [`Sight::who_would_see`] |
//! | What would I see from there, or what do I see now? | [`Sight::what_would_see`] |
//! | Which way is safe? | [`Sight::danger_map`] |
//! | Where is the nearest cover? | [`Sight::nearest_unseen_tile`] |
//! | Where should this guard look next? | [`Sight::where_to_look`], for a [`Searcher`] |
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/planning.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    knowledge::{Fugitive, SearchEnded, Searcher},
    sight::{DangerMap, Outlook},
};
