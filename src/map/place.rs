//! Where each entity stands, and which way it faces.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::QueryData},
    math::{Affine2, Affine3A},
    prelude::*,
};

use super::{
    Fault, Lineage, MapId, Maps, OnMap, Warnings,
    layout::{flatten, is_in_reach},
    warnings::describe,
};

/// The world direction in which an entity looks. Without it, that is the entity's local +X axis.
///
/// It may have any length but zero.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Facing(pub Vec2);

impl Default for Facing {
    fn default() -> Self {
        Self(Vec2::X)
    }
}

/// Moves where an entity sees from, or is seen at, in its local space as a child would be moved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightOffset {
    /// Where it sees or shines from.
    pub eye: Vec2,
    /// Where it is seen, and where it blocks sight.
    pub body: Vec2,
}

impl SightOffset {
    /// Moves the eye and the body together, such as to a sprite's feet.
    pub fn new(offset: Vec2) -> Self {
        Self { eye: offset, body: offset }
    }

    /// Sets [`eye`](Self::eye).
    pub fn with_eye(self, eye: Vec2) -> Self {
        Self { eye, ..self }
    }

    /// Sets [`body`](Self::body).
    pub fn with_body(self, body: Vec2) -> Self {
        Self { body, ..self }
    }
}

/// A position given as a tile, which wins over the transform.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) struct Pinned {
    pub tile: UVec2,
    /// The layer that the tile is counted on. Without one, it is the map's own grid.
    pub layer: Option<Entity>,
}

/// Where an entity is, if anywhere.
///
/// It counts as changed whenever an input of the entity was removed, so that one filter catches
/// moves and removals alike.
#[derive(Component, Default)]
pub(crate) struct Place {
    stance: Option<Stance>,
    /// All that its last change did was to move it on its map, without a turn.
    pub only_slid: bool,
}

impl Place {
    /// An entity that a disabling component of the game's hid from us may still name a lost map.
    #[inline]
    pub fn stance(&self, maps: &Maps) -> Option<Stance> {
        self.stance.filter(|stance| (stance.map as usize) < maps.all.len())
    }

    /// Has everything about the entity read again.
    pub fn reread(mut place: Mut<Self>) {
        place.only_slid = false;
    }

