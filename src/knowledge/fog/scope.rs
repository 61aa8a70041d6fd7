use crate::sight::Team;

/// Whose fog is meant, and on which map: a [`Team`], the name of a map or a world, or `(name, team)`.
///
/// The team defaults to the [`LocalTeam`](crate::LocalTeam), and the map to the main map: the one with the
/// default name, or else the oldest. Both are as of the last sight update. An [`Explored`] that was
/// loaded since knows neither, so give both, or ask [`Fog`](crate::Fog).
///
/// [`Explored`]: crate::Explored
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FogScope<'a> {
    pub(super) map: Option<&'a str>,
    pub(super) team: Option<Team>,
}

impl From<Team> for FogScope<'_> {
    fn from(team: Team) -> Self {
        Self { map: None, team: Some(team) }
    }
}

impl<'a> From<&'a str> for FogScope<'a> {
    fn from(map: &'a str) -> Self {
        Self { map: Some(map), team: None }
    }
}

impl<'a> From<&'a String> for FogScope<'a> {
    fn from(map: &'a String) -> Self {
        map.as_str().into()
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<(&'a S, Team)> for FogScope<'a> {
    fn from((map, team): (&'a S, Team)) -> Self {
        Self { map: Some(map.as_ref()), team: Some(team) }
    }
}
