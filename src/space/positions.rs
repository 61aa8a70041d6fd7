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

/// Two spaces that a position could be in.
pub(crate) type Rivals = [SpaceId; 2];

impl Spaces {
    /// The space of an entity that nothing but its position places: that of the oldest map under it.
    /// If a second one is under it too, that is given beside it. Among storeys it is on the ground.
    #[inline]
    pub fn at(&self, world: Vec2) -> (SpaceId, Option<SpaceId>) {
        match self.present_spaces[..] {
            [] => (SpaceId::OPEN_GROUND, None),
            [only] => (only, None),
            _ => self.search(world),
        }
    }

    #[inline(never)]
    fn search(&self, world: Vec2) -> (SpaceId, Option<SpaceId>) {
        let mut under = SmallVec::new();
        for ground in self.spaces_under(world).into_iter().map(|space| self.ground_of(space)) {
            if !under.contains(&ground) {
                under.push(ground);
            }
        }
        match self.choose_among(under) {
            Some(Ok(only)) => (only, None),
            Some(Err([oldest, other])) => (oldest, Some(other)),
            None => {
                let owner = self.worlds().find(|&id| self.has_in_territory(id, world, 0));
                let nearest =
                    || self.nearest_world(world).unwrap_or_else(|| self.nearest_space(world));
                (self.ground_of(owner.unwrap_or_else(nearest)), None)
            }
        }
    }

    /// The space that a game means by a position, while `floor` is the current one.
    pub fn meant_at(&self, world: Vec2, floor: Option<SpaceId>) -> Result<SpaceId, Rivals> {
        if self.present_spaces.len() < 2 {
            return Ok(self.at(world).0);
        }
        if let Some(under) = self.under_but_for_other_floors(world, floor) {
            return under;
        }
        // A world goes on where nothing is loaded, and a map of its own ends at its edge.
        let is_other_floor = |space| floor.is_some_and(|floor| self.are_floors(floor, space));
        let worlds: SmallVec<[_; 4]> = self.worlds().filter(|&id| !is_other_floor(id)).collect();
        for margin in [Some(0), Some(BORDERLAND), None] {
            let mut near = worlds.clone();
            near.retain(|&mut id| {
                margin.is_none_or(|margin| self.has_in_territory(id, world, margin))
            });
            if let Some(floor) = floor.filter(|floor| near.contains(floor)) {
                return Ok(floor);
            }
            if let Some(choice) = self.choose_among(near) {
                return choice;
            }
        }
        let nearest = self.nearest_space(world);
        Ok(floor.filter(|_| is_other_floor(nearest)).unwrap_or(nearest))
    }

    /// The space that is meant by a position which goes with an entity in `own`, such as the end of its ray.
    pub fn meant_from(&self, world: Vec2, own: SpaceId) -> Result<SpaceId, Rivals> {
        if self.present_spaces.len() < 2 {
            return Ok(own);
        }
        self.under_but_for_other_floors(world, Some(own)).unwrap_or(Ok(own))
    }

    fn under_but_for_other_floors(
        &self,
        world: Vec2,
        floor: Option<SpaceId>,
    ) -> Option<Result<SpaceId, Rivals>> {
        let mut under = self.spaces_under(world);
        if let Some(floor) = floor {
            if under.contains(&floor) {
                return Some(Ok(floor));
            }
            under.retain(|&mut space| !self.are_floors(floor, space));
        }
        self.choose_among(under)
    }

    /// The only one of some spaces, or else the oldest two.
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

