//! What each ghost looks like, since its target may have changed or be gone.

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
    /// The corners of its part of the image. An atlas comes down to this.
    rect: Option<[f32; 4]>,
    size: Option<[f32; 2]>,
    /// Linear RGBA.
    color: [f32; 4],
    flip: [bool; 2],
    anchor: [f32; 2],
    render_layers: Vec<u16>,
    /// Until the snapshot is serialised it has the sprite itself, whatever its image.
    #[cfg(feature = "render")]
    #[serde(skip)]
    sprite: Option<Sprite>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum SavedImage {
    /// The sprite is a plain colour.
    Plain,
    Path(String),
    MadeAtRunTime,
}

impl SavedGhost {
    pub fn is_sound(&self) -> bool {
        let parts = [
            &self.rect.unwrap_or_default()[..],
            &self.size.unwrap_or_default(),
            &self.color,
            &self.anchor,
        ];
        parts.into_iter().all(are_finite)
    }
}

#[cfg(feature = "render")]
pub(super) fn capture(world: &World) -> Vec<SavedGhost> {
    let atlases = world.get_resource::<Assets<TextureAtlasLayout>>();
    let last_seen = world.resource::<LastSeen>();
    let mut memories: Vec<_> =
        last_seen.memories.iter().map(|((team, _), memory)| (team, memory)).collect();
    // The next update makes memories of these, and cannot read their looks any more.
    for glimpse in
        last_seen.glimpses.values().filter(|glimpse| world.get_entity(glimpse.target).is_err())
    {
        memories.extend(glimpse.body.seen_by.iter().map(|team| (team, glimpse)));
    }
    let ghosts = memories.into_iter().filter_map(|(team, memory)| {
        let Look { sprite, anchor, layers } = memory.look.as_deref()?;
        let cell = sprite
            .texture_atlas
            .as_ref()
            .and_then(|atlas| Some(atlas.texture_rect(atlases?)?.as_rect()));
        let corner = cell.unwrap_or_default().min;
        let rect = sprite
            .rect
            .map(|rect| Rect { min: rect.min + corner, max: rect.max + corner })
            .or(cell);
        Some(SavedGhost {
            team: TeamNumber(team),
            target: Id(memory.target),
            image: match sprite.image.path() {
                Some(path) => SavedImage::Path(path.to_string()),
                None if sprite.image == Handle::default() => SavedImage::Plain,
                None => SavedImage::MadeAtRunTime,
            },
            rect: rect.map(|Rect { min, max }| [min.x, min.y, max.x, max.y]),
            size: sprite.custom_size.map(Into::into),
            color: sprite.color.to_linear().to_f32_array(),
            flip: [sprite.flip_x, sprite.flip_y],
            anchor: anchor.0.into(),
            render_layers: layers.iter().filter_map(|layer| layer.try_into().ok()).collect(),
            sprite: Some(sprite.clone()),
        })
    });
    ghosts.filter(SavedGhost::is_sound).collect()
}

#[cfg(feature = "render")]
impl SavedGhost {
    fn load_image(&self, world: &World) -> Option<Handle<Image>> {
        match &self.image {
            SavedImage::Plain => Some(default()),
            SavedImage::Path(path) => {
                let path = bevy::asset::AssetPath::try_parse(path).ok()?.into_owned();
                let server = world
                    .get_resource::<AssetServer>()
                    .filter(|_| world.contains_resource::<Assets<Image>>());
                Some(server?.load(path))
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
