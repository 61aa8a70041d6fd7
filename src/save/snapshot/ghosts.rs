//! Saves and restores what each ghost looks like, since its target may have changed or be gone.
//!
//! Without the `render` feature there are no ghosts, but a snapshot that has some must still load.

use serde::{Deserialize, Serialize};
#[cfg(feature = "render")]
use {
    crate::knowledge::{Ghost, LastSeen, Look},
    bevy::{camera::visibility::RenderLayers, prelude::*, sprite::Anchor},
    std::sync::Arc,
};

use crate::save::values::{Id, TeamNumber, are_finite};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedGhost {
    pub team: TeamNumber,
    pub target: Id,
    image: SavedImage,
    /// The part of the image that is shown, as `[min.x, min.y, max.x, max.y]`. The cell of an atlas is saved as this.
    rect: Option<[f32; 4]>,
    size: Option<[f32; 2]>,
    /// Linear RGBA.
    color: [f32; 4],
    flip: [bool; 2],
    anchor: [f32; 2],
    render_layers: Vec<u16>,
    /// The sprite itself. A snapshot that was never serialised uses this, and so brings back any image.
    #[cfg(feature = "render")]
    #[serde(skip)]
    sprite: Option<Sprite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum SavedImage {
    /// The sprite is a plain colour.
    Plain,
    /// The asset path of the image.
    Path(String),
    /// The image has no path, so it cannot be saved.
    MadeAtRunTime,
}

impl SavedGhost {
    pub fn is_valid(&self) -> bool {
        are_finite(&self.rect.unwrap_or_default())
            && are_finite(&self.size.unwrap_or_default())
            && are_finite(&self.color)
            && are_finite(&self.anchor)
    }
}

#[cfg(feature = "render")]
pub(super) fn capture(world: &World) -> Vec<SavedGhost> {
    let last_seen = world.resource::<LastSeen>();
    let mut memories: Vec<_> =
        last_seen.memories.iter().map(|((team, _), memory)| (team, memory)).collect();
    // The next update makes a memory of each glimpse of a despawned target, and cannot read its look any more.
    for glimpse in last_seen.glimpses.values() {
        if world.get_entity(glimpse.target).is_err() {
            memories.extend(glimpse.body.seen_by.iter().map(|team| (team, glimpse)));
        }
    }

    let atlases = world.get_resource::<Assets<TextureAtlasLayout>>();
    let mut saved = Vec::new();
    for (team, memory) in memories {
        let Some(look) = memory.look.as_deref() else { continue };
        let ghost = SavedGhost::new(TeamNumber(team), Id(memory.target), look, atlases);
        if ghost.is_valid() {
            saved.push(ghost);
        }
    }
    saved
}

/// Returns the part of its image that a sprite shows, or `None` if it shows all of the image.
#[cfg(feature = "render")]
fn shown_rect(sprite: &Sprite, atlases: Option<&Assets<TextureAtlasLayout>>) -> Option<Rect> {
    let atlas_cell = match (&sprite.texture_atlas, atlases) {
        (Some(atlas), Some(atlases)) => atlas.texture_rect(atlases).map(|cell| cell.as_rect()),
        _ => None,
    };
    let Some(rect) = sprite.rect else { return atlas_cell };

    // With an atlas, the rectangle of a sprite counts from the corner of its cell.
    let corner = atlas_cell.unwrap_or_default().min;
    Some(Rect { min: rect.min + corner, max: rect.max + corner })
}

#[cfg(feature = "render")]
impl SavedGhost {
    fn new(
        team: TeamNumber,
        target: Id,
        look: &Look,
        atlases: Option<&Assets<TextureAtlasLayout>>,
    ) -> Self {
        let Look { sprite, anchor, layers } = look;
        let image = match sprite.image.path() {
            Some(path) => SavedImage::Path(path.to_string()),
            None if sprite.image == Handle::default() => SavedImage::Plain,
            None => SavedImage::MadeAtRunTime,
        };
        Self {
            team,
            target,
            image,
            rect: shown_rect(sprite, atlases).map(|Rect { min, max }| [min.x, min.y, max.x, max.y]),
            size: sprite.custom_size.map(Into::into),
            color: sprite.color.to_linear().to_f32_array(),
            flip: [sprite.flip_x, sprite.flip_y],
            anchor: anchor.0.into(),
            render_layers: layers.iter().filter_map(|layer| layer.try_into().ok()).collect(),
            sprite: Some(sprite.clone()),
        }
    }

    /// Returns `None` if the image cannot be brought back.
    fn load_image(&self, world: &World) -> Option<Handle<Image>> {
        match &self.image {
            SavedImage::Plain => Some(default()),
            SavedImage::Path(path) => {
                let path = bevy::asset::AssetPath::try_parse(path).ok()?.into_owned();
                // The asset server panics if it is asked for a type of asset that the app does not have.
                if !world.contains_resource::<Assets<Image>>() {
                    return None;
                }
                Some(world.get_resource::<AssetServer>()?.load(path))
            }
            SavedImage::MadeAtRunTime => {
                Some(world.get::<Ghost>(self.target.0)?.sprite.image.clone())
            }
        }
    }

    fn load_sprite(&self, world: &World) -> Sprite {
        let image = self.load_image(world).unwrap_or_else(|| {
            warn!(
                "The ghost of entity {} has an image that a snapshot cannot bring back ({:?}), so it is a \
                 plain rectangle. Load the image from a file.",
                self.target.0, self.image
            );
            default()
        });
        Sprite {
            image,
            rect: self.rect.map(|[left, top, right, bottom]| Rect::new(left, top, right, bottom)),
            custom_size: self.size.map(Into::into),
            color: LinearRgba::from_f32_array(self.color).into(),
            flip_x: self.flip[0],
            flip_y: self.flip[1],
            ..default()
        }
    }
}

/// Gives each restored memory its look. The memories must have been restored first.
#[cfg(feature = "render")]
pub(super) fn restore(saved: &[SavedGhost], world: &mut World) {
    for ghost in saved {
        let look = Look {
            sprite: ghost.sprite.clone().unwrap_or_else(|| ghost.load_sprite(world)),
            anchor: Anchor(ghost.anchor.into()),
            layers: RenderLayers::from_iter(
                ghost.render_layers.iter().map(|&layer| usize::from(layer)),
            ),
        };

        let Id(target) = ghost.target;
        let LastSeen { memories, glimpses, .. } = world.resource_mut::<LastSeen>().into_inner();
        if let Some(memory) = memories.get_mut((ghost.team.0, target)).or(glimpses.get_mut(&target))
        {
            memory.look = Some(Arc::new(look));
        }
    }
}

#[cfg(all(test, feature = "render"))]
mod tests {
    use super::*;

    #[test]
    fn the_rectangle_of_a_sprite_counts_from_its_cell_of_the_atlas() {
        let mut atlases = Assets::<TextureAtlasLayout>::default();
        let layout = atlases.add(TextureAtlasLayout::from_grid(uvec2(16, 16), 2, 1, None, None));
        let mut sprite =
            Sprite { texture_atlas: Some(TextureAtlas { layout, index: 1 }), ..default() };
        assert_eq!(shown_rect(&sprite, Some(&atlases)), Some(Rect::new(16.0, 0.0, 32.0, 16.0)));

        sprite.rect = Some(Rect::new(2.0, 2.0, 6.0, 6.0));
        assert_eq!(shown_rect(&sprite, Some(&atlases)), Some(Rect::new(18.0, 2.0, 22.0, 6.0)));
    }
}
