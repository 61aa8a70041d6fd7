use std::f32::consts::TAU;

use bevy::{
    ecs::{entity::Entities, entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::{Keys, SensedByChanged, TargetList, detection::Announced};
use crate::{
    changes::Edits,
    geometry::Metric,
    obstacles::{Viewpoint, WallTest},
    perception::{Perception, SightLayers},
    placement::{Member, Placement, Pose, Roster},
    sight::{
        Attention, BandIndex, Environment, SightChanges, TargetState, Team, TeamMask, Teams,
        Vision, rule::Rule,
    },
    space::{Length, SpaceId, Spaces},
    support::warnings::{Fault, Warnings, consequence},
};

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
/// [`Concealment`](crate::Concealment) shortens its range, unless it is a [detector](Perception::is_detector).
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

    /// It in each such space.
    fn on_all_storeys(&self, spaces: &Spaces) -> impl Iterator<Item = Self> {
        let others = spaces[self.0.space].stack.others().map(|storey| Self(self.0.towards(storey)));
        std::iter::once(Self(self.0)).chain(others)
    }

    pub fn with_rule<T>(&self, environment: &Environment, ask: impl FnOnce(Rule) -> T) -> T {
        let vision = &self.0;
        let around = environment.of(self.0.space);
        ask(Rule { vision, modifiers: default(), view: default(), around })
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(in crate::sight) struct Inputs {
    entity: Entity,
    sense: &'static mut Sense,
    placement: &'static Placement,
    team: Option<&'static Team>,
    perception: Option<&'static Perception>,
    is_disabled: Has<Disabled>,
}

impl InputsItem<'_, '_> {
    fn state(&self, pose: Pose, spaces: &Spaces) -> Result<SenseState, Fault> {
        let layout = &spaces[pose.space].layout;
        let range = self.sense.range.in_tiles(layout, "a negative or non-finite Sense range")?;
        let viewpoint = Viewpoint::at(layout.snap(pose.body));
        Ok(SenseState(Vision {
            space: pose.space,
            team: Team::read(self.team)?,
            lattice: layout.lattice(),
            metric: Metric::Euclidean,
            is_detector: self.perception.is_some_and(|perception| perception.is_detector),
            viewpoint: Viewpoint { wall_test: WallTest::Skipped, is_flare: true, ..viewpoint },
            facing: pose.facing.normalize_or(Vec2::X),
            opening: Vec2::NEG_X,
            cone: None,
            fov: TAU,
            range,
            dark_range: range,
            near_range: -1.0,
            attention: Attention::to_layers(self.sense.layers),
            steepest: f32::INFINITY,
            in_cover: 1.0,
        }))
    }
}

#[derive(Default)]
pub(in crate::sight) struct SenseBuffers {
    index: BandIndex,
    slots: Vec<u32>,
    found: Vec<Entity>,
    /// By the slot of a target.
    sensed_by: Vec<TeamMask>,
    /// How many targets were given a `SensedBy`. With fewer, the game has removed one.
    tag_count: usize,
    announced: Announced,
}

pub(in crate::sight) fn sense_targets(
    (mut senses, targets): (ResMut<Roster<SenseState>>, Res<Roster<TargetState>>),
    (environment, changes, teams): (Environment, Res<SightChanges>, Res<Teams>),
    mut queries: ParamSet<(
        Edits<(Sense, Placement, Team, Perception), With<Sense>>,
        Query<Inputs, Allow<Disabled>>,
    )>,
    mut tagged: Query<(Entity, &mut SensedBy, Has<Sensed>), Allow<Disabled>>,
    (keys, entities): (Res<Keys>, &Entities),
    mut messages: MessageWriter<SensedByChanged>,
    mut buffers: Local<SenseBuffers>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let spaces = &*environment.spaces;
    let mut edited = Vec::new();
    queries.p0().list(&mut edited);
    let mut all = queries.p1();
    edited.retain(|&entity| all.contains(entity) || senses.get(entity).is_some());
    let mut read = |entity| {
        let inputs = all.get_mut(entity).ok().filter(|inputs| !inputs.is_disabled)?;
        let state = inputs.state(inputs.placement.pose(spaces)?, spaces);
        warnings.accept(entity, state, consequence::SENSELESS)
    };
    let mut has_changed =
        senses.sync_values(spaces, edited.iter().map(|&entity| (entity, read(entity))));
    edited.sort_unstable();
    if keys.have_changed {
        all.iter_mut().for_each(|mut inputs| inputs.sense.targets.reorder(&keys));
    }
    let have_targets_changed = changes.have_targets_changed();
    if has_changed
        || have_targets_changed
        || !edited.is_empty()
        || !spaces.changed_spaces.is_empty()
    {
        let SenseBuffers { index, slots, found, .. } = &mut *buffers;
        let entities = targets.entities();
        let states = targets.members();
        let mut is_indexed = false;
        for InputsItem { entity, mut sense, .. } in &mut all {
            found.clear();
            if let Some(state @ SenseState(vision)) = senses.get(entity) {
                let is_near_change = have_targets_changed
                    && state
                        .on_all_storeys(spaces)
                        .any(|sense| changes.touches(sense.0.space, sense.0.window()));
                if !is_near_change && edited.binary_search(&entity).is_err() {
                    continue;
                }
                if !std::mem::replace(&mut is_indexed, true) {
                    index.reset(vision.window().size().y);
                    (0..).zip(states).for_each(|(slot, state)| {
                        index.push(slot, state.space, state.cells(spaces))
                    });
                    index.sort();
                }
                for sense in state.on_all_storeys(spaces) {
                    index.find(
                        sense.0.space,
                        &spaces[sense.0.space].layout,
                        sense.0.window(),
                        slots,
                    );
                    sense.with_rule(&environment, |rule| {
                        slots.retain(|&slot| rule.sees(&states[slot as usize]))
                    });
                    let others = slots.iter().map(|&slot| entities[slot as usize]);
                    found.extend(others.filter(|&other| other != entity));
                }
                found.sort_unstable();
            }
            if sense.targets.by_id() != *found {
                sense.targets.set(found, &keys);
                has_changed = true;
            }
        }
    }

    let are_tags_stale = has_changed
        || !edited.is_empty()
        || !changes.reread_targets.is_empty()
        || environment.bends.overrides.have_changed
        || teams.have_alliances_changed
        || teams.has_local_changed
        || changes.follows_restore
        || tagged.count() != buffers.tag_count
        || tagged
            .iter_mut()
            .any(|tags| tags.1.is_changed() || tags.2 != tags.1.contains(teams.local));
    if !are_tags_stale {
        return;
    }
    let SenseBuffers { sensed_by, tag_count, announced, .. } = &mut *buffers;
    sensed_by.clear();
    for InputsReadOnlyItem { entity, sense, .. } in &all {
        let Some(SenseState(vision)) = senses.get(entity) else { continue };
        sensed_by.resize(targets.members().len(), default());
        let side = teams.sharing.audience_of(vision.team);
        sense
            .iter()
            .filter_map(|target| targets.slot(target))
            .for_each(|slot| sensed_by[slot].0 |= side.0);
    }
    let mut candidates: Vec<_> = announced.targets().collect();
    for ((target, body), teams) in targets.iter().zip(&mut *sensed_by) {
        teams.0 &= !environment.bends.overrides.of(body).hidden_from.0;
        candidates.extend((teams.0 != 0).then_some(target));
    }
    keys.sort(&mut candidates);
    for target in candidates {
        let now =
            targets.slot(target).and_then(|slot| sensed_by.get(slot).copied()).unwrap_or_default();
        for team in announced.update(target, now) {
            let is_despawned = !entities.contains_spawned(target);
            messages.write(SensedByChanged {
                target,
                team,
                is_sensed: now.contains(team),
                is_despawned,
            });
        }
    }
    *tag_count = sensed_by.iter().filter(|&&teams| teams != default()).count();
    for (target, mut old, has_tag) in &mut tagged {
        let now = targets.slot(target).and_then(|slot| sensed_by.get_mut(slot)).map(std::mem::take);
        let Some(now) = now.filter(|&now| now != default()) else {
            commands.entity(target).try_remove::<(Sensed, SensedBy)>();
            continue;
        };
        old.set_if_neq(SensedBy(now));
        match (has_tag, now.contains(teams.local)) {
            (false, true) => _ = commands.entity(target).try_insert(Sensed),
            (true, false) => _ = commands.entity(target).try_remove::<Sensed>(),
            _ => {}
        }
    }
    let mut untagged: Vec<_> =
        targets.entities().iter().zip(&*sensed_by).filter(|(_, teams)| teams.0 != 0).collect();
    untagged.sort_by_key(|&(&target, _)| keys.rank(target));
    for (&target, &now) in untagged {
        let mut target = commands.entity(target);
        target.try_insert(SensedBy(now)).try_insert_if(Sensed, || now.contains(teams.local));
    }
}
