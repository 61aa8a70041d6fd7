//! Tints Bevy's own `TilemapChunk`.
//!
//! The tints go straight into the image that the chunk is drawn from. So they show in the same frame,
//! and the game's `TilemapChunkTileData` keeps its own colours.
//!
//! The image is not marked as changed, and only the texels that changed are sent to the GPU. To upload the
//! whole image again may take some frames, and then makes a texture that the chunk does not know.

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    sprite_render::{
        PackedTileData, TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkTileData,
        make_chunk_tile_data_image,
    },
};

use super::style::{TintStyle, TintStyles, Tints};
use crate::{grid::Bounds, render::TextureWrites, support::warnings::Warnings};

const TEXEL_BYTES: usize = size_of::<PackedTileData>();

/// What a chunk was last tinted with.
#[derive(PartialEq)]
pub(super) struct TintedChunk {
    style: Option<TintStyle>,
    image: AssetId<Image>,
    /// Bevy writes the image anew after an edit of the tiles, in this frame or the next.
    is_edited: bool,
}

/// Tints the chunks that are under fog, and gives a chunk that leaves the fog its own colours back.
pub(super) fn tint_chunks(
    chunks: Query<(
        Entity,
        &TilemapChunk,
        Ref<TilemapChunkTileData>,
        &MeshMaterial2d<TilemapChunkMaterial>,
    )>,
    materials: Res<Assets<TilemapChunkMaterial>>,
    styles: TintStyles,
    mut images: ResMut<Assets<Image>>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut tinted: Local<EntityHashMap<TintedChunk>>,
    mut warnings: Warnings,
) {
    tinted.retain(|&chunk, _| chunks.contains(chunk));
    for (entity, &TilemapChunk { chunk_size: size, .. }, data, material) in &chunks {
        let style = styles.of(entity, size, &mut warnings);
        let old = tinted.remove(&entity);
        let has_all_tiles = size.as_u64vec2().element_product() == data.len() as u64;
        if !has_all_tiles || (style.is_none() && old.is_none()) {
            continue;
        }
        let Some(material) = materials.get(material) else { continue };

        let new =
            TintedChunk { style, image: material.tile_data.id(), is_edited: data.is_changed() };
        let is_intact = !new.is_edited
            && old.as_ref() == Some(&new)
            && style.is_some_and(|style| !style.is_renewed(&styles.buffers));
        let tints = style.as_ref().map(|style| style.tints(&styles.buffers));
        let tiles = match &tints {
            Some(tints) if is_intact => changed_tiles(tints, size),
            _ => Bounds::of_size(size).iter().map(|tile| tile.as_uvec2()).collect(),
        };

        if !tiles.is_empty()
            && let Some(image) = images.get_mut_untracked(new.image)
            && let Some(bytes) = &mut image.data
        {
            let texels = tinted_texels(&tiles, &data, size, tints.as_ref());
            write_texels(bytes, size, &tiles, &texels);

            let changed = Bounds::enclosing(tiles.iter().map(|tile| tile.as_ivec2()));
            if let Some(writes) = &mut writes
                && image.texture_descriptor.size.width == size.x
                && let Some(rows) = read_rows(bytes, size, changed)
            {
                writes.push(material.tile_data.clone(), changed, rows);
            }
        }

        if style.is_some() {
            tinted.insert(entity, new);
        }
    }
}

fn changed_tiles(tints: &Tints, size: UVec2) -> Vec<UVec2> {
    let mut tiles = Vec::new();
    tints.for_each_changed(|tile| {
        if tile.cmplt(size).all() {
            tiles.push(tile);
        }
    });
    tiles
}

fn index_of(tile: UVec2, size: UVec2) -> usize {
    (tile.y * size.x + tile.x) as usize
}

/// Returns the bytes of one texel for each of `tiles`. With no tints, they have the tiles' own colours.
fn tinted_texels(
    tiles: &[UVec2],
    data: &TilemapChunkTileData,
    size: UVec2,
    tints: Option<&Tints>,
) -> Vec<u8> {
    let pack = |&tile: &UVec2| {
        let tint = tints.map_or(Vec4::ONE, |tints| tints.of(tile));
        PackedTileData::from(data[index_of(tile, size)].map(|own| multiply(own, tint)))
    };
    let packed: Vec<_> = tiles.iter().map(pack).collect();
    // Bevy turns packed tiles into bytes only as an image, so they are made into an image of one row.
    make_chunk_tile_data_image(&uvec2(tiles.len() as u32, 1), &packed).data.unwrap_or_default()
}

/// Copies one texel to each of `tiles`. A tile that the image is too small for is skipped.
fn write_texels(image: &mut [u8], size: UVec2, tiles: &[UVec2], texels: &[u8]) {
    for (&tile, texel) in tiles.iter().zip(texels.chunks(TEXEL_BYTES)) {
        let start = index_of(tile, size) * TEXEL_BYTES;
        if let Some(place) = image.get_mut(start..start + TEXEL_BYTES) {
            place.copy_from_slice(texel);
        }
    }
}

/// Returns the bytes of a rectangle of tiles, row by row, or `None` if the image is too small.
fn read_rows(image: &[u8], size: UVec2, tiles: Bounds) -> Option<Vec<u8>> {
    let row_bytes = tiles.size().x as usize * TEXEL_BYTES;
    let mut rows = Vec::with_capacity(row_bytes * tiles.size().y as usize);
    for y in tiles.min.y..=tiles.max.y {
        let start = index_of(tiles.min.with_y(y).as_uvec2(), size) * TEXEL_BYTES;
        rows.extend_from_slice(image.get(start..start + row_bytes)?);
    }
    Some(rows)
}

/// Bevy's shader takes a tile's sRGB numbers as linear ones, so a linear tint multiplies those numbers.
fn multiply(tile: TileData, tint: Vec4) -> TileData {
    TileData { color: Srgba::from_vec4(tile.color.to_srgba().to_vec4() * tint).into(), ..tile }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: UVec2 = uvec2(3, 2);

    #[test]
    fn a_written_texel_is_read_back_in_its_place() {
        let mut image = vec![0; 6 * TEXEL_BYTES];
        write_texels(&mut image, SIZE, &[uvec2(1, 1)], &[9; TEXEL_BYTES]);

        let rows = read_rows(&image, SIZE, Bounds::new(ivec2(1, 0), ivec2(2, 1))).unwrap();
        let first_bytes: Vec<_> = rows.chunks(TEXEL_BYTES).map(|texel| texel[0]).collect();
        assert_eq!(first_bytes, [0, 0, 9, 0]);
    }

    #[test]
    fn an_image_that_is_too_small_is_left_alone() {
        let mut image = vec![0; TEXEL_BYTES];
        write_texels(&mut image, SIZE, &[uvec2(1, 1)], &[9; TEXEL_BYTES]);
        assert_eq!(image, [0; TEXEL_BYTES]);
        assert_eq!(read_rows(&image, SIZE, Bounds::of_size(SIZE)), None);
    }
}
