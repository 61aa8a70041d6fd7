//! The public modules. Each has a guide, then its page from `docs/`, and lists its items.
//!
//! They are apart from the source's own folders, so code can move without a change of any path.

pub mod debugging;
#[cfg(any(feature = "tilemap", feature = "render"))]
pub mod drawing;
pub mod fog_of_war;
pub mod integrations;
pub mod maps;
pub mod planning;
pub mod saving;
pub mod stealth;
pub mod storeys;
pub mod vision;
pub mod walls;
pub mod worlds;

/// A few lines each for a roguelike, an RTS, a stealth game, a server and more.
///
#[doc = include_str!("links.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[cfg(doc)]
pub mod recipes {}

/// How fast it is, and what makes an update expensive.
///
#[doc = include_str!("links.md")]
#[doc = include_str!("../../docs/performance.md")]
#[cfg(doc)]
pub mod performance {}
