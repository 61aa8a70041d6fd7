//! Tints Bevy's own `TilemapChunk`.
//!
//! The tints go straight into the image that the chunk is drawn from. So they show in the same frame,
//! and the game's `TilemapChunkTileData` keeps its own colours. The image is not marked as changed, and only
//! those texels are sent to the GPU. A new upload may have to wait, and then makes a texture that the chunk does not know.

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    sprite_render::{
        PackedTileData, TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkTileData,
        make_chunk_tile_data_image,
    },
};

use super::style::{TintStyle, TintStyles};
use crate::{grid::Bounds, render::TextureWrites, support::warnings::Warnings};

#[derive(PartialEq)]
pub(super) struct TintedChunk {
    style: Option<TintStyle>,
    image: AssetId<Image>,
    /// Bevy writes the image anew after an edit of the tiles, in this frame or the next.
    is_edited: bool,
}

pub(super) fn tint_chunks(
    chunks: Query<(
        Entity,
        &TilemapChunk,
        Ref<TilemapChunkTileData>,
        &MeshMaterial2d<TilemapChunkMaterial>,
    )>,
    (materials, mut images): (Res<Assets<TilemapChunkMaterial>>, ResMut<Assets<Image>>),
    (styles, mut writes): (TintStyles, Option<ResMut<TextureWrites>>),
    mut tinted: Local<EntityHashMap<TintedChunk>>,
    mut warnings: Warnings,
) {
    tinted.retain(|&chunk, _| chunks.contains(chunk));
    for (entity, &TilemapChunk { chunk_size: size, .. }, data, material) in &chunks {
        let fog = styles.of(entity, size, &mut warnings);
        let old = tinted.remove(&entity);
        let is_whole = size.as_u64vec2().element_product() == data.len() as u64;
        let Some(material) =
            materials.get(material).filter(|_| is_whole && (fog.is_some() || old.is_some()))
        else {
            continue;
        };
        let new = TintedChunk {
            style: fog.map(|fog| fog.0),
            image: material.tile_data.id(),
            is_edited: data.is_changed(),
        };

        let mut tiles = Vec::new();
        match fog.filter(|(style, fog)| {
            !new.is_edited && old.as_ref() == Some(&new) && !style.is_renewed(fog)
        }) {
            Some((style, fog)) => style
                .on(fog)
                .for_each_changed(|tile| tiles.extend(tile.cmplt(size).all().then_some(tile))),
            None => tiles.extend(Bounds::of_size(size).iter().map(|tile| tile.as_uvec2())),
        }
        let index_of = |tile: UVec2| (tile.y * size.x + tile.x) as usize;
        let tints = fog.as_ref().map(|(style, fog)| style.on(fog));
        let pack = |&tile: &UVec2| {
            let tint = tints.as_ref().map_or(Vec4::ONE, |tints| tints.of(tile));
            PackedTileData::from(data[index_of(tile)].map(|own| multiply(own, tint)))
        };
        if !tiles.is_empty()
            && let Some(image) = images.get_mut_untracked(new.image)
            && let Some(bytes) = &mut image.data
        {
            let packed: Vec<_> = tiles.iter().map(pack).collect();
            let packed = make_chunk_tile_data_image(&uvec2(tiles.len() as u32, 1), &packed)
                .data
                .unwrap_or_default();
            for (&tile, texel) in tiles.iter().zip(packed.chunks(size_of::<PackedTileData>())) {
                let place = bytes
                    .get_mut(index_of(tile) * texel.len()..)
                    .and_then(|rest| rest.get_mut(..texel.len()));
                place.into_iter().for_each(|place| place.copy_from_slice(texel));
            }
            let changed = Bounds::enclosing(tiles.iter().map(|tile| tile.as_ivec2()));
            let row_at = |y: i32| {
                let start =
                    index_of(changed.min.with_y(y).as_uvec2()) * size_of::<PackedTileData>();
                bytes.get(start..start + changed.size().x as usize * size_of::<PackedTileData>())
            };
            let rows: Option<Vec<_>> = (changed.min.y..=changed.max.y).map(row_at).collect();
            if let (Some(writes), Some(rows)) = (&mut writes, rows)
                && image.texture_descriptor.size.width == size.x
            {
                writes.push(material.tile_data.clone(), changed, rows.concat());
            }
        }
        tinted.extend(fog.map(|_| (entity, new)));
    }
}

/// Bevy's shader takes a tile's sRGB numbers as linear ones, so a linear tint multiplies those.
fn multiply(tile: TileData, tint: Vec4) -> TileData {
    TileData { color: Srgba::from_vec4(tile.color.to_srgba().to_vec4() * tint).into(), ..tile }
}
