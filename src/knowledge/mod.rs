//! All that teams and observers remember.
//!
//! | Part | Remembers | In |
//! |---|---|---|
//! | `fog/` | Explored cells, and their walls as last seen | [`Explored`] |
//! | `textures/` | The textures of tiles as last seen | [`Explored`] |
//! | `last_seen/` | Where each team lost sight of a target, and how it looked | [`LastSeen`] |
//! | `awareness/` | Each observer's meters and last known positions | [`Awareness`] |
//! | `search/` | Where a target that was lost could be by now | `Searches` |
//!
//! Every memory is kept by [`SpaceKey`](crate::space::SpaceKey) and in cells. So it outlasts its map,
//! and moves with that map. The fog is updated first, and tells the other parts through
//! [`FogChanges`] about a reset, a load, or a named map that is somewhere else now.
//!
//! `sighting.rs` has [`Sighting`], which both [`LastSeen`] and [`Awareness`] return.

mod awareness;
mod fog;
mod last_seen;
mod search;
mod sighting;
mod textures;

use bevy::prelude::*;

pub use awareness::{Alertness, AlertnessChanged, Awareness};
pub use fog::{
    Area, Explored, ExploredMut, Fog, FogScope, TeamFog, TeamTiles, TileState, VisibleTiles,
};
#[cfg(feature = "render")]
pub use last_seen::Ghost;
#[cfg(feature = "3d")]
pub use last_seen::GhostModel;
pub use last_seen::{LastSeen, Remembered};
#[cfg(feature = "3d")]
pub(crate) use last_seen::{Model, ModelPart};
pub use search::{Fugitive, SearchEnded, Searcher};
pub use sighting::{Clue, Sighting};
#[cfg(feature = "tilemap")]
pub use textures::LastSeenTexture;

pub(crate) use awareness::{FillFactors, KnownPosition, Meter, MeterTuning};
#[cfg(feature = "replicon")]
pub(crate) use fog::ToldFog;
pub(crate) use fog::{Charted, Edit, FogChanges, Home, KnownCells, Packed, Place, TeamRecord};
#[cfg(feature = "render")]
pub(crate) use last_seen::{Look, flat_transform};
pub(crate) use last_seen::{Memory, MemoryId, describe_restored_glimpses};
pub(crate) use search::{Appearance, Doubt, Floor, Party, Search, Searches};
#[cfg(feature = "tilemap")]
pub(crate) use textures::{EditedTextures, TileTexture, place_of_tile};
pub(crate) use textures::{TextureKey, TextureMemory};

pub(crate) fn plugin(app: &mut App) {
    fog::plugin(app);
    #[cfg(feature = "tilemap")]
    textures::plugin(app);
    last_seen::plugin(app);
    awareness::plugin(app);
    search::plugin(app);
}
