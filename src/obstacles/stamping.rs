//! Puts obstacle entities into their spaces, and takes them out again.
//!
//! Each kind of obstacle says how it is read and stored, through [`Obstacle`]. One system does the
//! rest for all kinds, so that they behave alike:
//!
//! - An obstacle blocks while its map is loading, since it may reach onto ground that is ready.
//! - One that reaches from its own map onto another blocks there too.
//! - On a map that wraps, it stands on every copy of the map.

use bevy::{
    ecs::{entity::EntityHashSet, query::QueryData, system::SystemParam},
    prelude::*,
};
use smallvec::SmallVec;

use super::{
    ColliderObstacle, Height, Muffles, Obstacles, Occluder, Opening, Passage,
    material::MaterialInputs,
};
use crate::{
    changes::{Changes, Edits},
    grid::{Bounds, rects_touch},
    perception::SightLayers,
    placement::{CoveredTiles, Extent, Member, Placement, Pose, Reading, Roster},
    space::{Hierarchy, PerSpace, Space, SpaceId, Spaces, TilePosition},
    support::warnings::Warnings,
};

/// A component that makes its entity an obstacle.
pub(super) trait Obstacle: Component {
    /// What it comes to at one site.
    type Value;
    /// What is kept of a value that was stamped, so that it can be taken out again.
    type Stamp: Send + Sync + 'static;

    /// Whether its outline turns and scales with its `Transform`.
    const IS_SHAPE: bool = false;

    /// Whether it has heights of its own, and so is read for every storey of its place.
    fn crosses_storeys(&self) -> bool {
        false
    }

    /// `None` if it blocks nothing.
    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Value>;

    /// A rectangle around the cells that it lies on, also those off the map.
    fn cells(value: &Self::Value, site: &Site) -> Bounds;

    fn stamp(value: Self::Value, obstacles: &mut Obstacles) -> Self::Stamp;

    fn erase(stamp: &Self::Stamp, obstacles: &mut Obstacles);

    fn is_stamped(value: &Self::Value, stamp: &Self::Stamp, obstacles: &Obstacles) -> bool;
}

/// An obstacle that fills the tiles that its entity lies on.
pub(super) trait TileObstacle: Component {
    /// What it puts on each tile.
    type Filling: Copy + PartialEq + Send + Sync + 'static;

    /// `None` if it blocks nothing.
    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Filling>;

    /// Adds a filling to some tiles, or takes it away.
    fn fill(tiles: CoveredTiles, filling: Self::Filling, is_there: bool, obstacles: &mut Obstacles);
}

impl<T: TileObstacle> Obstacle for T {
    type Value = (CoveredTiles, T::Filling);
    type Stamp = Self::Value;

    fn read(&self, site: &Site, warnings: &mut Warnings) -> Option<Self::Value> {
        let filling = self.filling(site, warnings)?;
        Some((site.inputs.extent.tiles(site.pose, site.lap, site.spaces), filling))
    }

    fn cells(_: &Self::Value, site: &Site) -> Bounds {
        let tiles = site.inputs.extent.all_tiles(site.pose, site.spaces);
        site.space().layout.shape().cells_of(tiles)
    }

    fn stamp((tiles, filling): Self::Value, obstacles: &mut Obstacles) -> Self::Stamp {
        T::fill(tiles, filling, true, obstacles);
        (tiles, filling)
    }

    fn erase(&(tiles, filling): &Self::Stamp, obstacles: &mut Obstacles) {
        T::fill(tiles, filling, false, obstacles);
    }

    fn is_stamped(value: &Self::Value, stamp: &Self::Stamp, _: &Obstacles) -> bool {
        value == stamp
    }
}

/// What any kind of obstacle may need to know of its entity.
#[derive(QueryData)]
pub(super) struct Inputs {
    pub entity: Entity,
    placement: &'static Placement,
    extent: Extent,
    pub material: MaterialInputs,
    pub tile_position: Option<&'static TilePosition>,
    pub has_transform: Has<Transform>,
    has_occluder: Has<Occluder>,
    has_collider: Has<ColliderObstacle>,
}