    /// Whether a space is a world that has had the ground at a position, or within some tiles of it.
    fn has_in_territory(&self, space: SpaceId, position: Vec2, margin: i32) -> bool {
        let layout = &self[space].layout;
        let point = layout.try_snap(layout.to_lattice(position));
        let world = self[space].world().zip(point);
        world.is_some_and(|(world, point)| world.territory.grown(margin).contains(point.cell))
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
        let is_over = |map: &Map, space| {
            let middle = map.layout.centre_of(map.footprint.size / 2);
            self.has_in_territory(space, middle, 0) || self.lies_over(map, space)
        };
        match (self[first].only_map(), self[second].only_map()) {
            (Some(map), _) => is_over(&self[map], second),
            (_, Some(map)) => is_over(&self[map], first),
            _ if self.entity_of(first) == self.entity_of(second) => true,
            _ => self.maps().any(|(_, map)| {
                map.space == first && is_over(map, second)
                    || map.space == second && is_over(map, first)
            }),
        }
    }

    fn lies_over(&self, map: &Map, space: SpaceId) -> bool {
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
        let nearest = chunks.min_by_key(|&(id, _)| self.rank(id, position));
        nearest.map(|(_, map)| map.space)
    }

    /// Orders maps by their distance, and those at one distance by the age of their space.
    fn rank(&self, map: MapId, world: Vec2) -> (FloatOrd, u64) {
        (FloatOrd(self[map].layout.distance_to(world)), self[self[map].space].number)
    }

    /// The space of the nearest map, and of the oldest space among equals.
    fn nearest_space(&self, world: Vec2) -> SpaceId {
        let rank = |map| self.rank(map, world);
        let Some(&first) = self.present_maps.first() else { return SpaceId::OPEN_GROUND };
        // A copy of a map that wraps may be nearer than its rectangle.
        let has_copies = self.present_spaces.iter().any(|&space| self[space].layout.wraps());
        if has_copies || self.present_maps.len() <= 8 || !rank(first).0.0.is_finite() {
            let nearest = self.present_maps.iter().copied().min_by_key(|&map| rank(map));
            return self[nearest.unwrap_or(first)].space;
        }

        // It looks in ever larger squares, so that the far chunks of a world cost nothing.
        let mut nearest = (rank(first), first);
        let mut reach = 16.0 * self[first].layout.tile_length;
        loop {
            self.maps_by_place.visit(
                Rect::from_center_half_size(world, Vec2::splat(reach)),
                |map| {
                    if rank(map) < nearest.0 {
                        nearest = (rank(map), map);
                    }
                },
            );
            let FloatOrd(distance) = nearest.0.0;
            if distance <= reach {
                return self[nearest.1].space;
            }
            reach = distance.min(2.0 * reach);
        }
    }

    #[inline]
    fn spaces_under(&self, world: Vec2) -> SmallVec<[SpaceId; 4]> {
        let mut under = SmallVec::new();
        self.maps_by_place.visit(Rect { min: world, max: world }, |map| {
            let Map { space, layout, .. } = &self[map];
            if !under.contains(space) && layout.tile_under(world).is_some() {
                under.push(*space);
            }
        });
        under
    }

    /// The other spaces that something reaches into from `own`, where it stands at a world position.
    /// Those that lie under that position are other floors, and are left out.
    pub fn beside(&self, own: SpaceId, position: Vec2, reach: Rect) -> SmallVec<[SpaceId; 4]> {
        let mut beside = SmallVec::new();
        if self.present_spaces.len() > 1 {
            let under = self.spaces_under(position);
            self.maps_by_place.visit(reach, |map| {
                let space = self[map].space;
                let is_own_place = self.offset_between(own, space).is_some();
                let is_ground = self.ground_of(space) == space;
                if !is_own_place && is_ground && !under.contains(&space) && !beside.contains(&space)
                {
                    beside.push(space);
                }
            });
            beside.sort_unstable();
        }
        beside
    }
}

/// Whether two maps lie over each other, and do not just adjoin.
fn share_ground(first: &Layout, second: &Layout) -> bool {
    let middle = first.world_rect().intersect(second.world_rect()).center();
    let is_on_both = first.tile_under(middle).is_some() && second.tile_under(middle).is_some();
    is_on_both || !first.lies_beside(second)
}
