//! One team's part of the fog, for a player who must learn nothing else.

use std::sync::Arc;

use bevy::{platform::collections::HashMap, prelude::*};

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

            let mut textures = HashMap::new();
            for (&key, memory) in record.textures.iter() {
                if known.cells().explored.contains(key.cell) {
                    // The real texture would give away a change that the team has not seen.
                    let actual = memory.known_to(team);
                    textures.insert(key, TextureMemory { actual, outdated: Vec::new() });
                }
            }
            own.textures = Arc::new(textures);
            part.records.insert(space.clone(), own);
        }

        // Even the name of a map must not reach a team that has never been there.
        for (name, home) in self.sorted_homes() {
            if !part.has_fog_on(&home.place) {
                part.take_home(name, home.place.footprint.size);
            }
        }

        part.atlas.local_team = team;
        let first_name = part.sorted_homes().first().map(|&(name, _)| name.clone());
        part.atlas.current_name = first_name.unwrap_or_default();
        part
    }
}
