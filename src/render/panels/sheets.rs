//! Chooses the maps on which fog and light are drawn in this frame.

use bevy::{
    camera::visibility::RenderLayers,
    ecs::{entity_disabling::Disabled, query::QueryData},
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::{PanelKey, Panels};
use crate::{
    display::{Cameras, FogOfWar, Onlookers, Palette, ShownMaps, Viewer},
    render::{DrawLight, FogOverlay, screen::DrawnMaps},
    space::{MapId, SightPlane, SightWorld, SpaceId},
};

/// The maps of one space that one entity draws on.
pub(crate) struct Sheet {
    pub holder: Entity,
    pub space: SpaceId,
    pub maps: Vec<MapId>,
    pub layers: RenderLayers,
    /// The z of its overlay, if it has one.
    pub overlay: Option<f32>,
    /// Some `FogOfWar` is shown on it, in any way.
    pub has_fog: bool,
    /// Those that are near a camera.
    pub(in crate::render) panels: Vec<PanelKey>,
}

impl Sheet {
    fn new(holder: Entity, space: SpaceId, overlay: Option<Overlaid>) -> Self {
        Self {
            holder,
            space,
            maps: Vec::new(),
            layers: RenderLayers::none(),
            overlay: overlay.map(|overlay| overlay.z),
            has_fog: overlay.is_some(),
            panels: Vec::new(),
        }
    }
}

/// The maps whose fog an overlay draws in this frame, so that their tiles need no tint.
#[derive(Resource, Default, Deref)]
pub(crate) struct OverlaidMaps(HashMap<MapId, Overlaid>);

#[derive(Clone, Copy)]
pub(crate) struct Overlaid {
    pub z: f32,
    /// The tint that keeps a tall picture on an unexplored tile from sticking out of the fog.
    pub unexplored: Vec4,
    /// The unexplored is under an opaque cover.
    pub is_covered: bool,
}

impl Overlaid {
    fn new(overlay: &FogOverlay, palette: Palette) -> Self {
        let tint = palette.unexplored;
        let is_black = tint.xyz() == Vec3::ZERO;
        let cover = &overlay.unexplored;
        let alpha = cover.color.alpha();
        let is_covered = is_black && alpha > 0.0 || alpha >= 1.0 && cover.image.is_none();
        let unexplored = match (is_covered, is_black) {
            (true, _) => Vec4::ZERO,
            (false, true) => tint,
            _ => Vec4::ONE,
        };
        Self { z: overlay.z, unexplored, is_covered }
    }
}

#[derive(QueryData)]
pub(crate) struct Holder {
    entity: Entity,
    maps: &'static ShownMaps,
    fog: Option<&'static FogOfWar>,
    overlay: Option<&'static FogOverlay>,
    is_lit: Has<DrawLight>,
}

pub(crate) fn choose_sheets(
    holders: Query<Holder, Allow<Disabled>>,
    (spaces, cameras, onlookers, viewer): (DrawnMaps, Res<Cameras>, Res<Onlookers>, Res<Viewer>),
    worlds: Query<(), With<SightWorld>>,
    (mut panels, mut overlaid): (ResMut<Panels>, ResMut<OverlaidMaps>),
) {
    let sheets = &mut panels.bypass_change_detection().sheets;
    let overlaid = &mut overlaid.bypass_change_detection().0;
    sheets.clear();
    overlaid.clear();
    let is_3d = spaces.spaces.plane == SightPlane::XZ;
    if is_3d && !onlookers.draws_every_map {
        return;
    }
    // A tint cannot differ from camera to camera, and a mesh takes none.
    let overlays_all = onlookers.is_split() || is_3d;
    let mut drawing: Vec<_> = holders
        .iter()
        .filter(|holder| holder.overlay.is_some() || holder.is_lit || overlays_all)
        .collect();
    // A map gets the default overlay only if it has none of its own.
    drawing.sort_by_key(|holder| (holder.overlay.is_none(), holder.entity));
    let mut fogged = HashSet::<MapId>::new();
    if drawing.iter().any(|holder| holder.is_lit) {
        let enabled =
            holders.iter().filter(|holder| holder.fog.is_some_and(|fog| fog.is_shown_to(&viewer)));
        fogged.extend(enabled.flat_map(|holder| holder.maps.iter()));
    }

    let has_camera =
        |wanted: &&RenderLayers| cameras.iter().any(|camera| camera.layers.intersects(wanted));
    for HolderItem { entity: holder, maps, fog, overlay, is_lit } in drawing {
        let needs_overlay = || overlays_all && maps.iter().any(|map| !overlaid.contains_key(map));
        let overlay = overlay.cloned().or_else(|| needs_overlay().then(FogOverlay::default));
        let overlay = (overlay.zip(fog.filter(|fog| fog.is_shown_to(&viewer))))
            .map(|(overlay, fog)| Overlaid::new(&overlay, fog.palette(&viewer)));
        if overlay.is_none() && !is_lit || !spaces.is_shown(holder) {
            continue;
        }
        let own_layers = spaces.render_layers.get(holder).ok();
        // With no chunk loaded, everything is outside.
        if maps.is_empty() && worlds.contains(holder) {
            let sheet = Sheet::new(holder, SpaceId::OPEN_GROUND, overlay);
            sheets.push(Sheet { layers: own_layers.cloned().unwrap_or_default(), ..sheet });
        }
        for &id in maps.iter().filter(|&&id| is_drawn(id, &spaces)) {
            let map = &spaces.spaces[id];
            let own = own_layers.filter(|_| !map.layers.contains(&holder)).filter(has_camera);
            let layers = own.cloned().unwrap_or_else(|| spaces.render_layers_of(map));
            add_map(sheets, Sheet::new(holder, map.space, overlay), id, &layers).has_fog |=
                fogged.contains(&id);
            overlaid.extend(overlay.map(|overlay| (id, overlay)));
        }
    }

    if is_3d && viewer.has_fog {
        let with_own_fog = holders.iter().filter(|holder| holder.fog.is_some());
        let with_own_fog: HashSet<MapId> =
            with_own_fog.flat_map(|holder| holder.maps.iter().copied()).collect();
        let plain = Overlaid::new(&default(), FogOfWar::default().palette(&viewer));
        for (id, map) in spaces.spaces.maps().filter(|(id, _)| !with_own_fog.contains(id)) {
            if let Some(root) = spaces.spaces.entity_of(map.space)
                && is_drawn(id, &spaces)
                && spaces.is_space_shown(map.space)
            {
                add_map(
                    sheets,
                    Sheet::new(root, map.space, Some(plain)),
                    id,
                    &spaces.render_layers_of(map),
                );
            }
        }
    }
}

/// A floor of a world that the game has hidden must not darken the one that it shows.
fn is_drawn(id: MapId, spaces: &DrawnMaps) -> bool {
    let map = &spaces.spaces[id];
    spaces.is_there(id) && (!spaces.spaces[map.space].is_world() || spaces.is_map_shown(map))
}

/// Adds a map to the sheet that has the holder and the space of `empty`, or else to that.
fn add_map<'a>(
    sheets: &'a mut Vec<Sheet>,
    empty: Sheet,
    map: MapId,
    layers: &RenderLayers,
) -> &'a mut Sheet {
    let known =
        sheets.iter().rposition(|sheet| (sheet.holder, sheet.space) == (empty.holder, empty.space));
    let index = known.unwrap_or_else(|| {
        sheets.push(empty);
        sheets.len() - 1
    });
    let sheet = &mut sheets[index];
    sheet.maps.push(map);
    sheet.layers = sheet.layers.union(layers);
    sheet
}
