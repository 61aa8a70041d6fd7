//! The maps on which fog or light is drawn, cut into squares that each have a texture.
//!
//! Only the panels near a camera exist, so a map can be of any size.

mod sheets;
mod texture;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::shade::{Area, ShadeMaterial, TextureWrites};
use crate::{
    display::{Cameras, DisplayedFog},
    geometry::Lattice,
    grid::Bounds,
    obstacles::Obstacles,
    sight::Team,
    space::{Layout, MapId, PerSpace, SpaceId, Spaces},
};
use texture::{Ground, MapCopy, PanelTexture, Place};

pub(crate) use sheets::OverlaidMaps;
pub(super) use sheets::{Sheet, choose_sheets};

/// The functions that read a panel's texture.
pub(super) const TILES_WGSL: &str = include_str!("tiles.wgsl");

/// In cells.
const SIDE: i32 = 256;

/// A pixel reads the cells up to two away, and their weights depend on their neighbours.
const BORDER: i32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PanelKey {
    pub holder: Entity,
    pub space: SpaceId,
    /// `None` where there is no fog, so that all teams are shown the same.
    pub team: Option<Team>,
    pub at: IVec2,
}

#[derive(Resource, Default)]
pub(super) struct Panels {
    pub sheets: Vec<Sheet>,
    textures: HashMap<PanelKey, PanelTexture>,
}

impl PanelKey {
    pub fn cells(self) -> Bounds {
        Bounds::new(self.at * SIDE, self.at * SIDE + SIDE - 1)
    }
}

impl Panels {
    /// The panels of a sheet, each with a material that has its place and its texture.
    pub fn of(
        &self,
        sheet: &Sheet,
        layout: &Layout,
        z: f32,
    ) -> impl Iterator<Item = (PanelKey, ShadeMaterial)> {
        sheet.panels.iter().filter_map(move |&key| {
            let texture = self.textures.get(&key)?;
            let mut area = Area::new(layout, key.cells(), z);
            area.first_tile = texture.cells().min;
            Some((key, ShadeMaterial { area, tiles: Some(texture.image()), ..default() }))
        })
    }
}

/// A rectangle around the cells under a part of the world.
fn cells_in(view: Rect, layout: &Layout) -> Bounds {
    let corners = [view.min, view.min.with_x(view.max.x), view.max, view.max.with_x(view.min.x)];
    let points = corners.into_iter().map(|corner| layout.to_lattice(corner));
    Lattice::Square
        .cells_under(points.fold(Rect::EMPTY, |all, point| all.union_point(point)))
        .grown(2)
}

/// Runs in every sight update, so that a frame with many misses none.
pub(super) fn note_changes(
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
    mut panels: ResMut<Panels>,
) {
    panels.bypass_change_detection().textures.retain(|key, texture| {
        let stays = spaces.contains(key.space) && !spaces.added_spaces.contains(&key.space);
        if stays && key.team.is_some() {
            texture.note_changes(&obstacles[key.space]);
        }
        stays
    });
}

pub(super) fn update_panels(
    fogs: Query<&DisplayedFog, Allow<Disabled>>,
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
    cameras: Res<Cameras>,
    (mut images, mut writes): (ResMut<Assets<Image>>, Option<ResMut<TextureWrites>>),
    mut panels: ResMut<Panels>,
) {
    let Panels { sheets, textures } = panels.bypass_change_detection();
    let mut old = std::mem::take(textures);
    for sheet in sheets {
        let (Ok(fog), space) = (fogs.get(sheet.holder), &spaces[sheet.space]) else { continue };
        let mut wanted = HashMap::<PanelKey, Vec<MapCopy>>::new();
        for camera in cameras.all.iter().filter(|camera| camera.layers.intersects(&sheet.layers)) {
            let Some(view) = camera.view.map(|view| cells_in(view, &space.layout)) else {
                continue;
            };
            // A panel stays until it is well out of view, since it takes a while to fill.
            let nearby = view.grown(SIDE / 2);
            let panels_under = |cells: Bounds| {
                let [min, max] =
                    [cells.min, cells.max].map(|corner| corner.div_euclid(IVec2::splat(SIDE)));
                Bounds::new(min, max)
            };
            // A map that wraps is drawn wherever the camera looks.
            let copies_of = |&map: &MapId| {
                space
                    .layout
                    .laps_into(spaces[map].footprint.cells(), nearby)
                    .map(move |lap| (map, lap))
            };
            for copy @ (map, lap) in sheet.maps.iter().flat_map(copies_of) {
                let has_neighbours = space.is_world() || space.layout.wraps();
                let cells = spaces[map].footprint.shifted(lap).cells().grown(if has_neighbours {
                    BORDER
                } else {
                    0
                });
                for at in panels_under(cells).intersect(panels_under(nearby)).iter() {
                    let team = sheet.has_fog.then_some(camera.team);
                    let key = PanelKey { holder: sheet.holder, space: sheet.space, team, at };
                    if key.cells().overlaps(view) || old.contains_key(&key) {
                        wanted.entry(key).or_default().push(copy);
                    }
                }
            }
        }
        for (key, shown) in wanted {
            let cells = key.cells().grown(BORDER);
            let cells = space
                .extent
                .filter(|_| !space.layout.wraps())
                .map_or(cells, |extent| extent.intersect(cells));
            let texture = old.remove(&key).filter(|texture| {
                texture.cells() == cells && texture.has_whole_walls == sheet.has_whole_walls
            });
            let mut texture = texture.unwrap_or_else(|| {
                PanelTexture::new(cells, space.layout.lattice(), sheet.has_whole_walls, &mut images)
            });
            let shown = shown.into_iter().map(|copy @ (map, lap)| {
                let place = Place {
                    footprint: spaces[map].footprint.shifted(lap),
                    is_loading: spaces[map].is_loading,
                };
                (copy, (place, key.team.and_then(|team| fog.of(map, team))))
            });
            texture.update(
                &shown.collect(),
                Ground { obstacles: &obstacles[sheet.space], layout: &space.layout },
                &mut writes,
            );
            textures.insert(key, texture);
            sheet.panels.push(key);
        }
    }
}
