//! Which space a world position is in.
//!
//! Maps that lie side by side leave no doubt. *Floors* lie over each other, so there a position is on
//! the floor of whoever asks:
//!
//! ```text
//!   hall    [==============]            [=====]  inn
//!   cellar        [====]
//!             a     b                      c
//! ```
//!
//! Asked from the cellar, `b` is in the cellar, `a` is off the cellar's edge, and `c` is in the inn.
//!
//! A world also has the ground that it has had loaded before, which is its *territory*.

use bevy::{math::FloatOrd, prelude::*};
use smallvec::SmallVec;

use super::{Layout, Map, MapId, SpaceId, Spaces};

/// How far past its territory a world is still meant rather than the current one, in tiles.
const BORDERLAND: i32 = 64;

/// Up to this many maps, the nearest is found by measuring the distance to each.
const FEW_MAPS: usize = 8;

/// Half the side of the first square in which the nearest map is looked for, in tiles.
const FIRST_SEARCH_REACH: f32 = 16.0;

/// Two spaces that a position could be in.
pub(crate) type Rivals = [SpaceId; 2];

/// Orders maps by their distance from a position, and then by the age of their space.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    distance: FloatOrd,
    space_number: u64,
}

impl Spaces {
    /// The space of an entity that is placed by its position alone.
    ///
    /// That is the oldest space under the position, or else the nearest. Among storeys it is the
    /// ground. If another space lies under the position too, that is the second value.
    #[inline]
    pub fn at(&self, position: Vec2) -> (SpaceId, Option<SpaceId>) {
        match self.present_spaces[..] {
            [] => (SpaceId::OPEN_GROUND, None),
            [only] => (only, None),
            _ => self.at_among_several(position),
        }
    }

    #[inline(never)]
    fn at_among_several(&self, position: Vec2) -> (SpaceId, Option<SpaceId>) {
        let mut grounds = SmallVec::new();
        for space in self.spaces_under(position) {
            let ground = self.ground_of(space);
            if !grounds.contains(&ground) {
                grounds.push(ground);
            }
        }

        match self.choose_among(grounds) {
            Some(Ok(only)) => (only, None),
            Some(Err([oldest, other])) => (oldest, Some(other)),
            None => (self.ground_of(self.space_off_maps(position)), None),
        }
    }

    /// The space of a position that is on no map. A world goes on where nothing is loaded, so worlds come first.
    fn space_off_maps(&self, position: Vec2) -> SpaceId {
        if let Some(owner) = self.worlds().find(|&id| self.has_in_territory(id, position, 0)) {
            return owner;
        }
        self.nearest_world(position).unwrap_or_else(|| self.nearest_space(position))
    }

    /// The space that a game means by a position, while `floor` is the current one.
    pub fn meant_at(&self, position: Vec2, floor: Option<SpaceId>) -> Result<SpaceId, Rivals> {
        if self.present_spaces.len() < 2 {
            let (space, _) = self.at(position);
            return Ok(space);
        }
        if let Some(under) = self.under_ignoring_other_floors(position, floor) {
            return under;
        }

        // A world goes on where nothing is loaded, and a map of its own ends at its edge. So try the
        // worlds that have had this ground, then the worlds near it, and then all worlds.
        let is_other_floor = |space| floor.is_some_and(|floor| self.are_floors(floor, space));
        let worlds: SmallVec<[_; 4]> = self.worlds().filter(|&id| !is_other_floor(id)).collect();
        for margin in [Some(0), Some(BORDERLAND), None] {
            let mut near = worlds.clone();
            if let Some(margin) = margin {
                near.retain(|&mut id| self.has_in_territory(id, position, margin));
            }
            if let Some(floor) = floor
                && near.contains(&floor)
            {
                return Ok(floor);
            }
            if let Some(choice) = self.choose_among(near) {
                return choice;
            }
        }

        let nearest = self.nearest_space(position);
        match floor {
            Some(floor) if self.are_floors(floor, nearest) => Ok(floor),
            _ => Ok(nearest),
        }
    }

    /// The space that is meant by a position which goes with an entity in `own`, such as the end of its ray.
    pub fn meant_from(&self, position: Vec2, own: SpaceId) -> Result<SpaceId, Rivals> {
        if self.present_spaces.len() < 2 {
            return Ok(own);
        }
        self.under_ignoring_other_floors(position, Some(own)).unwrap_or(Ok(own))
    }

