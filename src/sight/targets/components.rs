//! The components that make an entity a target, and those that tell who sees it.

use bevy::prelude::*;

use crate::{
    placement::Placement,
    sight::{
        Team, TeamMask,
        detection::{note_added_tag, note_removed_tag},
    },
    space::Length,
};

/// Makes an entity something that observers can see. It gets [`SeenBy`] and [`Visible`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Sprite::default(), Target));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement, SeenBy)]
#[type_path = "bevy_sightline"]
pub struct Target;

/// Tells you that the player sees a [`Target`]. It is on each one that the [`LocalTeam`](crate::LocalTeam) sees.
///
/// It is inserted and removed only when that changes, so `Added<Visible>` works.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn announce(newcomers: Query<&Name, Added<Visible>>) {
///     newcomers.iter().for_each(|name| info!("You see {name}."));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[component(clone_behavior = Ignore, on_add = note_added_tag, on_remove = note_removed_tag)]
#[type_path = "bevy_sightline"]
pub struct Visible;

/// The teams that see a [`Target`], through their own observers or an ally's.
///
/// A target that is also an observer is seen by its own team. Any other, such as a mine, is not, so
/// a server should check its [`Team`] too.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn count_threats(enemies: Query<&SeenBy>) {
///     info!("team 1 sees {}", enemies.iter().filter(|seen_by| seen_by.contains(Team(1))).count());
/// }
/// ```
#[doc(alias = "interest management")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[component(clone_behavior = Ignore)]
#[type_path = "bevy_sightline"]
pub struct SeenBy(pub(crate) TeamMask);

impl SeenBy {
    /// Whether a team sees it.
    pub fn contains(&self, team: Team) -> bool {
        self.0.contains(team)
    }

    /// Whether no team sees it.
    pub fn is_empty(&self) -> bool {
        self.0 == TeamMask::default()
    }

    /// The teams that see it, in order.
    pub fn iter(&self) -> impl Iterator<Item = Team> + use<> {
        self.0.iter()
    }
}

/// Gives a target a size, so that it is seen when any part of it is.
///
/// Peeking past a wall takes [`ExactSight`](crate::ExactSight); other observers test its tile.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct TargetRadius(pub Length);

impl Default for TargetRadius {
    /// A point.
    fn default() -> Self {
        Self::new(0.0)
    }
}

impl TargetRadius {
    /// A disc of this radius.
    pub fn new(radius: impl Into<Length>) -> Self {
        Self(radius.into())
    }
}

/// Makes a target harder to see. It is the fraction of every observer's range that is lost, from 0 to 1.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::Concealment;
/// # fn setup(mut commands: Commands, sniper: Entity, spy: Entity) {
/// // A guard with a range of 10 sees the sniper only within 3 tiles.
/// commands.entity(sniper).insert(Concealment(0.7));
/// commands.entity(spy).insert(Concealment::CLOAKED);
/// # }
/// ```
#[doc(alias = "camouflage", alias = "invisibility", alias = "cloak")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Concealment(pub f32);

impl Concealment {
    /// Seen by no one but a [detector](crate::Perception::is_detector), however near.
    pub const CLOAKED: Self = Self(1.0);
}

/// Makes a target nobody's enemy: loot, scenery, a passer-by.
///
/// It is seen and hidden like any other. It fills no [`Awareness`](crate::Awareness), and
/// [`Sees::enemies`](crate::Sees::enemies) leaves it out, unless an observer [suspects](crate::Perception::suspects) it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target)]
#[type_path = "bevy_sightline"]
pub struct Neutral;

/// Multiplies how fast a target fills [`Awareness`](crate::Awareness) by sight: above 1 when it
/// runs, below 1 when it blends in. It does not change whether the target is seen.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Conspicuous(pub f32);

impl Default for Conspicuous {
    fn default() -> Self {
        Self(1.0)
    }
}
