//! One team's part of the fog, for a player who must learn nothing else.

use std::sync::Arc;

use bevy::prelude::*;

use super::Explored;
use crate::{knowledge::TextureMemory, sight::Team};

impl Explored {
    /// A copy that has only what one team knows, on every map. A server can send it to a player who reconnects.
    ///
    /// It has no other team's tiles, no name of a map that only others know, and no change that this team has not seen.
    ///
    /// ```
    /// # use bevy_sightline::prelude::*;
    /// fn welcome_back(explored: &Explored, team: Team) -> serde_json::Result<String> {
    ///     serde_json::to_string(&explored.part_of(team))
    /// }
    /// ```
    pub fn part_of(&self, team: Team) -> Self {
        let mut part =
            Self { homes: self.homes.clone(), edits: self.edits.of_team(team), ..default() };
        for (space, record) in &self.records {
            let Some(known) = record.teams.get(team) else { continue };
            let mut own = record.blank();
            own.teams.get_or_make(team, || known.clone());
            let textures =
                record.textures.iter().filter(|(key, _)| known.cells().explored.contains(key.cell));
            let as_known = |memory: &TextureMemory| TextureMemory {
                actual: memory.known_to(team),
                outdated: Vec::new(),
            };
            own.textures =
                Arc::new(textures.map(|(&key, memory)| (key, as_known(memory))).collect());
            part.records.insert(space.clone(), own);
        }
        for (name, home) in self.sorted_homes() {
            if !part.has_fog_on(&home.place) {
                part.take_home(name, home.place.footprint.size);
            }
        }
        part.atlas.local_team = team;
        part.atlas.current_name =
            part.sorted_homes().first().map(|(name, _)| (*name).clone()).unwrap_or_default();
        part
    }
}