    /// Chooses among the spaces under a position. `floor` wins, and the floors above and below it do not count.
    fn under_ignoring_other_floors(
        &self,
        position: Vec2,
        floor: Option<SpaceId>,
    ) -> Option<Result<SpaceId, Rivals>> {
        let mut under = self.spaces_under(position);
        if let Some(floor) = floor {
            if under.contains(&floor) {
                return Some(Ok(floor));
            }
            under.retain(|&mut space| !self.are_floors(floor, space));
        }
        self.choose_among(under)
    }

    /// Returns the only one of some spaces, or the oldest two as an error, or `None` if there are none.
    fn choose_among(&self, mut spaces: SmallVec<[SpaceId; 4]>) -> Option<Result<SpaceId, Rivals>> {
        spaces.sort_unstable_by_key(|&space| self[space].number);
        match spaces[..] {
            [] => None,
            // A map that its world has left out has a warning of its own.
            [oldest, other, ..] if !self.is_left_out(other) => Some(Err([oldest, other])),
            [oldest, ..] => Some(Ok(oldest)),
        }
    }

    fn worlds(&self) -> impl Iterator<Item = SpaceId> {
        self.iter().filter(|(_, space)| space.is_world()).map(|(id, _)| id)
    }

    /// Whether a space is a world that has had the ground at a position, or within `margin` tiles of it.
    fn has_in_territory(&self, space: SpaceId, position: Vec2, margin: i32) -> bool {
        let Some(world) = self[space].world() else { return false };
        let layout = &self[space].layout;
        let Some(point) = layout.try_snap(layout.to_lattice(position)) else { return false };
        world.territory.grown(margin).contains(point.cell)
    }

    /// Whether two spaces lie over each other anywhere, are storeys of one place, or are worlds under one entity.
    pub fn are_floors(&self, first: SpaceId, second: SpaceId) -> bool {
        // A map that its world has left out is meant to be beside the others.
        if first == second || self.is_left_out(first) || self.is_left_out(second) {
            return false;
        }
        if self[first].stack.find(second).is_some() {
            return true;
        }
        if let Some(map) = self[first].only_map() {
            return self.lies_over(&self[map], second);
        }
        if let Some(map) = self[second].only_map() {
            return self.lies_over(&self[map], first);
        }
        if self.entity_of(first) == self.entity_of(second) {
            return true;
        }
        self.maps().any(|(_, map)| {
            (map.space == first && self.lies_over(map, second))
                || (map.space == second && self.lies_over(map, first))
        })
    }

    /// Whether a map lies over the territory of a space, or over one of its maps.
    fn lies_over(&self, map: &Map, space: SpaceId) -> bool {
        let middle = map.layout.centre_of(map.footprint.size / 2);
        if self.has_in_territory(space, middle, 0) {
            return true;
        }

        let mut is_over = false;
        self.maps_by_place.visit(map.layout.world_rect(), |other| {
            is_over |= self[other].space == space && share_ground(&map.layout, &self[other].layout);
        });
        is_over
    }

    /// The nearest world, if there is one.
    fn nearest_world(&self, position: Vec2) -> Option<SpaceId> {
        let mut worlds = self.worlds();
        let first = worlds.next()?;
        if worlds.next().is_none() {
            return Some(first);
        }
        let chunks = self.maps().filter(|(_, map)| self[map.space].is_world());
        let nearest = chunks.min_by_key(|&(id, _)| self.nearness(id, position));
        nearest.map(|(_, map)| map.space)
    }

    fn nearness(&self, map: MapId, position: Vec2) -> Nearness {
        let Map { layout, space, .. } = &self[map];
        Nearness {
            distance: FloatOrd(layout.distance_to(position)),
            space_number: self[*space].number,
        }
    }

    /// The space of the nearest map. Among equally near ones, the oldest space wins.
    fn nearest_space(&self, position: Vec2) -> SpaceId {
        let Some(&first) = self.present_maps.first() else { return SpaceId::OPEN_GROUND };

        // A copy of a map that wraps may be nearer than its rectangle, so the index cannot find it.
        let has_copies = self.present_spaces.iter().any(|&space| self[space].layout.wraps());
        let can_use_index = !has_copies
            && self.present_maps.len() > FEW_MAPS
            && self[first].layout.distance_to(position).is_finite();
        let nearest = if can_use_index {
            self.nearest_map_by_index(position, first)
        } else {
            let maps = self.present_maps.iter().copied();
            maps.min_by_key(|&map| self.nearness(map, position)).unwrap_or(first)
        };
        self[nearest].space
    }

