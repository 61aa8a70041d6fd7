//! Keeps the list of each [`Sense`] up to date, and the tags and messages that follow from the lists.

use std::f32::consts::TAU;

use bevy::{
    ecs::{entity::Entities, entity_disabling::Disabled, query::QueryData},
    prelude::*,
};

use super::{Sense, SenseState, Sensed, SensedBy};
use crate::{
    changes::Edits,
    geometry::Metric,
    obstacles::{Viewpoint, WallTest},
    perception::Perception,
    placement::{Placement, Pose, Roster},
    sight::{
        Attention, BandIndex, Environment, Keys, SensedByChanged, SightChanges, TargetState, Team,
        TeamMask, Teams, Vision, detection::Announced, rule::NO_RANGE,
    },
    space::Spaces,
    support::warnings::{Fault, Warnings, consequence},
};

/// The components that make up a sense.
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

/// The targets that have a [`SensedBy`], and whether each has [`Sensed`] too.
type Tagged<'w, 's> = Query<'w, 's, (Entity, &'static mut SensedBy, Has<Sensed>), Allow<Disabled>>;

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
            near_range: NO_RANGE,
            attention: Attention::to_layers(self.sense.layers),
            steepest: f32::INFINITY,
            in_cover: 1.0,
        }))
    }
}

/// Reads the senses that changed, finds their targets, and writes messages and tags.
pub(in crate::sight) fn sense_targets(
    (mut senses, targets): (ResMut<Roster<SenseState>>, Res<Roster<TargetState>>),
    (environment, changes, teams): (Environment, Res<SightChanges>, Res<Teams>),
    mut queries: ParamSet<(
        Edits<(Sense, Placement, Team, Perception), With<Sense>>,
        Query<Inputs, Allow<Disabled>>,
    )>,
    mut tagged: Tagged,
    (keys, entities): (Res<Keys>, &Entities),
    mut messages: MessageWriter<SensedByChanged>,
    (mut search, mut tags): (Local<SenseSearch>, Local<SenseTags>),
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let spaces = &*environment.spaces;
    let mut edited = Vec::new();
    queries.p0().list(&mut edited);
    let mut all = queries.p1();
    edited.retain(|&entity| all.contains(entity) || senses.get(entity).is_some());

    let mut read = |entity| {
        let inputs = all.get_mut(entity).ok()?;
        if inputs.is_disabled {
            return None;
        }
        let state = inputs.state(inputs.placement.pose(spaces)?, spaces);
        warnings.accept(entity, state, consequence::SENSELESS)
    };
    let readings = edited.iter().map(|&entity| (entity, read(entity)));
    let mut has_changed = senses.sync_values(spaces, readings);
    edited.sort_unstable();

    if keys.have_changed {
        for mut inputs in &mut all {
            inputs.sense.targets.reorder(&keys);
        }
    }

    let have_targets_changed = changes.have_targets_changed();
    let may_lists_be_stale = has_changed
        || have_targets_changed
        || !edited.is_empty()
        || !spaces.changed_spaces.is_empty();
    if may_lists_be_stale {
        search.is_indexed = false;
        for InputsItem { entity, mut sense, .. } in &mut all {
            let mut found: &[Entity] = &[];
            if let Some(state) = senses.get(entity) {
                let is_near_change = have_targets_changed && is_near_mark(state, &changes, spaces);
                let is_edited = edited.binary_search(&entity).is_ok();
                if !is_near_change && !is_edited {
                    continue;
                }
                found = search.find(entity, state, &targets, &environment);
            }
            if sense.targets.by_id() != found {
                sense.targets.set(found, &keys);
                has_changed = true;
            }
        }
    }

    let are_tags_stale = has_changed
        || !edited.is_empty()
        || !changes.reread_targets.is_empty()
        || environment.bends.overrides.have_changed
        || teams.has_sharing_changed
        || teams.has_local_changed
        || changes.follows_restore
        || tags.were_edited_by_game(&mut tagged, teams.local);
    if are_tags_stale {
        tags.collect_teams(&all, &senses, &targets, &teams, &environment);
        tags.announce(&targets, &keys, entities, &mut messages);
        tags.write(&mut tagged, &targets, &keys, teams.local, &mut commands);
    }
}

/// Whether a change was marked within the reach of a sense, on any storey.
fn is_near_mark(state: &SenseState, changes: &SightChanges, spaces: &Spaces) -> bool {
    state
        .on_all_storeys(spaces)
        .any(|SenseState(vision)| changes.touches(vision.space, vision.window()))
}

/// Finds the targets of one sense at a time.
#[derive(Default)]
pub(in crate::sight) struct SenseSearch {
    index: BandIndex,
    /// The index has the targets of this update. The first search of an update builds it.
    is_indexed: bool,
    slots: Vec<u32>,
    found: Vec<Entity>,
}

