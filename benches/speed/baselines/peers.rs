//! Each peer crate, set up to do as little as it can.

use bevy::prelude::*;
use bracket_pathfinding::prelude::{Algorithm2D, BaseMap, Point, field_of_view_set};
use coord_2d::{ICoord, UCoord};
use doryen_fov::{FovAlgorithm, FovRecursiveShadowCasting, FovRestrictive, MapData};

use crate::harness::Terrain;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peer {
    DoryenShadow,
    DoryenRestrictive,
    Shadowcast,
    Adam,
    Bracket,
    Symmetric,
}

impl Peer {
    pub const ALL: [Self; 6] = [
        Self::DoryenShadow,
        Self::DoryenRestrictive,
        Self::Shadowcast,
        Self::Adam,
        Self::Bracket,
        Self::Symmetric,
    ];
}

/// A peer with its own copy of the map, and the buffers that it can keep between casts.
pub struct Caster {
    pub terrain: Terrain,
    peer: Peer,
    doryen: MapData,
    restrictive: FovRestrictive,
    shadowcast: shadowcast::Context<u8>,
}

impl Caster {
    pub fn new(peer: Peer, terrain: &Terrain) -> Self {
        let mut doryen = MapData::new(terrain.side as usize, terrain.side as usize);
        doryen.transparent = terrain.walls.iter().map(|wall| !wall).collect();
        Self {
            terrain: terrain.clone(),
            peer,
            doryen,
            restrictive: FovRestrictive::new(),
            shadowcast: default(),
        }
    }

    pub fn set_wall(&mut self, tile: IVec2, wall: bool) {
        self.terrain.set(tile, wall);
        self.doryen.set_transparent(tile.x as usize, tile.y as usize, !wall);
    }

    /// Casts, and leaves the result in the peer's own form, or else in `seen`.
    pub fn cast(&mut self, origin: IVec2, range: f32, seen: &mut [bool]) {
        let side = self.terrain.side;
        match self.peer {
            Peer::DoryenShadow | Peer::DoryenRestrictive => {
                self.cast_doryen(origin, range);
            }
            Peer::Bracket => {
                let _seen = std::hint::black_box(self.cast_bracket(origin, range));
            }
            _ => self.visit(origin, range, |tile| {
                if let Some(seen) = seen.get_mut((tile.y * side + tile.x) as usize) {
                    *seen = true;
                }
            }),
        }
    }

    /// Casts, and visits each tile seen at least once. Some may lie just past the range or the map.
    #[inline]
    pub fn visit(&mut self, origin: IVec2, range: f32, mut visit: impl FnMut(IVec2)) {
        let circle =
            Circle { terrain: &self.terrain, origin, range_squared: (range * range) as i32 };
        match self.peer {
            Peer::DoryenShadow | Peer::DoryenRestrictive => {
                let window = self.cast_doryen(origin, range);
                for y in window.min.y..window.max.y {
                    let row = &self.doryen.fov[(y * self.terrain.side) as usize..];
                    (window.min.x..window.max.x)
                        .filter(|&x| row[x as usize])
                        .for_each(|x| visit(ivec2(x, y)));
                }
            }
            Peer::Shadowcast => self.shadowcast.for_each_visible(
                ICoord::new(origin.x, origin.y),
                &circle,
                &(),
                shadowcast::vision_distance::Circle::new_squared(circle.range_squared as u32),
                255,
                |tile, _, _| visit(ivec2(tile.x, tile.y)),
            ),
            Peer::Adam => adam_fov_rs::compute_fov(
                origin.to_array(),
                range as usize,
                [self.terrain.side as u32; 2],
                |tile| self.terrain.blocks(ivec2(tile.x, tile.y)),
                |tile| visit(ivec2(tile.x, tile.y)),
            ),
            Peer::Bracket => self.cast_bracket(origin, range).for_each(visit),
            Peer::Symmetric => symmetric_shadowcasting::compute_fov(
                (origin.x as isize, origin.y as isize),
                &mut |(x, y)| circle.blocks(ivec2(x as i32, y as i32)),
                &mut |(x, y)| visit(ivec2(x as i32, y as i32)),
            ),
        }
    }

    /// Casts into doryen's own map, and returns the window that it wrote. Only that window is cleared first.
    fn cast_doryen(&mut self, origin: IVec2, range: f32) -> IRect {
        let radius = range.ceil() as i32;
        let side = self.terrain.side;
        let window = IRect::from_corners(origin - radius, origin + radius + 1)
            .intersect(self.terrain.area());
        for y in window.min.y..window.max.y {
            let start = (y * side + window.min.x) as usize;
            self.doryen.fov[start..][..window.width() as usize].fill(false);
        }
        let map = &mut self.doryen;
        let x = origin.x as usize;
        let y = origin.y as usize;
        match self.peer {
            Peer::DoryenShadow => {
                FovRecursiveShadowCasting::new().compute_fov(map, x, y, radius as usize, true)
            }
            _ => self.restrictive.compute_fov(map, x, y, radius as usize, true),
        }
        window
    }

    fn cast_bracket(&self, origin: IVec2, range: f32) -> impl Iterator<Item = IVec2> + use<> {
        let seen = field_of_view_set(Point::new(origin.x, origin.y), range as i32, &self.terrain);
        seen.into_iter().map(|tile| ivec2(tile.x, tile.y))
    }
}

/// The map with walls past the range, for the peers that would otherwise scan to its edge.
struct Circle<'a> {
    terrain: &'a Terrain,
    origin: IVec2,
    range_squared: i32,
}

impl Circle<'_> {
    #[inline]
    fn blocks(&self, tile: IVec2) -> bool {
        tile.distance_squared(self.origin) > self.range_squared || self.terrain.blocks(tile)
    }
}

impl shadowcast::InputGrid for Circle<'_> {
    type Grid = ();
    type Opacity = u8;

    fn size(&self, _: &()) -> UCoord {
        UCoord::new(self.terrain.side as u32, self.terrain.side as u32)
    }

    #[inline]
    fn get_opacity(&self, _: &(), tile: ICoord) -> u8 {
        if self.blocks(ivec2(tile.x, tile.y)) { 255 } else { 0 }
    }
}

impl BaseMap for Terrain {
    fn is_opaque(&self, index: usize) -> bool {
        self.walls[index]
    }
}

impl Algorithm2D for Terrain {
    fn dimensions(&self) -> Point {
        Point::new(self.side, self.side)
    }
}
