//! What the teams remember of the texture of one tile.
//!
//! Only the teams that are out of date are listed. Here a door changes twice, and a team looks after each change:
//!
//! ```text
//!                 actual  outdated
//! at first        1
//! change_to(2)    2       all teams: 1
//! team 1 looks    2       all but team 1: 1
//! change_to(3)    3       all but team 1: 1       team 1: 2
//! team 2 looks    3       all but 1 and 2: 1      team 1: 2
//! ```

use bevy::prelude::*;

use crate::sight::{Team, TeamMask};

/// Tells a tile from all others in its space, also from one run of a game to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureKey {
    /// A cell under the tile.
    pub cell: IVec2,
    /// Which part of that cell it is, if its layer has finer tiles than its map.
    pub part: [i8; 2],
    /// The z of its tilemap in thousandths.
    pub layer: i64,
    /// Numbers the *twins*: the tiles that agree in all the other fields.
    pub twin: u8,
}

/// What every team knows of one tile's texture.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TextureMemory {
    /// The texture that the tile had when it was last there.
    pub actual: u32,
    /// The teams that last saw another texture, with that texture. No team is listed twice.
    pub outdated: Vec<(TeamMask, u32)>,
}

impl TextureMemory {
    /// The texture that a team last saw.
    pub fn known_to(&self, team: Team) -> u32 {
        let outdated = self.outdated.iter().find(|(teams, _)| teams.contains(team));
        outdated.map_or(self.actual, |&(_, texture)| texture)
    }
}

#[cfg(feature = "tilemap")]
impl TextureMemory {
    /// Records a new texture, which no team has seen yet.
    pub fn change_to(&mut self, texture: u32) {
        let mut up_to_date = TeamMask::ALL;
        for (teams, _) in &self.outdated {
            up_to_date.0 &= !teams.0;
        }
        self.outdated.push((up_to_date, self.actual));
        self.actual = texture;
        self.drop_needless_entries();
    }

    /// Lets some teams see the actual texture.
    pub fn show_to(&mut self, shown: TeamMask) {
        for (teams, _) in &mut self.outdated {
            teams.0 &= !shown.0;
        }
        self.drop_needless_entries();
    }

    /// Drops the entries that have no team, or whose texture is the actual one again.
    fn drop_needless_entries(&mut self) {
        self.outdated.retain(|&(teams, texture)| teams.0 != 0 && texture != self.actual);
    }

    /// Makes some teams remember a texture, whatever they saw.
    pub fn tell(&mut self, teams: TeamMask, texture: u32) {
        self.show_to(teams);
        if texture != self.actual {
            self.outdated.push((teams, texture));
        }
    }
}

#[cfg(all(test, feature = "tilemap"))]
mod tests {
    use super::*;

    #[test]
    fn each_team_keeps_what_it_saw_last() {
        let mut door = TextureMemory { actual: 1, outdated: Vec::new() };
        door.change_to(2);
        door.show_to(TeamMask::of(Team(1)));
        door.change_to(3);
        door.show_to(TeamMask::of(Team(2)));
        assert_eq!([0, 1, 2].map(|team| door.known_to(Team(team))), [1, 2, 3]);

        door.change_to(1);
        door.show_to([Team(1), Team(2)].into_iter().collect());
        assert_eq!(door.outdated, []);
    }
}
