//! Which targets an observer notices, and which are its enemies.

use super::{Alliances, TargetState, Team};
use crate::perception::Perception;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attention {
    notices: u32,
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

    #[inline]
    pub fn is_enemy(self, team: Team, target: &TargetState, alliances: &Alliances) -> bool {
        (self.suspects & target.layers != 0)
            | !(target.is_neutral | alliances.are_allied(team, target.team))
    }
}
