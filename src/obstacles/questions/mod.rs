//! The questions that the rest of the crate asks of the obstacles. What concerns only one kind is
//! in that kind's folder.
//!
//! | Question | Ask | In |
//! |---|---|---|
//! | Is this line clear, and what is in its way? | [`Scenery`] | `scenery.rs` |
//! | Which cells are open from here? | [`Caster`] | `casts.rs` |
//! | Where does the outline of a view run? | `Obstacles` | `silhouettes/` |
//! | Where can a unit walk? | [`Walker`] | `walking.rs` |
//! | Where exactly does an entity see from, if it touches a wall? | [`Positions`] | `positions.rs` |
//! | What would be in the way if these obstacles moved? | [`MovingObstacles`] | `moving_obstacles.rs` |
//!
//! A line runs from a [`Viewpoint`] to an [`Aim`], which are in `line_ends.rs`. `Scenery` hands it
//! to one of two places:
//!
//! ```text
//!                  stays on one storey,   yes   flat_lines.rs
//!   Scenery  --->  and is near no        ----->
//!                  opening?               no    course/, which asks solids.rs about each cell
//! ```
//!
//! Both have two tests. The test *by cells* runs from centre to centre, and agrees with a cast. The
//! *exact* test runs from point to point. A *share* says how far along a line something is, from 0
//! at the eye to 1 at the end.

mod casts;
mod course;
mod flat_lines;
mod line_ends;
mod moving_obstacles;
mod positions;
mod scenery;
mod silhouettes;
mod solids;
mod walking;

pub(crate) use casts::{Cast, Caster};
pub(crate) use line_ends::{Aim, Blocker, BlockerKind, Viewpoint, WallTest};
pub(crate) use moving_obstacles::{Move, MovingObstacles};
pub(crate) use positions::{Optics, OpticsInputs, Positions};
pub(crate) use scenery::Scenery;
pub(crate) use silhouettes::{Border, Face};
#[cfg(feature = "render")]
pub(crate) use silhouettes::{OutlineOf, ViewArc, ViewOutline};
pub(crate) use walking::{Foothold, Walker};

pub(super) use line_ends::SHORTEST_CROSSING;
pub(super) use positions::{WallContacts, reread_near_changed_walls};
pub(super) use walking::KERB;
