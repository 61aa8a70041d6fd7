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
    space::{Map, MapId, SightPlane, SightWorld, SpaceId},
};

/// The maps of one space that one entity draws on.
pub(crate) struct Sheet {
    /// The entity with the fog or the light.
    pub holder: Entity,
    pub space: SpaceId,
    pub maps: Vec<MapId>,
    pub layers: RenderLayers,
    /// The z of the sheet's overlay, if it has one.
    pub overlay_z: Option<f32>,
    /// The z of the sheet's backdrop, if it has one in place of an overlay.
    pub backdrop_z: Option<f32>,
    /// Some `FogOfWar` is shown on these maps, as an overlay or as tints.
    pub has_fog: bool,
    /// The panels that are near a camera.
    pub(in crate::render) panels: Vec<PanelKey>,
}

impl Sheet {
    fn new(holder: Entity, space: SpaceId, overlay: Option<Overlaid>) -> Self {
        Self {
            holder,
            space,
            maps: Vec::new(),
            layers: RenderLayers::none(),
            overlay_z: overlay.map(|overlay| overlay.z),
            backdrop_z: None,
            has_fog: overlay.is_some(),
            panels: Vec::new(),
        }
    }

    fn add_map(&mut self, map: MapId, layers: &RenderLayers) {
        self.maps.push(map);
        self.layers = self.layers.union(layers);
    }

    /// Gives the sheet a backdrop, or lowers it, so that it lies just under a layer at `z`.
    fn put_backdrop_under(&mut self, z: f32) {
        let just_under = z - 1e-4 * z.abs().max(1.0);
        self.backdrop_z = Some(self.backdrop_z.unwrap_or(f32::MAX).min(just_under));
        self.has_fog = true;
    }
}

/// The maps whose fog an overlay draws in this frame, so that their tiles need no tint.
#[derive(Resource, Default, Deref)]
pub(crate) struct OverlaidMaps(HashMap<MapId, Overlaid>);

/// What the tints need to know about the overlay of a map.
#[derive(Clone, Copy)]
pub(crate) struct Overlaid {
    pub z: f32,
    /// The tint that keeps a tall picture on an unexplored tile from sticking out of the fog.
    pub unexplored: Vec4,
    /// An opaque fill lies over unexplored ground.
    pub is_covered: bool,
}

impl Overlaid {
    fn new(overlay: &FogOverlay, palette: Palette) -> Self {
        let tint = palette.unexplored;
        let is_black = tint.xyz() == Vec3::ZERO;
        let fill = &overlay.unexplored;
        let alpha = fill.color.alpha();
        // Over black, any fill hides all. Over another tint it must be opaque, which an image may not be.
        let is_covered = (is_black && alpha > 0.0) || (alpha >= 1.0 && fill.image.is_none());
        let unexplored = if is_covered {
            Vec4::ZERO
        } else if is_black {
            tint
        } else {
            Vec4::ONE
        };
        Self { z: overlay.z, unexplored, is_covered }
    }
}

/// An entity that may draw fog or light on some maps.
#[derive(QueryData)]
pub(crate) struct Holder {
    entity: Entity,
    maps: &'static ShownMaps,
    fog: Option<&'static FogOfWar>,
    overlay: Option<&'static FogOverlay>,
    is_lit: Has<DrawLight>,
}

/// Fills [`Panels::sheets`] and [`OverlaidMaps`] for this frame.
pub(crate) fn choose_sheets(
    holders: Query<Holder, Allow<Disabled>>,
    maps: DrawnMaps,
    cameras: Res<Cameras>,
    onlookers: Res<Onlookers>,
    viewer: Res<Viewer>,
    worlds: Query<(), With<SightWorld>>,
    mut panels: ResMut<Panels>,
    mut overlaid: ResMut<OverlaidMaps>,
) {
    let sheets = &mut panels.bypass_change_detection().sheets;
    let overlaid = &mut overlaid.bypass_change_detection().0;
    sheets.clear();
    overlaid.clear();
    let is_3d = maps.spaces.plane == SightPlane::XZ;
    if is_3d && !onlookers.draws_every_map {
        return;
    }

    // A tint cannot differ from camera to camera, and a mesh takes none.
    let overlays_all = onlookers.is_split() || is_3d;
    let mut drawing: Vec<_> = holders.iter().collect();
    // Holders with an overlay come first, so a map gets the default one only if it has none of its own.
    drawing.sort_by_key(|holder| (holder.overlay.is_none(), holder.entity));

    // Light must know of fog that is drawn as tints, too.
    let mut fogged = HashSet::<MapId>::new();
    if drawing.iter().any(|holder| holder.is_lit) {
        for holder in &holders {
            if holder.fog.is_some_and(|fog| fog.is_shown_to(&viewer)) {
                fogged.extend(holder.maps.iter());
            }
        }
    }

    for holder in drawing {
        let entity = holder.entity;
        let needs_default =
            overlays_all && holder.maps.iter().any(|map| !overlaid.contains_key(map));
        let overlay = holder.shown_overlay(needs_default, &viewer);
        let has_backdrop = !overlays_all && holder.needs_backdrop(&viewer);
        let draws_anything = overlay.is_some() || holder.is_lit || has_backdrop;
        if !draws_anything || !maps.is_shown(entity) {
            continue;
        }

        // With no chunk loaded, everything is outside.
        if holder.maps.is_empty() && worlds.contains(entity) {
            let layers = maps.render_layers.get(entity).cloned().unwrap_or_default();
            sheets.push(Sheet { layers, ..Sheet::new(entity, SpaceId::OPEN_GROUND, overlay) });
        }

        for &id in holder.maps.iter().filter(|&&id| is_drawn(id, &maps)) {
            let map = &maps.spaces[id];
            let sheet = find_or_add(sheets, entity, map.space, overlay);
            sheet.add_map(id, &render_layers_for(entity, map, &maps, &cameras));
            sheet.has_fog |= fogged.contains(&id);
            if let Some(overlay) = overlay {
                overlaid.insert(id, overlay);
            } else if has_backdrop && !overlaid.contains_key(&id) {
                for z in maps.z_of_shown_layers(map) {
                    sheet.put_backdrop_under(z);
                }
            }
        }
    }

    if is_3d && viewer.has_fog {
        add_maps_without_fog(sheets, &holders, &maps, &viewer);
    }
}

