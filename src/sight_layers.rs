//! What an entity is, apart from its team, and which kinds an observer reacts to.

use bevy::prelude::*;

use crate::changes::watch_removal;

/// The kinds of thing that an entity is, as bits of your own choosing: people, loot, glass.
///
/// | On an observer | Chooses | Without it |
/// |---|---|---|
/// | [`Notices`] | The targets that it can see. | All. |
/// | [`Suspects`] | The targets that are enemies, whatever their team. | None. |
/// | [`SeesThrough`] | The obstacles that do not block it. | None. |
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Notices, SeesThrough, SightLayers, Suspects, prelude::*};
/// # fn setup(mut commands: Commands, [thief, corpse, window, camera, guard]: [Entity; 5]) {
/// const PEOPLE: u32 = SightLayers::DEFAULT.0;
/// const DISGUISED: u32 = 1 << 1;
/// const BODIES: u32 = 1 << 2;
/// const GLASS: u32 = 1 << 3;
///
/// commands.entity(thief).insert(SightLayers(DISGUISED));
/// commands.entity(corpse).insert(SightLayers(BODIES));
/// commands.entity(window).insert((Opaque, SightLayers(GLASS)));
///
/// commands.entity(camera).insert(Notices(PEOPLE));
/// // An officer has no `Notices`, and so sees through the disguise.
/// commands.entity(guard).insert((Notices(!DISGUISED), Suspects(BODIES), SeesThrough(GLASS)));
/// # }
/// ```
///
/// A target without it has [`DEFAULT`](Self::DEFAULT). An obstacle without it blocks everyone.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct SightLayers(pub u32);

impl SightLayers {
    /// The lowest bit.
    pub const DEFAULT: Self = Self(1);
}

impl Default for SightLayers {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Makes an observer see only the targets that have one of these [`SightLayers`]. Its fog is unchanged.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_sightline"]
pub struct Notices(pub u32);

/// Makes an observer treat targets with one of these [`SightLayers`] as enemies, even if they are
/// allies or [`Neutral`](crate::Neutral): a comrade's body, or an open safe.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_sightline"]
pub struct Suspects(pub u32);

/// Lets an observer or a light pass the obstacles that have one of these [`SightLayers`].
///
/// It works on walls, shapes, haze and foliage. On a map's entity, `SightLayers` is for all of its
/// [`MapWalls`](crate::MapWalls) and [`MapEdges`](crate::MapEdges).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_sightline"]
pub struct SeesThrough(pub u32);

pub(crate) fn plugin(app: &mut App) {
    watch_removal::<(SightLayers, Notices, Suspects, SeesThrough)>(app);
}
