//! How a game says which team's fog it means, and on which map.

use super::region::RegionName;
use crate::{sight::Team, space::MapTile};

/// Whose fog is meant, and on which map: a [`Team`], the name of a map or a world, or `(name, team)`.
/// A [`MapTile`] can stand for the name, and means its map or its world.
///
/// The team defaults to the [`LocalTeam`](crate::LocalTeam), and the map to the [`CurrentMap`](crate::CurrentMap).
/// Both are as of the last sight update. An [`Explored`] that was loaded since knows neither, so give
/// both, or ask [`Fog`](crate::Fog).
///
/// [`Explored`]: crate::Explored
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FogScope<'a> {
    pub(super) map: Option<&'a str>,
    pub(super) team: Option<Team>,
    /// The name is known to be that of a world.
    pub(super) is_world: bool,
}

impl<'a> FogScope<'a> {
    pub(super) fn name(self) -> Option<RegionName<'a>> {
        Some(RegionName { text: self.map?, is_world: self.is_world })
    }
}

impl From<Team> for FogScope<'_> {
    fn from(team: Team) -> Self {
        Self { team: Some(team), ..Self::default() }
    }
}

impl<'a> From<&'a str> for FogScope<'a> {
    fn from(map: &'a str) -> Self {
        Self { map: Some(map), ..Self::default() }
    }
}

impl<'a> From<&'a String> for FogScope<'a> {
    fn from(map: &'a String) -> Self {
        map.as_str().into()
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<(&'a S, Team)> for FogScope<'a> {
    fn from((map, team): (&'a S, Team)) -> Self {
        Self { team: Some(team), ..map.as_ref().into() }
    }
}

impl From<MapTile> for FogScope<'_> {
    fn from(tile: MapTile) -> Self {
        Self { map: tile.space_name(), team: None, is_world: tile.world_cell().is_some() }
    }
}

impl From<(MapTile, Team)> for FogScope<'_> {
    fn from((tile, team): (MapTile, Team)) -> Self {
        Self { team: Some(team), ..tile.into() }
    }
}