    #[inline]
    fn update(place: &mut Mut<Self>, stance: Option<Stance>) {
        if place.stance != stance {
            let pose = |stance: Option<Stance>| stance.map(|stance| (stance.map, stance.facing));
            let only_slid = !place.is_changed() && pose(place.stance) == pose(stance);
            **place = Self { stance, only_slid };
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stance {
    pub map: MapId,
    /// In lattice coordinates, and in reach. [`Layout::snap`](super::Layout::snap) makes it a spot.
    pub body: Vec2,
    pub eye: Vec2,
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
}

pub(super) fn plugin(app: &mut App) {
    reread_on_removal::<(Transform, GlobalTransform, ChildOf, Disabled)>(app);
    reread_on_removal::<(Pinned, OnMap, Facing, SightOffset)>(app);
    // `remove_with_requires` of one of our components takes `Place` from the others too.
    app.add_observer(|removed: On<Remove, Place>, mut commands: Commands| {
        commands.entity(removed.entity).try_insert(Place::default());
    });
}

/// Has an entity read again when it loses any component of `B`.
pub(crate) fn reread_on_removal<B: Bundle>(app: &mut App) {
    app.add_observer(|removed: On<Remove, B>, mut places: Query<&mut Place, Allow<Disabled>>| {
        if let Ok(place) = places.get_mut(removed.entity) {
            Place::reread(place);
        }
    });
}

/// What a parent hands down.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Inheritance {
    transform: Affine3A,
    /// `Some(None)` is a map that is named but absent.
    map: Option<Option<MapId>>,
}

#[derive(QueryData)]
pub(super) struct Inputs {
    entity: Entity,
    transform: Option<&'static Transform>,
    global: Option<&'static GlobalTransform>,
    pinned: Option<&'static Pinned>,
    on_map: Option<&'static OnMap>,
    facing: Option<&'static Facing>,
    offset: Option<&'static SightOffset>,
}

const BAD_POSITION: &str = "a position that is not finite, or too far from its map";
const LEFT_OUT: &str = "it neither sees nor is seen";

type Plain = (Without<ChildOf>, Without<Pinned>, Without<OnMap>, Without<SightOffset>);
type NotPlain =
    Or<(Without<Transform>, With<ChildOf>, With<Pinned>, With<OnMap>, With<SightOffset>)>;
type PlainlyEdited = Or<(Changed<Transform>, Changed<Place>, Changed<Facing>)>;

type Edited = Or<(
    Changed<Place>,
    Changed<Transform>,
    (Without<Transform>, Changed<GlobalTransform>),
    Changed<Pinned>,
    Changed<OnMap>,
    Changed<Facing>,
    Changed<SightOffset>,
    Changed<ChildOf>,
)>;

/// The parents met in this update and the last, to tell whose children have moved with them.
#[derive(Default)]
pub(super) struct Parents {
    now: EntityHashMap<(Inheritance, bool)>,
    before: EntityHashMap<(Inheritance, bool)>,
}

impl Parents {
    /// A parent's inheritance, and whether it differs from the last update's.
    fn get(&mut self, parent: Entity, lineage: &Lineage, maps: &Maps) -> &(Inheritance, bool) {
        self.now.entry(parent).or_insert_with(|| {
            let map = lineage.map_name(parent).map(|name| maps.named(name));
            let now = Inheritance { transform: lineage.transform(parent), map };
            (now, self.before.get(&parent).is_none_or(|before| before.0 != now))
        })
    }
}

pub(super) fn locate(
    mut places: ParamSet<(
        Query<&mut Place>,
        Query<(&mut Place, &ChildOf)>,
        Query<(&mut Place, Inputs, Option<&ChildOf>), (NotPlain, Edited)>,
        Query<(Entity, &mut Place, &Transform, Option<&Facing>), (Plain, PlainlyEdited)>,
    )>,
    maps: Res<Maps>,
    lineage: Lineage,
    mut parents: Local<Parents>,
    mut warnings: Warnings,
) {
    let Parents { now, before } = &mut *parents;
    std::mem::swap(now, before);
    now.clear();

    if maps.moved {
        places.p0().iter_mut().for_each(Place::reread);
    }
    // Siblings tend to lie together, so most children need no lookup.
    let mut last = (Entity::PLACEHOLDER, false);
    places.p1().iter_mut().for_each(|(place, &ChildOf(parent))| {
        if parent != last.0 {
            last = (parent, parents.get(parent, &lineage, &maps).1);
        }
        if last.1 {
            Place::reread(place);
        }
    });

    places.p2().iter_mut().for_each(|(mut place, inputs, parent)| {
        let inherited = parent.map(|parent| &parents.get(parent.0, &lineage, &maps).0);
        let stance = warnings.accept(inputs.entity, inputs.stance(inherited, &maps), LEFT_OUT);
        Place::update(&mut place, stance.flatten());
    });
    places.p3().iter_mut().for_each(|(entity, mut place, transform, facing)| {
        let stance = plain_stance(transform, facing, &maps);
        if stance.is_none() {
            warnings.report(entity, describe(BAD_POSITION, transform.translation.xy()), LEFT_OUT);
        }
        Place::update(&mut place, stance);
    });
}

/// What [`InputsItem::stance`] comes to for a root with only a transform, as most movers are.
#[inline]
fn plain_stance(transform: &Transform, facing: Option<&Facing>, maps: &Maps) -> Option<Stance> {
    let map = maps.nearest(transform.translation.xy());
    let layout = &maps[map].layout;
    let point = layout.to_lattice(transform.translation.xy());
    let x_axis = || Mat3::from_quat(transform.rotation).x_axis.xy() * transform.scale.x;
    let facing = layout.direction_on_ground(facing.map_or_else(x_axis, |facing| facing.0));
    is_in_reach(point).then_some(Stance { map, body: point, eye: point, facing })
}

impl InputsItem<'_, '_> {
    fn world_transform(&self, inherited: Option<&Inheritance>) -> Option<Affine2> {
        Some(flatten(&match (self.transform, inherited) {
            (Some(local), None) => local.compute_affine(),
            (Some(local), Some(parent)) => parent.transform * local.compute_affine(),
            (None, parent) => {
                self.global.map(|global| global.affine()).or(parent.map(|p| p.transform))?
            }
        }))
    }

    /// `Ok(None)` when the entity's map is absent.
    fn stance(
        &self,
        inherited: Option<&Inheritance>,
        maps: &Maps,
    ) -> Result<Option<Stance>, Fault> {
        let transform = self.world_transform(inherited);
        let layer = match self.pinned.and_then(|pinned| pinned.layer) {
            Some(layer) if !maps.layers.contains_key(&layer) => return Ok(None),
            layer => layer.map(|layer| &maps.layers[&layer]),
        };
        let world = match layer.zip(self.pinned) {
            Some((layer, pinned)) => {
                layer.layout.spot_on(pinned.tile).map(|spot| layer.layout.to_world(spot.point))
            }
            None => transform.map(|transform| transform.translation),
        };

        let named = self.on_map.map(|name| maps.named(&name.0));
        let chosen = named
            .or(layer.and_then(|layer| layer.map).map(Some))
            .or(inherited.and_then(|parent| parent.map));
        let Some(map) = chosen
            .unwrap_or_else(|| Some(world.map_or_else(|| maps.main(), |at| maps.nearest(at))))
        else {
            return Ok(None);
        };
        let layout = &maps[map].layout;

        let centre = match (self.pinned, world) {
            (Some(pinned), _) if layer.is_none_or(|layer| layer.layout.lines_up_with(layout)) => {
                layout.spot_on(pinned.tile).ok_or_else(|| describe(BAD_POSITION, pinned.tile))?
            }
            (_, Some(world)) => layout
                .spot(layout.to_lattice(world))
                .ok_or_else(|| describe(BAD_POSITION, world))?,
            (_, None) => return Err(("no position", "no Transform or TilePos".into())),
        };

        let axes = transform.map_or(Mat2::IDENTITY, |transform| transform.matrix2);
        let moved = |offset: Vec2| {
            let spot = layout.spot(centre.point + layout.offset_to_lattice(axes * offset));
            spot.map(|spot| spot.point)
                .ok_or_else(|| describe("a SightOffset that is not finite, or too long", offset))
        };
        let (body, eye) = match self.offset {
            Some(offset) => (moved(offset.body)?, moved(offset.eye)?),
            None => (centre.point, centre.point),
        };
        let facing = layout.direction_on_ground(self.facing.map_or(axes.x_axis, |facing| facing.0));
        Ok(Some(Stance { map, body, eye, facing }))
    }
}
