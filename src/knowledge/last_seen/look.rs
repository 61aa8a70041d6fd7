//! How a target looked in a 2D game when it was last seen.

use std::sync::Arc;

use bevy::{camera::visibility::RenderLayers, prelude::*, sprite::Anchor};

use crate::knowledge::Remembered;

/// Draws a sprite where the team on screen last saw this target, for as long as it remembers that.
///
/// It is drawn on the target's `RenderLayers`, while the ground that it is on is loaded and not hidden.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, sprite: Sprite) {
/// let ghost = Ghost::new(Sprite { color: Color::srgba(1.0, 1.0, 1.0, 0.4), ..sprite.clone() });
/// commands.spawn((sprite, HideWhenUnseen, ghost));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[require(Remembered)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Ghost {
    /// What to draw. It gets the target's pose and anchor. Each team keeps all three as it last saw them.
    pub sprite: Sprite,
}

// A `Handle` is not `Unpin`, and `bsn!` takes only what is.
impl Unpin for Ghost {}

impl Ghost {
    /// Draws this sprite.
    pub fn new(sprite: Sprite) -> Self {
        Self { sprite }
    }
}

/// The components that a [`Look`] is read from.
pub(super) type LookInputs = (Ghost, Anchor, RenderLayers);

/// How a target looked. It may have changed, or be gone, by the time that its ghost is needed.
pub(crate) struct Look {
    pub sprite: Sprite,
    pub anchor: Anchor,
    pub layers: RenderLayers,
}

impl Look {
    pub(super) fn new(
        ghost: &Ghost,
        anchor: Option<&Anchor>,
        layers: Option<&RenderLayers>,
    ) -> Arc<Self> {
        let anchor = anchor.copied().unwrap_or_default();
        Arc::new(Self {
            sprite: ghost.sprite.clone(),
            anchor,
            layers: layers.cloned().unwrap_or_default(),
        })
    }
}
