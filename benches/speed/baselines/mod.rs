//! The code that the plugin is compared with.
//!
//! `peers` puts each field-of-view crate behind one interface. `tiles` builds a game's fog and
//! detection on such a crate, and `parry` builds detection on the ray casts of a physics library.

pub mod parry;
pub mod peers;
pub mod tiles;
