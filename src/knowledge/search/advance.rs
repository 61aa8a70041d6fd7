//! Starts one search from a clue, and moves it on in each update.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Appearance, Doubt, Fugitive, Search,
    components::DEFAULT_SPEED,
    party::{Lead, Member},
};
use crate::{
    geometry::USUAL_HEIGHT,
    knowledge::{Clue, Explored},
    obstacles::{Foothold, Walker, check_height},
    placement::Roster,
    schedule::clock::Clock,
    sight::{Environment, ObserverState, TargetState},
    space::SpaceId,
    support::warnings::{Warnings, describe},
};

/// What a warning about a `Fugitive` says will happen.
const USES_DEFAULT: &str = "searchers go by the default";

/// What all searches go by.
#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    pub environment: Environment<'w>,
    pub observers: Res<'w, Roster<ObserverState>>,
    targets: Res<'w, Roster<TargetState>>,
    fugitives: Query<'w, 's, &'static Fugitive>,
    explored: Res<'w, Explored>,
    pub clock: Res<'w, Clock>,
}

impl Scene<'_, '_> {
    /// Returns a search that has only the place of a lead, or `None` if that is on no map. `old` is the search
    /// that it will replace.
    pub fn start(
        &self,
        target: Entity,
        lead: &Lead,
        old: Option<&Search>,
        warnings: &mut Warnings,
    ) -> Option<Search> {
        if lead.spot.space.is_open_ground() {
            let fault = describe("a Searcher but no map", lead.spot.point);
            warnings.report(
                lead.member.entity,
                fault,
                "it does not search. Spawn a `SightMap` with a `MapGrid`",
            );
        }
        let spaces = &*self.environment.spaces;
        let space = spaces.find(&lead.spot.space)?;
        if space == SpaceId::OPEN_GROUND {
            return None;
        }
        let layout = &spaces[space].layout;

        let fugitive = self.fugitives.get(target).copied().unwrap_or_default();
        let least_height = fugitive.height.and_then(|height| {
            let height = check_height("a negative or non-finite height in its Fugitive", height);
            warnings.accept(target, height, USES_DEFAULT)
        });
        let speed =
            fugitive.speed.in_tiles(layout, "a negative or non-finite speed in its Fugitive");
        let speed = warnings.accept(target, speed, USES_DEFAULT).unwrap_or(DEFAULT_SPEED);

        let mut search = Search {
            clue: lead.spot.clone(),
            clue_time: lead.time,
            appearance: self.appearance_of(target, lead, old, least_height),
            speed,
            range: lead.member.range,
            patience: lead.member.settings.patience,
            steps_taken: 0,
            floors: Vec::new(),
            goals: Vec::new(),
        };
        let cell = layout.try_snap(lead.spot.point)?.cell;
        let no_doubt = Doubt { steps: 0, amount: Some(0), was_cleared: false };
        search.set((space, cell - layout.lap_of(cell)), no_doubt, spaces);
        Some(search)
    }

    /// What the searchers expect a target to look like.
    fn appearance_of(
        &self,
        target: Entity,
        lead: &Lead,
        old: Option<&Search>,
        least_height: Option<f32>,
    ) -> Appearance {
        // A noise, a call or an old sighting says nothing of how the target looks now.
        let was_just_seen =
            lead.clue == Clue::Seen && lead.time.saturating_add(self.clock.delta) >= self.clock.now;
        if !was_just_seen && let Some(old) = old {
            return old.appearance;
        }

        let body = self.targets.get(target).copied().unwrap_or_default();
        let height = if was_just_seen { body.height - body.base } else { USUAL_HEIGHT };
        Appearance {
            height: least_height.unwrap_or(f32::MAX).min(height),
            radius: body.radius,
            concealment: if was_just_seen { body.concealment } else { 0.0 },
            layers: body.layers,
        }
    }

    /// Brings a search up to date. Returns whether anything is left of it.
    pub fn advance(&self, search: &mut Search, target: Entity, members: &[Member]) -> bool {
        let spaces = &*self.environment.spaces;
        let elapsed = self.clock.now.saturating_sub(search.clue_time);
        if elapsed > search.patience {
            return false;
        }
        search.find_spaces(spaces);

        // Where the team has explored, the search goes by the walls that it remembers.
        let team = members[0].state.vision.team;
        let is_believed_wall = |(space, cell): Foothold| {
            let known = self.explored.cells_of(&spaces[space].key, team)?;
            if known.explored.contains(cell) { Some(known.walls.contains(cell)) } else { None }
        };
        let walker = Walker {
            spaces,
            obstacles: &self.environment.all_obstacles,
            owner: Some(target.index()),
            is_believed_wall: &is_believed_wall,
        };

        // The target may have been on the border of its cell, so the first step is due at once.
        let steps_due = (1.0 + elapsed.as_secs_f64() * f64::from(search.speed)) as u32;
        let steps = steps_due.saturating_sub(search.steps_taken);
        search.steps_taken += steps;
        for _ in 0..steps {
            if !search.spread(&walker) {
                break;
            }
        }

        let has_cleared = self.clear_views(search, target, members);
        if steps == 0 && !has_cleared {
            return true;
        }

        let Some(greatest_worth) = search.greatest_worth() else { return false };
        let starts: Vec<_> = members
            .iter()
            .map(|member| (member.entity, (member.state.vision.space, member.state.vision.cell())))
            .collect();
        search.choose_goals(&starts, &walker, greatest_worth, steps > 0);
        true
    }

    /// Clears the places on which any member would see the target. Returns whether there were any.
    fn clear_views(&self, search: &mut Search, target: Entity, members: &[Member]) -> bool {
        let Appearance { height, radius, concealment, layers } = search.appearance;
        let body = TargetState {
            height,
            radius,
            concealment,
            layers,
            owner: Some(target.index()),
            ..default()
        };

        let mut has_cleared = false;
        for member in members {
            // An observer has a slot for each storey that it looks at.
            for slot in self.observers.slots_of(member.entity) {
                let observer = &self.observers.members()[slot as usize];
                has_cleared |= search.clear_view_of(observer, body, &self.environment);
            }
        }
        has_cleared
    }
}