impl InputsItem<'_, '_> {
    pub fn has_shape(&self) -> bool {
        self.has_occluder || self.has_collider
    }
}

/// One place at which an entity is an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Site<'a, 'w, 's> {
    pub inputs: &'a InputsItem<'w, 's>,
    pub pose: Pose,
    /// How far this copy is from the pose, on a map that wraps.
    pub lap: IVec2,
    pub spaces: &'a Spaces,
    pub hierarchy: &'a Hierarchy<'a, 'a>,
}

impl Site<'_, '_, '_> {
    pub fn space(&self) -> &Space {
        &self.spaces[self.pose.space]
    }
}

/// All that one entity has stamped.
pub(super) struct Stamps<T: Obstacle> {
    /// The first is at the entity's own place.
    stamps: SmallVec<[(SpaceId, T::Stamp); 1]>,
    /// A rectangle in the world around it, if it would block on other maps that it reaches.
    reach: Rect,
}

impl<T: Obstacle> Stamps<T> {
    pub fn own(&self) -> &T::Stamp {
        &self.stamps[0].1
    }

    pub fn all(&self) -> &[(SpaceId, T::Stamp)] {
        &self.stamps
    }

    fn erase(&self, spaces: &Spaces, obstacles: &mut PerSpace<Obstacles>) {
        for (space, stamp) in &self.stamps {
            // A space that has gone took all its obstacles along.
            if spaces.contains(*space) {
                T::erase(stamp, &mut obstacles[*space]);
            }
        }
    }

    /// Whether it may reach onto other maps than before.
    fn is_near_changed_map(&self, changed_places: Option<&[Rect]>, spaces: &Spaces) -> bool {
        let is_near = |places: &[Rect]| places.iter().any(|&place| rects_touch(place, self.reach));
        self.stamps.iter().any(|&(space, _)| spaces[space].has_changed)
            || !self.reach.is_empty() && changed_places.is_none_or(is_near)
    }
}

impl<T: Obstacle> Member for Stamps<T> {
    /// It may have stamps in other spaces, which must be erased one by one.
    fn is_lost_with_its_space(&self, _: &Spaces) -> bool {
        false
    }
}

/// What an obstacle comes to in each space, starting with its entity's own place.
type Values<T> = SmallVec<[(SpaceId, <T as Obstacle>::Value); 1]>;

/// Reads an obstacle at a site, and at each copy of that site. Gives its cells at the site itself.
fn read_copies<T: Obstacle>(
    obstacle: &T,
    site: &Site,
    values: &mut Values<T>,
    warnings: &mut Warnings,
) -> Option<Bounds> {
    let value = obstacle.read(site, warnings)?;
    let cells = T::cells(&value, site);
    values.push((site.pose.space, value));
    for lap in site.space().laps_in_extent(cells).filter(|&lap| lap != IVec2::ZERO) {
        let copy = obstacle.read(&Site { lap, ..*site }, warnings);
        values.extend(copy.map(|value| (site.pose.space, value)));
    }
    Some(cells)
}

/// The same, and also on the other storeys if it can reach them.
fn read_storeys<T: Obstacle>(
    obstacle: &T,
    site: &Site,
    values: &mut Values<T>,
    warnings: &mut Warnings,
) -> Option<Bounds> {
    let cells = read_copies(obstacle, site, values, warnings)?;
    if obstacle.crosses_storeys() {
        for storey in site.space().stack.others() {
            if let Some(pose) = site.pose.moved_to(storey.space, site.spaces) {
                read_copies(obstacle, &Site { pose, ..*site }, values, warnings);
            }
        }
    }
    Some(cells)
}

/// Reads an obstacle wherever it blocks. Gives the [`Stamps::reach`] too.
fn read_everywhere<T: Obstacle>(
    obstacle: &T,
    site: &Site,
    warnings: &mut Warnings,
) -> Option<(Values<T>, Rect)> {
    let mut values = Values::<T>::new();
    let cells = read_storeys(obstacle, site, &mut values, warnings)?;
    if !site.pose.goes_by_position || cells.area() <= 1 && !T::IS_SHAPE {
        return Some((values, Rect::EMPTY));
    }
    let layout = &site.space().layout;
    let reach = layout.rect_around(cells);
    for space in site.spaces.beside(site.pose.space, layout.to_world(site.pose.origin), reach) {
        if let Some(pose) = site.pose.moved_to(space, site.spaces) {
            read_storeys(obstacle, &Site { pose, ..*site }, &mut values, warnings);
        }
    }
    Some((values, reach))
}

