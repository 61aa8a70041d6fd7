//! Which cells each team sees now, and which it has ever seen.
//!
//! Both are stored once, by space and team, in the cells of that space. A map has no fog of its own:
//! its [`TeamTiles`] are windows onto the part that it covers.
//!
//! ```text
//! views of observers --OR--> Seen --what is new--> TeamRecord
//!                             |                        |
//!                        VisibleTiles               Explored
//! ```

mod area;
mod area_queries;
mod atlas;
mod by_team;
mod edits;
mod explored;
mod homes;
mod query;
mod record;
mod scope;
mod seen;
mod team_part;
mod team_tiles;
mod terrain;
#[cfg(feature = "replicon")]
mod told;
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

pub(crate) use atlas::Place;
pub(crate) use edits::{Charted, Edit};
pub(crate) use homes::{Home, Relocation};
pub(crate) use record::{KnownCells, Packed, TeamRecord};
pub(crate) use terrain::KnownTerrain;
#[cfg(feature = "replicon")]
pub(crate) use told::ToldFog;
pub(crate) use update::{FogChanges, update_fog};

pub(super) fn plugin(app: &mut App) {
    public_resources::init::<VisibleTiles>(app);
    public_resources::init::<Explored>(app);
    // Saving a world must find it, also where Bevy registers nothing by itself.
    app.register_type::<Explored>();
    #[cfg(feature = "replicon")]
    app.init_resource::<ToldFog>();
    app.init_resource::<FogChanges>().add_systems(SightStep, update_fog.in_set(Stage::Fog));
}
