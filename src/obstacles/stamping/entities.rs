//! Puts obstacle entities into their spaces, and takes them out again.
//!
//! Each kind of obstacle says how it is read and stored, through [`Obstacle`]. One system does the
//! rest for all kinds, so that they behave alike:
//!
//! - An obstacle blocks while its map is loading, since it may reach onto ground that is ready.
//! - One that reaches from its own map onto another blocks there too.
//! - On a map that wraps, it stands on every copy of the map.

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    prelude::*,
};
use smallvec::SmallVec;

use super::{Obstacle, Site, obstacle::Inputs};
use crate::{
    changes::{Changes, Edits},
    grid::{Bounds, rects_touch},
    obstacles::{Height, KEPT_CAPACITY, Muffles, Obstacles, Opening, Passage},
    perception::SightLayers,
    placement::{Member, Placement, Reading, Roster},
    space::{Hierarchy, PerSpace, SpaceId, Spaces},
    support::warnings::Warnings,
};

/// All the stamps of one entity, each with its space.
pub(in crate::obstacles) struct Stamps<T: Obstacle> {
    /// The first is at the entity's own place.
    stamps: SmallVec<[(SpaceId, T::Stamp); 1]>,
    /// A rectangle in the world around the obstacle. It is empty if the obstacle cannot reach onto
    /// other maps.
    reach: Rect,
}

impl<T: Obstacle> Stamps<T> {
    /// The stamp at the entity's own place.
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

    /// Whether it may reach onto other maps than before. With no `changed_places`, a map may have
    /// changed anywhere.
    fn is_near_changed_map(&self, changed_places: Option<&[Rect]>, spaces: &Spaces) -> bool {
        if self.stamps.iter().any(|&(space, _)| spaces[space].has_changed) {
            return true;
        }
        if self.reach.is_empty() {
            return false;
        }
        match changed_places {
            Some(places) => places.iter().any(|&place| rects_touch(place, self.reach)),
            None => true,
        }
    }
}

impl<T: Obstacle> Member for Stamps<T> {
    /// It may have stamps in other spaces, which must be erased one by one.
    fn is_lost_with_its_space(&self, _: &Spaces) -> bool {
        false
    }
}

/// The values of an obstacle, each with its space. The first is at the entity's own place.
type Values<T> = SmallVec<[(SpaceId, <T as Obstacle>::Value); 1]>;

/// Reads an obstacle at a site, and at each copy of that site on a map that wraps. Returns its
/// cells at the site itself.
fn read_copies<T: Obstacle>(
    obstacle: &T,
    site: &Site,
    values: &mut Values<T>,
    warnings: &mut Warnings,
) -> Option<Bounds> {
    let value = obstacle.read(site, warnings)?;
    let cells = T::cells(&value, site);
    values.push((site.pose.space, value));

    for lap in site.space().laps_in_extent(cells) {
        if lap != IVec2::ZERO
            && let Some(copy) = obstacle.read(&Site { lap, ..*site }, warnings)
        {
            values.push((site.pose.space, copy));
        }
    }
    Some(cells)
}

/// Runs [`read_copies`] on the storey of a site, and on the other storeys if the obstacle can reach
/// them.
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

/// Reads an obstacle on its own map and on those that it reaches onto. Returns its values and its
/// [`Stamps::reach`].
fn read_everywhere<T: Obstacle>(
    obstacle: &T,
    site: &Site,
    warnings: &mut Warnings,
) -> Option<(Values<T>, Rect)> {
    let mut values = Values::<T>::new();
    let cells = read_storeys(obstacle, site, &mut values, warnings)?;
    let fits_on_one_cell = cells.area() <= 1 && !T::IS_SHAPE;
    if !site.pose.goes_by_position || fits_on_one_cell {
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

/// Finds the obstacles of one kind that must be read again.
#[derive(SystemParam)]
pub(in crate::obstacles) struct StaleObstacles<'w, 's, T: Obstacle> {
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

/// Stamps the obstacles of one kind that came or changed, and erases those that changed or went.
pub(in crate::obstacles) fn stamp_obstacles<T: Obstacle>(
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
    stale.shrink_to(KEPT_CAPACITY);
}

fn stamp_all<T: Obstacle>(
    values: Values<T>,
    obstacles: &mut PerSpace<Obstacles>,
) -> SmallVec<[(SpaceId, T::Stamp); 1]> {
    values
        .into_iter()
        .map(|(space, value)| (space, T::stamp(value, &mut obstacles[space])))
        .collect()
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