impl HolderItem<'_, '_> {
    /// Returns the overlay that the holder draws, if its fog is shown.
    fn shown_overlay(&self, needs_default: bool, viewer: &Viewer) -> Option<Overlaid> {
        let fog = self.fog.filter(|fog| fog.is_shown_to(viewer))?;
        match self.overlay {
            Some(overlay) => Some(Overlaid::new(overlay, fog.palette(viewer))),
            None if needs_default => Some(Overlaid::new(&default(), fog.palette(viewer))),
            None => None,
        }
    }

    /// Whether the holder's fog is drawn as tints that turn unexplored tiles black.
    fn needs_backdrop(&self, viewer: &Viewer) -> bool {
        let Some(fog) = self.fog else { return false };
        self.overlay.is_none() && fog.palette(viewer).unexplored == LinearRgba::BLACK.to_vec4()
    }
}

/// Gives the default fog to each map that has no `FogOfWar`, since a `DrawFog` works on every map.
fn add_maps_without_fog(
    sheets: &mut Vec<Sheet>,
    holders: &Query<Holder, Allow<Disabled>>,
    maps: &DrawnMaps,
    viewer: &Viewer,
) {
    let with_fog = holders.iter().filter(|holder| holder.fog.is_some());
    let has_own_fog: HashSet<MapId> =
        with_fog.flat_map(|holder| holder.maps.iter().copied()).collect();
    let overlay = Overlaid::new(&default(), FogOfWar::default().palette(viewer));

    for (id, map) in maps.spaces.maps() {
        if !has_own_fog.contains(&id)
            && let Some(root) = maps.spaces.entity_of(map.space)
            && is_drawn(id, maps)
            && maps.is_space_shown(map.space)
        {
            let sheet = find_or_add(sheets, root, map.space, Some(overlay));
            sheet.add_map(id, &maps.render_layers_of(map));
        }
    }
}

/// Returns the render layers of a level entity if a camera draws them, and else those of the map's tilemaps.
fn render_layers_for(
    holder: Entity,
    map: &Map,
    maps: &DrawnMaps,
    cameras: &Cameras,
) -> RenderLayers {
    if !map.layers.contains(&holder)
        && let Ok(own) = maps.render_layers.get(holder)
        && cameras.iter().any(|camera| camera.layers.intersects(own))
    {
        return own.clone();
    }
    maps.render_layers_of(map)
}

/// A floor of a world that the game has hidden must not darken the floor that it shows.
fn is_drawn(id: MapId, maps: &DrawnMaps) -> bool {
    let map = &maps.spaces[id];
    maps.is_there(id) && (!maps.spaces[map.space].is_world() || maps.is_map_shown(map))
}

/// Returns the sheet of a holder and a space, which is added if there is none yet.
fn find_or_add(
    sheets: &mut Vec<Sheet>,
    holder: Entity,
    space: SpaceId,
    overlay: Option<Overlaid>,
) -> &mut Sheet {
    let known = sheets.iter().rposition(|sheet| sheet.holder == holder && sheet.space == space);
    let index = known.unwrap_or(sheets.len());
    if known.is_none() {
        sheets.push(Sheet::new(holder, space, overlay));
    }
    &mut sheets[index]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::FogFill;

    const BLACK: Vec4 = Vec4::W;
    const GREY: Vec4 = vec4(0.5, 0.5, 0.5, 1.0);

    fn tint_of_unexplored_tile(unexplored: Vec4, fill_alpha: f32) -> Vec4 {
        let fill = FogFill::color(Color::WHITE.with_alpha(fill_alpha));
        let palette = Palette { unexplored, explored: Vec4::ONE, visible: Vec4::ONE };
        Overlaid::new(&FogOverlay::default().with_unexplored(fill), palette).unexplored
    }

    #[test]
    fn an_unexplored_tile_is_tinted_only_if_the_overlay_hides_it() {
        assert_eq!(tint_of_unexplored_tile(BLACK, 0.0), BLACK);
        assert_eq!(tint_of_unexplored_tile(BLACK, 0.5), Vec4::ZERO);
        assert_eq!(tint_of_unexplored_tile(GREY, 0.5), Vec4::ONE);
        assert_eq!(tint_of_unexplored_tile(GREY, 1.0), Vec4::ZERO);
    }
}