#[derive(SystemParam)]
pub(super) struct StaleObstacles<'w, 's, T: Obstacle> {
    edits: Edits<'w, 's, (T, Placement, Height, SightLayers, Muffles, Opening, Passage), With<T>>,
    /// A pose has no scale, so a transform can change a shape and leave its placement as it was.
    transforms: Changes<'w, 's, (Transform,), With<T>>,
    global_transforms: Changes<'w, 's, (GlobalTransform,), (With<T>, Without<Transform>)>,
    entities: Local<'s, Vec<Entity>>,
}

impl<T: Obstacle> StaleObstacles<'_, '_, T> {
    fn list(&mut self, roster: &Roster<Stamps<T>>, spaces: &Spaces) -> &mut Vec<Entity> {
        self.edits.list(&mut self.entities);
        if T::IS_SHAPE {
            self.transforms.list(&mut self.entities);
            self.global_transforms.list(&mut self.entities);
        }
        if spaces.have_borders_changed() {
            let places = spaces.changed_places();
            for (entity, stamps) in roster.iter() {
                if stamps.is_near_changed_map(places.as_deref(), spaces) {
                    self.entities.push(entity);
                }
            }
        }
        // A shape that moves is listed twice, and is slow to read.
        if T::IS_SHAPE {
            let mut listed = EntityHashSet::new();
            self.entities.retain(|&entity| listed.insert(entity));
        }
        &mut self.entities
    }
}

pub(super) fn stamp_obstacles<T: Obstacle>(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
    mut roster: ResMut<Roster<Stamps<T>>>,
    mut stale: StaleObstacles<T>,
    all: Query<(&T, Inputs)>,
    hierarchy: Hierarchy,
    mut warnings: Warnings,
) {
    let spaces = &*spaces;
    let stale = stale.list(&roster, spaces);
    roster.sync(
        spaces,
        stale.drain(..).map(|entity| (entity, all.get(entity).ok())),
        &mut *obstacles,
        |obstacles, _, (obstacle, inputs), known| {
            let Some(pose) = inputs.placement.pose_even_if_waiting(spaces) else {
                return Reading::Unusable;
            };
            let site =
                Site { inputs: &inputs, pose, lap: IVec2::ZERO, spaces, hierarchy: &hierarchy };
            let Some((values, reach)) = read_everywhere(obstacle, &site, &mut warnings) else {
                return Reading::Unusable;
            };
            let Some(known) = known else {
                return Reading::New(Stamps { stamps: stamp_all::<T>(values, obstacles), reach });
            };
            known.reach = reach;
            if !are_stamped::<T>(&values, known, obstacles) {
                // The old stamps go first, or each cell that stays covered would be blocked twice.
                known.erase(spaces, obstacles);
                known.stamps = stamp_all::<T>(values, obstacles);
            }
            Reading::Kept
        },
        |obstacles, _, old| old.erase(spaces, obstacles),
    );
    // A level's first update lists every wall.
    stale.shrink_to(1024);
}

fn stamp_all<T: Obstacle>(
    values: Values<T>,
    obstacles: &mut PerSpace<Obstacles>,
) -> SmallVec<[(SpaceId, T::Stamp); 1]> {
    let stamp = |(space, value)| (space, T::stamp(value, &mut obstacles[space]));
    values.into_iter().map(stamp).collect()
}

fn are_stamped<T: Obstacle>(
    values: &Values<T>,
    known: &Stamps<T>,
    obstacles: &PerSpace<Obstacles>,
) -> bool {
    values.len() == known.stamps.len()
        && values.iter().zip(&known.stamps).all(|((space, value), (known_space, stamp))| {
            space == known_space && T::is_stamped(value, stamp, &obstacles[*space])
        })
}
