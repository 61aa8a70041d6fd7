//! The fog of war: which cells each team sees now, and which it has ever seen.
//!
//! Both are stored once, by space and team, in the cells of that space. A map has no fog of its own:
//! its [`TeamTiles`] are windows onto the part that it covers.
//!
//! ```text
//! views of observers --OR--> Seen --what is new--> TeamRecord <-- edits of the game
//!                             |                        |
//!                        VisibleTiles               Explored
//! ```
//!
//! | Part | Job |
//! |---|---|
//! | `update/` | The system that brings all the fog up to date. Start reading here. |
//! | `visible/` | Stores the cells that are in sight. |
//! | `explored/` | Stores the cells that were ever seen, with their walls and terrain. |
//! | `edits/` | Reveals and forgets tiles for the game. |
//! | `area/` | Turns the [`Area`] of an edit or a query into cells. |
//! | `query/` | [`Fog`], which reads both stores together. |
//! | `scope.rs`, `atlas.rs`, `region.rs` | Find the cells that the name of a map or a world stands for. |
//! | `team_tiles.rs`, `windows.rs` | Lend those cells to the game, as tiles. |
//! | `by_team.rs` | The container that both stores use for their teams. |

mod area;
mod atlas;
mod by_team;
mod edits;
mod explored;
mod query;
mod region;
mod scope;
mod team_tiles;
mod update;
mod visible;
mod windows;

use bevy::prelude::*;

use crate::{
    schedule::{SightStep, Stage},
    support::public_resources,
};

pub use area::Area;
pub use edits::ExploredMut;
pub use explored::Explored;
pub use query::{Fog, TeamFog, TileState};
pub use scope::FogScope;
pub use team_tiles::TeamTiles;
pub use visible::VisibleTiles;

pub(crate) use edits::{Charted, Edit};
pub(crate) use explored::{Home, KnownCells, Packed, Relocation, TeamRecord};
pub(crate) use region::Place;
pub(crate) use update::{FogChanges, update_fog};
#[cfg(feature = "replicon")]
pub(crate) use visible::ToldFog;

pub(super) fn plugin(app: &mut App) {
    public_resources::init::<VisibleTiles>(app);
    public_resources::init::<Explored>(app);
    // A saved world must include `Explored`, even in an app without automatic type registration.
    app.register_type::<Explored>();
    #[cfg(feature = "replicon")]
    app.init_resource::<ToldFog>();
    app.init_resource::<FogChanges>().add_systems(SightStep, update_fog.in_set(Stage::Fog));
}