    /// Looks for a nearer map than `first` in ever larger squares, so that far chunks cost nothing.
    fn nearest_map_by_index(&self, position: Vec2, first: MapId) -> MapId {
        let mut nearest = first;
        let mut best = self.nearness(first, position);
        let mut reach = FIRST_SEARCH_REACH * self[first].layout.tile_length;
        loop {
            let square = Rect::from_center_half_size(position, Vec2::splat(reach));
            self.maps_by_place.visit(square, |map| {
                let nearness = self.nearness(map, position);
                if nearness < best {
                    best = nearness;
                    nearest = map;
                }
            });

            let FloatOrd(distance) = best.distance;
            if distance <= reach {
                return nearest;
            }
            reach = distance.min(2.0 * reach);
        }
    }

    /// The spaces that have a tile at a position.
    #[inline]
    fn spaces_under(&self, position: Vec2) -> SmallVec<[SpaceId; 4]> {
        let mut under = SmallVec::new();
        self.maps_by_place.visit(Rect { min: position, max: position }, |map| {
            let Map { space, layout, .. } = &self[map];
            if !under.contains(space) && layout.tile_under(position).is_some() {
                under.push(*space);
            }
        });
        under
    }

    /// The other spaces that a shape reaches into, when it stands at `position` in `own` and covers
    /// the rectangle `reach`. Spaces under the position are other floors, and are left out.
    pub fn beside(&self, own: SpaceId, position: Vec2, reach: Rect) -> SmallVec<[SpaceId; 4]> {
        let mut beside = SmallVec::new();
        if self.present_spaces.len() < 2 {
            return beside;
        }

        let under = self.spaces_under(position);
        self.maps_by_place.visit(reach, |map| {
            let space = self[map].space;
            let is_own_place = self.offset_between(own, space).is_some();
            let is_ground = self.ground_of(space) == space;
            if !is_own_place && is_ground && !under.contains(&space) && !beside.contains(&space) {
                beside.push(space);
            }
        });
        beside.sort_unstable();
        beside
    }
}

/// Whether two maps lie over each other, and do not just adjoin.
fn share_ground(first: &Layout, second: &Layout) -> bool {
    let middle = first.world_rect().intersect(second.world_rect()).center();
    let is_on_both = first.tile_under(middle).is_some() && second.tile_under(middle).is_some();
    is_on_both || !first.lies_beside(second)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::{MapGrid, layers::Layer};

    /// Adds a map of one row, from the column `left` on.
    fn add_row(spaces: &mut Spaces, name: &str, left: f32, length: u32) -> SpaceId {
        let entity = Entity::from_raw_u32(spaces.layers.len() as u32).unwrap();
        let grid = MapGrid::new(uvec2(length, 1)).with_origin(vec2(left, 0.0));
        spaces.layers.insert(entity, Layer::with_grid(grid));
        spaces.add_map(name.into(), vec![entity], None).unwrap();
        spaces.named(name).unwrap().space
    }

    #[test]
    fn the_positions_of_the_picture_depend_on_the_floor() {
        let mut spaces = Spaces::new(default());
        let hall = add_row(&mut spaces, "hall", 0.0, 16);
        let cellar = add_row(&mut spaces, "cellar", 6.0, 6);
        let inn = add_row(&mut spaces, "inn", 28.0, 7);
        let a = vec2(2.0, 0.0);
        let b = vec2(8.0, 0.0);
        let c = vec2(31.0, 0.0);

        assert!(spaces.are_floors(hall, cellar));
        assert!(!spaces.are_floors(hall, inn));

        assert_eq!(spaces.meant_at(a, Some(cellar)), Ok(cellar));
        assert_eq!(spaces.meant_at(b, Some(cellar)), Ok(cellar));
        assert_eq!(spaces.meant_at(c, Some(cellar)), Ok(inn));

        assert_eq!(spaces.meant_at(b, None), Err([hall, cellar]));
        assert_eq!(spaces.at(b), (hall, Some(cellar)));
    }

    #[test]
    fn a_position_off_many_maps_is_in_the_nearest() {
        let mut spaces = Spaces::new(default());
        let mut rows = Vec::new();
        for index in 0..=FEW_MAPS {
            rows.push(add_row(&mut spaces, &index.to_string(), 100.0 * index as f32, 1));
        }

        assert_eq!(spaces.at(vec2(540.0, 0.0)), (rows[5], None));
        assert_eq!(spaces.at(vec2(560.0, 0.0)), (rows[6], None));
        // Halfway between two maps, the older one wins.
        assert_eq!(spaces.at(vec2(550.0, 0.0)), (rows[5], None));
    }
}
