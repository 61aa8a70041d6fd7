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
    obstacles::{Height, Muffles, Obstacles, Opening, Passage},
    perception::SightLayers,
    placement::{Member, Placement, Reading, Roster},
    space::{Hierarchy, PerSpace, SpaceId, Spaces},
    support::warnings::Warnings,
};

/// All that one entity has stamped.
pub(in crate::obstacles) struct Stamps<T: Obstacle> {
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
