//! Which targets an observer notices, and which are its enemies.

use super::{Alliances, TargetState, Team};
use crate::perception::Perception;

/// The two masks of [`SightLayers`](crate::SightLayers) that an observer compares with a target's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attention {
    /// A target with none of these layers is not seen.
    notices: u32,
    /// A target with any of these layers is an enemy, whatever its team.
    suspects: u32,
}

impl Attention {
    #[inline]
    pub fn of(perception: &Perception) -> Self {
        Self { notices: perception.notices.0, suspects: perception.suspects.0 }
    }

    pub fn noticed_layers(self) -> u32 {
        self.notices
    }

    /// Notices the targets with any of these layers, and suspects nobody.
    pub fn to_layers(notices: u32) -> Self {
        Self { notices, suspects: 0 }
    }

    #[inline]
    pub fn notices(self, layers: u32) -> bool {
        self.notices & layers != 0
    }

    pub fn has_suspects(self) -> bool {
        self.suspects != 0
    }

    /// Whether a target is an enemy to an observer on `team`.
    #[inline]
    pub fn is_enemy(self, team: Team, target: &TargetState, alliances: &Alliances) -> bool {
        let is_suspect = self.suspects & target.layers != 0;
        let is_harmless = target.is_neutral | alliances.are_allied(team, target.team);
        is_suspect | !is_harmless
    }
}

#[cfg(test)]
mod tests {
    use bevy::prelude::default;

    use super::*;

    #[test]
    fn an_ally_or_a_neutral_is_an_enemy_only_with_a_suspected_layer() {
        let attention = Attention { notices: u32::MAX, suspects: 0b10 };
        let mut alliances = Alliances::default();
        alliances.set(Team(0), Team(1), true);
        let is_enemy = |target| attention.is_enemy(Team(0), &target, &alliances);
        let ally = TargetState { team: Team(1), layers: 0b01, ..default() };
        let stranger = TargetState { team: Team(2), ..ally };
        let neutral = TargetState { is_neutral: true, ..stranger };

        assert!(is_enemy(stranger));
        assert!(!is_enemy(ally));
        assert!(!is_enemy(neutral));
        assert!(is_enemy(TargetState { layers: 0b10, ..ally }));
        assert!(is_enemy(TargetState { layers: 0b10, ..neutral }));
    }
}
