//! The message in which a server tells one client about its fog and its memories.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{knowledge::Explored, space::SpaceKey};

/// The bits of an entity of the server. It is not mapped, since the client may not have it.
pub(super) type ServerEntity = u64;

/// A block by its x and y, and some of its cells.
pub(super) type Block = ([i32; 2], u64);

/// What has changed for one client since its last news.
#[derive(Message, Default, Serialize, Deserialize)]
pub(super) struct SightNews {
    /// If present, this replaces all the fog that the client has, before `spaces` is applied.
    pub restart: Option<Restart>,
    pub spaces: Vec<SpaceNews>,
    /// The targets whose memories have ended.
    pub forgotten: Vec<ServerEntity>,
    /// The memories that are new or have moved, each as its target, its space and its position.
    pub remembered: Vec<(ServerEntity, SpaceName, [f32; 2])>,
    /// The entities that were despawned in the fog, and that the client no longer has a reason to keep.
    pub gone: Vec<ServerEntity>,
}

/// All the fog of a team, for a client that is new, or whose fog has changed other than by sight.
#[derive(Serialize, Deserialize)]
pub(super) struct Restart {
    /// The client's team, if it has one.
    pub team: Option<u8>,
    pub sees_all: bool,
    pub explored: Explored,
}

/// A [`SpaceKey`], in the form that is sent.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SpaceName {
    name: String,
    /// The size of a map, or `None` for a world.
    size: Option<[u32; 2]>,
}

/// How the fog of one space has changed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SpaceNews {
    pub space: SpaceName,
    /// All that is in sight now, for each block in which that has changed.
    pub visible: Vec<Block>,
    /// The cells that were first seen since the last news, apart from those in `visible`.
    pub explored: Vec<Block>,
}

impl SightNews {
    pub fn is_empty(&self) -> bool {
        self.restart.is_none()
            && self.spaces.is_empty()
            && self.forgotten.is_empty()
            && self.remembered.is_empty()
            && self.gone.is_empty()
    }
}

impl SpaceNews {
    pub fn new(space: &SpaceKey, visible: Vec<Block>, explored: Vec<Block>) -> Self {
        Self { space: SpaceName::of(space), visible, explored }
    }
}

impl SpaceName {
    pub fn of(space: &SpaceKey) -> Self {
        Self { name: space.name().to_string(), size: space.size().map(Into::into) }
    }

    pub fn key(&self) -> SpaceKey {
        match self.size {
            Some(size) => SpaceKey::of_map(self.name.as_str(), size.into()),
            None => SpaceKey::of_world(self.name.as_str()),
        }
    }
}
