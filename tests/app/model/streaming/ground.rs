//! The ground that both games share, and how it is cut into chunks.

use bevy::math::CompassOctant::East;

use crate::harness::*;

/// Units stay near the middle, and walls all round keep them from looking off the large map.
pub const SIZE: UVec2 = uvec2(50, 60);
pub const MIDDLE: Vec2 = vec2(7.0, 6.0);

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Unloaded,
    Loading,
    Ready,
}

pub struct Chunk {
    pub area: URect,
    pub state: State,
    pub entity: Option<Entity>,
}

pub struct Ground {
    pub kind: TilemapType,
    pub is_open: bool,
    pub chunks: Vec<Chunk>,
    pub walls: MapWalls,
    hills: MapElevation,
    edges: MapEdges,
    /// For each tile, row by row, its centre and the index of its chunk.
    tiles: Vec<(Vec2, usize)>,
}

pub fn all_tiles() -> impl Iterator<Item = UVec2> {
    (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y)))
}

/// Cuts a side into up to five parts, near its middle.
fn cut(side: u32, rng: &mut Rng) -> Vec<[u32; 2]> {
    let mut cuts = vec![0, side];
    for _ in 0..4 {
        cuts.push(rng.u32(side / 2 - 12..side / 2 + 12));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

fn centre_of(tile: UVec2, kind: TilemapType) -> Vec2 {
    let local = |tile: UVec2| {
        let side = Vec2::ONE;
        TilePos::from(tile).center_in_world(
            &SIZE.into(),
            &side.into(),
            &side.into(),
            &kind,
            &default(),
        )
    };
    local(tile) - local(SIZE / 2) + MIDDLE
}

impl Ground {
    pub fn new(kind: TilemapType, is_open: bool, has_heights: bool, rng: &mut Rng) -> Self {
        let mut chunks = Vec::new();
        for [bottom, top] in cut(SIZE.y, rng) {
            for [left, right] in cut(SIZE.x, rng) {
                let area = URect::new(left, bottom, right, top);
                chunks.push(Chunk { area, state: State::Unloaded, entity: None });
            }
        }
        let mut tiles = Vec::new();
        for tile in all_tiles() {
            let has_tile = |chunk: &Chunk| {
                tile.cmpge(chunk.area.min).all() && tile.cmplt(chunk.area.max).all()
            };
            tiles.push((centre_of(tile, kind), chunks.iter().position(has_tile).unwrap()));
        }

        let is_rim = |tile: UVec2| tile.min(SIZE - 1 - tile).min_element() < 2;
        let walls = MapWalls::from_fn(SIZE, |tile| is_rim(tile) || rng.f32() < 0.06);
        let hills = MapElevation::from_fn(SIZE, |tile| {
            let wave = (tile.x as f32 / 3.0).sin() + (tile.y as f32 / 4.0).cos();
            if has_heights { (wave.max(0.0) * 4.0).round() / 4.0 } else { 0.0 }
        });
        let has_east_side = !format!("{kind:?}").contains("Column");
        let edges = MapEdges::from_fn(SIZE, |_| {
            (has_heights && has_east_side && rng.u8(..90) == 0).then_some(East)
        });
        Self { kind, is_open, chunks, walls, hills, edges, tiles }
    }

    pub fn centre(&self, tile: UVec2) -> Vec2 {
        self.tiles[(tile.y * SIZE.x + tile.x) as usize].0
    }

    pub fn state_of(&self, tile: UVec2) -> State {
        let (_, chunk) = self.tiles[(tile.y * SIZE.x + tile.x) as usize];
        self.chunks[chunk].state
    }

    /// The states of the tiles within `reach` of a place.
    pub fn states_around(&self, place: Vec2, reach: f32) -> Vec<State> {
        let near = self.tiles.iter().filter(|(centre, _)| centre.distance(place) < reach);
        near.map(|&(_, chunk)| self.chunks[chunk].state).collect()
    }

    /// What the large map must hold to act as the chunks do now.
    pub fn as_one_map(&self) -> impl Bundle + use<> {
        let walls = MapWalls::from_fn(SIZE, |tile| match self.state_of(tile) {
            State::Ready => self.walls.contains(tile).unwrap(),
            State::Loading => true,
            State::Unloaded => !self.is_open,
        });
        let is_there = |tile| self.state_of(tile) != State::Unloaded;
        let hills = MapElevation::from_fn(SIZE, |tile| {
            if is_there(tile) { self.hills.get(tile).unwrap() } else { 0.0 }
        });
        let edges = MapEdges::from_fn(SIZE, |tile| {
            (is_there(tile) && self.edges.contains(tile, East).unwrap()).then_some(East)
        });
        (walls, hills, edges)
    }

    /// Offset hexes swap their parity in a chunk that starts on an odd row or column.
    fn shape_from(&self, first: UVec2) -> GridShape {
        match (self.kind, first.x % 2, first.y % 2) {
            (TilemapType::Hexagon(HexCoordSystem::RowEven), _, 1) => GridShape::HexRowOdd,
            (TilemapType::Hexagon(HexCoordSystem::RowOdd), _, 1) => GridShape::HexRowEven,
            (TilemapType::Hexagon(HexCoordSystem::ColumnEven), 1, _) => GridShape::HexColumnOdd,
            (TilemapType::Hexagon(HexCoordSystem::ColumnOdd), 1, _) => GridShape::HexColumnEven,
            (kind, ..) => kind.into(),
        }
    }

    fn spawn_chunk(&self, index: usize, game: &mut Game, world: Entity) -> Entity {
        let size = self.chunks[index].area.size();
        let first = self.chunks[index].area.min;
        let place = self.centre(first) - game.the::<Transform>(world).translation.xy();
        let chunk = game.add((
            MapGrid::new(size).with_shape(self.shape_from(first)),
            at(place.x, place.y),
            ChildOf(world),
            MapWalls::from_fn(size, |tile| self.walls.contains(first + tile).unwrap()),
            MapElevation::from_fn(size, |tile| self.hills.get(first + tile).unwrap()),
            MapEdges::from_fn(size, |tile| {
                self.edges.contains(first + tile, East).unwrap().then_some(East)
            }),
        ));
        game.set_if(index.is_multiple_of(3), chunk, SightMap::named(index.to_string()));
        chunk
    }

    /// Spawns, changes or despawns the entity of a chunk.
    pub fn set_state(&mut self, index: usize, state: State, game: &mut Game, world: Entity) {
        let entity = match self.chunks[index].entity {
            Some(entity) => entity,
            None => self.spawn_chunk(index, game, world),
        };
        match state {
            State::Ready => game.unset::<MapLoading>(entity),
            State::Loading => game.set(entity, MapLoading),
            State::Unloaded => _ = game.despawn(entity),
        }
        self.chunks[index].state = state;
        self.chunks[index].entity = (state != State::Unloaded).then_some(entity);
    }
}
