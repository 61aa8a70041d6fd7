//! Which targets an observer notices, and which are its enemies.

use bevy::ecs::query::QueryData;

use super::{Alliances, TargetState, Team};
use crate::sight_layers::{Notices, Suspects};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attention {
    notices: u32,
    suspects: u32,
}

impl Attention {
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

#[derive(QueryData)]
pub(crate) struct AttentionInputs {
    notices: Option<&'static Notices>,
    suspects: Option<&'static Suspects>,
}

impl AttentionInputsItem<'_, '_> {
    #[inline]
    pub fn read(&self) -> Attention {
        Attention {
            notices: self.notices.map_or(u32::MAX, |notices| notices.0),
            suspects: self.suspects.map_or(0, |suspects| suspects.0),
        }
    }
}