impl SenseSearch {
    /// Returns the targets that the sense of `owner` finds, sorted by `Entity`.
    fn find(
        &mut self,
        owner: Entity,
        state: &SenseState,
        targets: &Roster<TargetState>,
        environment: &Environment,
    ) -> &[Entity] {
        let spaces = &*environment.spaces;
        if !self.is_indexed {
            self.index.reset(state.0.window().size().y);
            for (slot, target) in (0..).zip(targets.members()) {
                self.index.push(slot, target.space, target.cells(spaces));
            }
            self.index.sort();
            self.is_indexed = true;
        }

        self.found.clear();
        for sense in state.on_all_storeys(spaces) {
            let space = sense.0.space;
            self.index.find(space, &spaces[space].layout, sense.0.window(), &mut self.slots);
            sense.with_rule(environment, |rule| {
                self.slots.retain(|&slot| rule.sees(&targets.members()[slot as usize]));
            });
            let sensed = self.slots.iter().map(|&slot| targets.entities()[slot as usize]);
            self.found.extend(sensed.filter(|&target| target != owner));
        }
        self.found.sort_unstable();
        &self.found
    }
}

/// Turns the lists of all senses into tags and messages.
#[derive(Default)]
pub(in crate::sight) struct SenseTags {
    /// The teams that sense each target, by its slot. It is empty if there is no sense.
    sensed_by: Vec<TeamMask>,
    /// How many targets were given a `SensedBy`. With fewer, the game has removed one.
    tag_count: usize,
    announced: Announced,
}

impl SenseTags {
    fn were_edited_by_game(&self, tagged: &mut Tagged, local: Team) -> bool {
        tagged.count() != self.tag_count
            || tagged.iter_mut().any(|(_, sensed_by, is_sensed)| {
                sensed_by.is_changed() || is_sensed != sensed_by.contains(local)
            })
    }

    /// Works out which teams sense each target.
    fn collect_teams(
        &mut self,
        all: &Query<Inputs, Allow<Disabled>>,
        senses: &Roster<SenseState>,
        targets: &Roster<TargetState>,
        teams: &Teams,
        environment: &Environment,
    ) {
        self.sensed_by.clear();
        for InputsReadOnlyItem { entity, sense, .. } in all {
            let Some(SenseState(vision)) = senses.get(entity) else { continue };
            self.sensed_by.resize(targets.members().len(), default());
            let audience = teams.sharing.audience_of(vision.team);
            for slot in sense.iter().filter_map(|target| targets.slot(target)) {
                self.sensed_by[slot].0 |= audience.0;
            }
        }
        for (target, sensed_by) in targets.members().iter().zip(&mut self.sensed_by) {
            sensed_by.0 &= !environment.bends.overrides.of(target).hidden_from.0;
        }
    }

    /// Each target that some team senses, with those teams.
    fn sensed_targets(
        &self,
        targets: &Roster<TargetState>,
    ) -> impl Iterator<Item = (Entity, TeamMask)> {
        let entities = targets.entities().iter().copied();
        entities.zip(self.sensed_by.iter().copied()).filter(|(_, teams)| teams.0 != 0)
    }

    /// Writes a message for each team that has started or stopped sensing a target.
    fn announce(
        &mut self,
        targets: &Roster<TargetState>,
        keys: &Keys,
        entities: &Entities,
        messages: &mut MessageWriter<SensedByChanged>,
    ) {
        let mut candidates: Vec<_> = self.announced.targets().collect();
        candidates.extend(self.sensed_targets(targets).map(|(target, _)| target));
        keys.sort(&mut candidates);

        for target in candidates {
            let now = targets.slot(target).and_then(|slot| self.sensed_by.get(slot));
            let now = now.copied().unwrap_or_default();
            for team in self.announced.update(target, now) {
                let is_sensed = now.contains(team);
                let is_despawned = !entities.contains_spawned(target);
                messages.write(SensedByChanged { target, team, is_sensed, is_despawned });
            }
        }
    }

    /// Updates, removes and inserts [`SensedBy`] and [`Sensed`].
    fn write(
        &mut self,
        tagged: &mut Tagged,
        targets: &Roster<TargetState>,
        keys: &Keys,
        local: Team,
        commands: &mut Commands,
    ) {
        self.tag_count = self.sensed_targets(targets).count();

        for (target, mut sensed_by, had_tag) in tagged {
            // The teams are taken out of the list, which leaves only the targets with no tag yet.
            let now = targets.slot(target).and_then(|slot| self.sensed_by.get_mut(slot));
            let now = now.map(std::mem::take).unwrap_or_default();
            if now == TeamMask::default() {
                commands.entity(target).try_remove::<(Sensed, SensedBy)>();
                continue;
            }
            sensed_by.set_if_neq(SensedBy(now));
            let needs_tag = now.contains(local);
            if needs_tag && !had_tag {
                commands.entity(target).try_insert(Sensed);
            } else if had_tag && !needs_tag {
                commands.entity(target).try_remove::<Sensed>();
            }
        }

        let mut untagged: Vec<_> = self.sensed_targets(targets).collect();
        untagged.sort_by_key(|&(target, _)| keys.rank(target));
        for (target, now) in untagged {
            let mut target = commands.entity(target);
            target.try_insert(SensedBy(now));
            if now.contains(local) {
                target.try_insert(Sensed);
            }
        }
    }
}
