//! Keeps the store of each space in step with the components.
//!
//! - `obstacle.rs` has the traits with which a kind of obstacle entity says how it is read, stamped
//!   and erased.
//! - `entities.rs` has the one system that does so for any such kind.
//! - `grids.rs` has the trait and the system for the components that give a whole map a grid, such
//!   as `MapWalls`.
//!
//! Both systems remember what they stamped. So they can erase it after the component has changed or
//! gone.

mod entities;
mod grids;
mod obstacle;

pub(super) use entities::{Stamps, stamp_obstacles};
pub(super) use grids::{GridSite, GridSource, stamp_grids};
pub(super) use obstacle::{Obstacle, Site, TileObstacle};
