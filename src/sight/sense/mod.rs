//! Finds targets through walls and in the dark.
//!
//! A sense goes by the same [`Rule`] as an observer, with a [`Vision`] that nothing gets in the way of.
//! This file has the components and that state. [`update`] has the system that keeps them up to date.

mod update;

use bevy::prelude::*;

use super::{Environment, Rule, TargetList, Team, TeamMask, Vision};
use crate::{
    perception::SightLayers,
    placement::{Member, Placement},
    space::{Length, SpaceId, Spaces},
};

pub(super) use update::sense_targets;

/// Finds targets in all directions, through walls and in the dark, and reveals no tiles: telepathy or radar.
///
/// It works alone or beside an [`Observer`](crate::Observer). What it finds is [`Sensed`], which is
/// separate from being seen: it makes nothing [`Visible`](crate::Visible), and fills no meter.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, player: Entity) {
/// commands.entity(player).insert(Sense::new(15.0));
/// # }
/// fn draw_blips(blips: Query<&Transform, (With<Sensed>, Without<Visible>)>) {
///     blips.iter().for_each(|blip| info!("something is at {}", blip.translation));
/// }
/// ```
///
/// [`Concealment`](crate::Concealment) shortens its range, unless it is a
/// [detector](crate::Perception::is_detector).
#[doc(alias = "radar", alias = "telepathy")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Sense {
    /// How far it reaches.
    pub range: Length,
    /// It finds the targets with any of these [`SightLayers`]. By default that is all.
    pub layers: u32,
    #[reflect(ignore)]
    targets: TargetList,
}

impl Default for Sense {
    /// Every target within 8.5 tiles.
    fn default() -> Self {
        Self::new(8.5)
    }
}

impl Sense {
    /// Finds every target within this range.
    pub fn new(range: impl Into<Length>) -> Self {
        Self { range: range.into(), layers: u32::MAX, targets: default() }
    }

    /// Sets [`layers`](Self::layers).
    pub fn with_layers(self, layers: impl Into<SightLayers>) -> Self {
        Self { layers: layers.into().0, ..self }
    }

    /// Whether it finds this target. It never finds its own entity.
    pub fn contains(&self, target: Entity) -> bool {
        self.targets.contains(target)
    }

    /// The targets that it finds, in the order of their [`SightKey`](crate::SightKey), or else of their `Entity`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity> + '_ {
        self.targets.in_order().iter().copied()
    }
}

/// On each target that a [`Sense`] of the [`LocalTeam`](crate::LocalTeam) or an ally finds.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SensedBy)]
#[component(clone_behavior = Ignore)]
#[type_path = "bevy_sightline"]
pub struct Sensed;

/// The teams whose [`Sense`]s find a target, with their allies. It is there only while some do.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[component(clone_behavior = Ignore)]
#[type_path = "bevy_sightline"]
pub struct SensedBy(TeamMask);

impl SensedBy {
    /// Whether a team senses it.
    pub fn contains(&self, team: Team) -> bool {
        self.0.contains(team)
    }

    /// The teams that sense it, in order.
    pub fn iter(&self) -> impl Iterator<Item = Team> + use<> {
        self.0.iter()
    }
}

/// To the rule, a sense is an eye that nothing gets in the way of.
#[derive(PartialEq)]
pub(crate) struct SenseState(pub Vision);

impl Member for SenseState {
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool {
        !spaces.contains(self.0.space)
    }
}

impl SenseState {
    /// The same sense in a space that it reaches: its own, or another storey of its place.
    pub fn towards(&self, space: SpaceId, spaces: &Spaces) -> Option<Self> {
        if space == self.0.space {
            return Some(Self(self.0));
        }
        spaces[self.0.space].stack.find(space).map(|storey| Self(self.0.towards(storey)))
    }

    /// The same sense in every space that it reaches, its own first.
    fn on_all_storeys(&self, spaces: &Spaces) -> impl Iterator<Item = Self> {
        let others = spaces[self.0.space].stack.others().map(|storey| Self(self.0.towards(storey)));
        std::iter::once(Self(self.0)).chain(others)
    }

    /// Calls a function with the rule of this sense.
    pub fn with_rule<T>(&self, environment: &Environment, ask: impl FnOnce(Rule) -> T) -> T {
        let vision = &self.0;
        let around = environment.of(self.0.space);
        ask(Rule { vision, modifiers: default(), view: default(), around })
    }
}
