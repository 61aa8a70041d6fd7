//! Reads a world: its maps, and where everything stands on them.

use bevy::{
    math::{CompassOctant, DVec2},
    platform::collections::{HashMap, HashSet},
};
use bevy_sightline::geometry::Lattice;

use super::{
    grid::Grid,
    obstacles::height_of,
    shapes::{Drawing, Shape},
    storeys::grazed,
};
use crate::harness::*;

/// A point this near a border, but not on it, may be rounded to either cell.
const TOO_NEAR: f64 = 3e-4;

pub struct Map<'w> {
    pub name: &'w str,
    pub grid: Grid,
    pub ambient: f64,
    pub is_sealed: bool,
    pub is_loading: bool,
    /// If it is a storey.
    pub floor_height: Option<f64>,
    /// The cells with a tile, and those with an `OpenAir`.
    tiles: HashSet<IVec2>,
    holes: HashSet<IVec2>,
    /// By wall or shape, its bottom and top.
    pub openings: HashMap<Entity, [f64; 2]>,
    /// The `Height` of each entity that has one.
    pub tops: HashMap<Entity, f64>,
    map_walls: Option<&'w MapWalls>,
    /// The entities that block each cell.
    pub opaque: HashMap<IVec2, Vec<Entity>>,
    pub haze: HashMap<IVec2, Vec<(Entity, f64)>>,
    pub foliage: HashMap<IVec2, Vec<(Entity, f64)>>,
    /// Each viewer, with an obstacle that it sees through.
    seen_through: HashSet<(Entity, Entity)>,
    /// Each with the two corners of a rectangle around it.
    shapes: Vec<(Shape, [DVec2; 2])>,
    map_elevation: Option<&'w MapElevation>,
    elevation: HashMap<IVec2, f64>,
    pub low_walls: HashMap<IVec2, Vec<(Entity, f64)>>,
    pub flying_height: Option<f64>,
    /// How far it is up to the next storey. A low wall that reaches that is a wall too.
    span: f64,
}

impl Map<'_> {
    pub fn sees_through(&self, viewer: Entity, obstacle: Entity) -> bool {
        !self.seen_through.is_empty() && self.seen_through.contains(&(viewer, obstacle))
    }

    /// Whether a cell is a wall to an entity, which its own body never is.
    pub fn blocks(&self, cell: IVec2, viewer: Entity) -> bool {
        self.has_wall(cell, |wall| wall != viewer && !self.sees_through(viewer, wall))
    }

    pub fn has_floor(&self, cell: IVec2) -> bool {
        self.tiles.contains(&cell) && !self.holes.contains(&cell)
    }

    /// Whether a wall or a low wall stops a line at a height above its ground, if that is under its top. The
    /// viewer is the first of `owners`.
    pub fn stops(&self, wall: Entity, height: f64, owners: &[Entity]) -> bool {
        let is_open = |&[bottom, top]: &[f64; 2]| (grazed(bottom)..grazed(top)).contains(&height);
        !owners.contains(&wall)
            && !self.sees_through(owners[0], wall)
            && !self.openings.get(&wall).is_some_and(is_open)
    }

    pub fn is_full_wall(&self, entity: Entity) -> bool {
        self.opaque.values().flatten().any(|&wall| wall == entity)
    }

    pub fn has_wall(&self, cell: IVec2, counts: impl Fn(Entity) -> bool) -> bool {
        let is_map_wall =
            |walls: &MapWalls| self.grid.tile(cell).and_then(|tile| walls.contains(tile));
        self.map_walls.and_then(is_map_wall) == Some(true)
            || self.opaque.get(&cell).is_some_and(|all| all.iter().any(|&it| counts(it)))
    }

    pub fn is_flat(&self) -> bool {
        self.map_elevation.is_none() && self.elevation.is_empty() && self.low_walls.is_empty()
    }

    pub fn ground(&self, cell: IVec2) -> f64 {
        let of_grid = self.map_elevation.and_then(|grid| grid.get(self.grid.tile(cell)?));
        self.elevation.get(&cell).copied().unwrap_or(0.0).max(of_grid.unwrap_or(0.0).into())
    }

    /// The height of the highest low wall on a cell that is none of `owners`, of which the viewer is the first.
    pub fn cover(&self, cell: IVec2, owners: &[Entity]) -> f64 {
        let walls = self.low_walls.get(&cell).into_iter().flatten();
        walls
            .filter(|wall| !owners.contains(&wall.0) && !self.sees_through(owners[0], wall.0))
            .map(|wall| wall.1)
            .fold(0.0, f64::max)
    }

    pub fn shapes_around(&self, [a, b]: [DVec2; 2], reach: f64) -> impl Iterator<Item = &Shape> {
        let (low, high) = (a.min(b) - reach, a.max(b) + reach);
        let near = self
            .shapes
            .iter()
            .filter(move |(_, [min, max])| min.cmple(high).all() && max.cmpge(low).all());
        near.map(|(shape, _)| shape)
    }

    fn add_shape(&mut self, shape: Shape) {
        let rim = shape
            .circle
            .into_iter()
            .flat_map(|(centre, radius)| [centre - radius, centre + radius]);
        let points = shape.edges.iter().flatten().copied().chain(rim);
        let rect =
            points.fold([DVec2::MAX, DVec2::MIN], |[min, max], it| [min.min(it), max.max(it)]);
        self.shapes.push((shape, rect));
    }

    fn add_edges(&mut self, edges: &MapEdges) {
        let size = self.grid.size;
        for tile in (0..size.y).flat_map(|y| (0..size.x).map(move |x| uvec2(x, y))) {
            // Only these two are tried, since a large map has many tiles.
            let sides = [CompassOctant::East, CompassOctant::NorthEast].into_iter();
            let sides: Vec<_> =
                sides.filter(|&side| edges.contains(tile, side) == Some(true)).collect();
            if !sides.is_empty() {
                let walls =
                    Shape::new(&Drawing::Edges(sides), &self.grid, self.grid.cell(tile), |_| {
                        DVec2::NAN
                    });
                walls
                    .into_iter()
                    .flat_map(|it| it.edges)
                    .for_each(|edge| self.add_shape(Shape { edges: vec![edge], ..default() }));
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Position {
    pub point: DVec2,
    pub cell: IVec2,
}

/// An entity that is on a map, or a copy of it in the cells of another storey.
#[derive(Clone)]
pub struct Unit<'w> {
    pub entity: EntityRef<'w>,
    pub map: usize,
    /// The map that it stands on.
    pub home: usize,
    pub body: Position,
    pub eye: Position,
    /// Its body before any wall moves it, which is where a `Sense` works from.
    pub free_body: Position,
    pub facing: DVec2,
    /// The cells of its `Covers`.
    pub covered: Vec<IVec2>,
    /// It stands so near a border that rounding decides its cell.
    pub is_on_edge: bool,
    origin: Position,
    /// Its local axes, on the ground.
    axes: [DVec2; 2],
}

pub struct Scene<'w> {
    pub maps: Vec<Map<'w>>,
    pub units: Vec<Unit<'w>>,
}

fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = EntityRef<'_>> {
    let parent = |child: &EntityRef| child.get::<ChildOf>().map(|of| world.entity(of.parent()));
    std::iter::successors(Some(world.entity(entity)), parent)
}

fn world_transform(world: &World, entity: Entity) -> Transform {
    let locals = ancestors(world, entity).filter_map(|it| it.get::<Transform>());
    locals.fold(Transform::IDENTITY, |inner, outer| outer.mul_transform(inner))
}

impl<'w> Scene<'w> {
    /// Each map must be one tilemap, and where maps overlap each entity must name its own.
    pub fn read(world: &'w World) -> Self {
        let enabled = || world.iter_entities().filter(|it| !it.contains::<Disabled>());
        let map = |name, grid, tilemap: Option<EntityRef<'w>>| Map {
            name,
            grid,
            ambient: tilemap.and_then(|it| it.get::<Ambient>()).map_or(1.0, |it| it.0.into()),
            is_sealed: tilemap.is_some_and(|it| it.contains::<SealedCorners>()),
            is_loading: tilemap.is_some_and(|tilemap| tilemap.contains::<MapLoading>()),
            floor_height: tilemap
                .and_then(|it| it.get::<Storey>())
                .map(|storey| storey.floor_height.into()),
            tiles: default(),
            holes: default(),
            openings: default(),
            tops: default(),
            map_walls: tilemap.and_then(|it| it.get()),
            opaque: default(),
            haze: default(),
            foliage: default(),
            seen_through: default(),
            shapes: default(),
            map_elevation: tilemap.and_then(|it| it.get()),
            elevation: default(),
            low_walls: default(),
            span: f64::MAX,
            flying_height: tilemap
                .and_then(|it| it.get::<HighGround>())
                .map(|it| it.flying_height.into()),
        };
        let tilemaps = enabled().filter_map(|it| {
            let name = it.get::<SightMap>()?.name.as_str();
            let mut map =
                map(name, Grid::of_tilemap(it, world_transform(world, it.id())), Some(it));
            it.get().inspect(|edges| map.add_edges(edges));
            let tiles = world.iter_entities().take_while(|_| map.floor_height.is_some());
            let tiles = tiles.filter(|tile| tile.get::<TilemapId>() == Some(&TilemapId(it.id())));
            map.tiles = tiles
                .filter_map(|tile| Some(map.grid.cell(tile.get::<TilePos>()?.into())))
                .collect();
            Some(map)
        });
        let mut scene = Self { maps: tilemaps.collect(), units: Vec::new() };
        let floor_heights: Vec<_> = scene.maps.iter().filter_map(|map| map.floor_height).collect();
        for map in &mut scene.maps {
            let rises = floor_heights.iter().filter_map(|other| Some(other - map.floor_height?));
            map.span = rises.filter(|&rise| rise > 0.0).fold(f64::MAX, f64::min);
        }
        if scene.maps.is_empty() {
            scene.maps.push(map("no map", Grid::open_ground(), None));
        }

        let takes_part = |it: &EntityRef| {
            [it.contains::<Observer>(), it.contains::<Flare>(), it.contains::<Target>()]
                .contains(&true)
                || [it.contains::<Opaque>(), it.contains::<Haze>(), it.contains::<LightSource>()]
                    .contains(&true)
                || it.contains::<Foliage>()
                || it.contains::<Sense>()
                || it.contains::<OpenAir>()
                || it.contains::<Occluder>()
                || it.contains::<Elevation>()
        };
        scene.units =
            enabled().filter(takes_part).filter_map(|it| scene.place(world, it)).collect();
        for unit in &scene.units {
            scene.maps[unit.map].add_obstacles(unit);
            let Some(Perception { sees_through: SightLayers(wanted), .. }) = unit.entity.get()
            else {
                continue;
            };
            let passed = scene
                .units
                .iter()
                .filter(|it| it.entity.get::<SightLayers>().is_some_and(|it| it.0 & wanted != 0));
            for map in &mut scene.maps {
                map.seen_through
                    .extend(passed.clone().map(|it| (unit.entity.id(), it.entity.id())));
            }
        }
        for unit in &mut scene.units {
            scene.maps[unit.map].keep_outside_walls(unit);
        }
        let copies = scene.copies_on_other_storeys();
        scene.units.extend(copies);
        scene
    }

    /// What sees, shines or senses does so on the other storeys of its place too.
    fn copies_on_other_storeys(&self) -> Vec<Unit<'w>> {
        let mut copies = Vec::new();
        for unit in self.units.iter().filter(|unit| !unit.entity.contains::<TilemapId>()) {
            for tier in self
                .tiers_of(unit.map)
                .iter()
                .filter(|tier| tier.index != unit.map && !tier.map.is_loading)
            {
                let [eye, free_body] = [unit.eye, unit.free_body].map(|position| Position {
                    point: position.point + tier.shift,
                    cell: position.cell + tier.offset,
                });
                copies.push(Unit {
                    map: tier.index,
                    eye,
                    free_body,
                    is_on_edge: false,
                    ..unit.clone()
                });
            }
        }
        copies
    }

    fn choose_map(&self, world: &World, entity: EntityRef, at: Vec2) -> Option<usize> {
        let tilemap = entity.get::<TilemapId>().map(|id| world.entity(id.0));
        let named = ancestors(world, entity.id()).chain(tilemap).find_map(|it| {
            it.get::<OnMap>().map(|on| &on.0).or(it.get::<SightMap>().map(|map| &map.name))
        });
        // Maps lie far apart, so the nearest is the one with the nearest corner.
        let distance = |index: &usize| {
            let grid = &self.maps[*index].grid;
            grid.ground(at)
                .length()
                .min(grid.ground(at).distance(grid.centre(grid.cell(grid.size))))
        };
        match named {
            Some(name) => self.maps.iter().position(|map| map.name == name),
            None => (0..self.maps.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))),
        }
    }

    fn place(&self, world: &World, entity: EntityRef<'w>) -> Option<Unit<'w>> {
        let transform = world_transform(world, entity.id());
        let on_tile = ancestors(world, entity.id()).find(EntityRef::contains::<TilePos>);
        let anchor = on_tile.map_or(transform, |holder| world_transform(world, holder.id()));
        let map = self.choose_map(world, entity, anchor.translation.xy())?;
        if self.maps[map].is_loading {
            return None;
        }
        let grid = &self.maps[map].grid;
        let origin = match on_tile.and_then(|holder| holder.get::<TilePos>()) {
            Some(tile) => {
                let from_tile = transform.translation - anchor.translation;
                grid.centre(grid.cell(tile.into())) + grid.direction(from_tile.xy())
            }
            None => grid.ground(transform.translation.xy()),
        };
        let turned = |local: Vec2| grid.direction((transform.rotation * local.extend(0.0)).xy());
        let offset = entity.get::<SightOffset>().copied().unwrap_or_default();
        let points = [origin, origin + turned(offset.body), origin + turned(offset.eye)];
        let is_unclear = |point: &DVec2| {
            let touched = grid.cells_at(*point, TOO_NEAR).len();
            touched > 1
                && (grid.lattice == Lattice::Hex || grid.cells_at(*point, 0.0).len() < touched)
        };
        let mut is_on_edge = points.iter().any(is_unclear);
        let [origin, body, eye] =
            points.map(|point| Position { point, cell: grid.cells_at(point, 0.0)[0] });

        let mut covered = Vec::new();
        if let Some(Covers(size)) = entity.get() {
            let lean = grid.lattice_coordinates(body.point) - body.cell.as_dvec2();
            is_on_edge |= lean.abs().to_array().iter().any(|lean| (1e-9..TOO_NEAR).contains(lean));
            let middle = grid.tile_coordinates(body.cell).as_dvec2() + (lean + 1e-9).signum() / 4.0;
            let reach = size.as_dvec2() / 2.0;
            let nearby = super::rays::cells_around(middle - reach, middle + reach, 0.0);
            let tiles = nearby.filter(|tile| (tile.as_dvec2() - middle).abs().cmplt(reach).all());
            let on_map = tiles.filter_map(|tile| {
                UVec2::try_from(tile).ok().filter(|it| it.cmplt(grid.size).all())
            });
            covered.extend(on_map.map(|tile| grid.cell(tile)));
        }
        let facing = entity.get::<Facing>().map_or(turned(Vec2::X), |it| grid.direction(it.0));
        let axes = Vec2::AXES.map(turned);
        Some(Unit {
            entity,
            map,
            home: map,
            axes,
            origin,
            body,
            free_body: body,
            eye,
            facing,
            covered,
            is_on_edge,
        })
    }
}

impl Map<'_> {
    fn add_obstacles(&mut self, unit: &Unit) {
        let id = unit.entity.id();
        let opening = unit
            .entity
            .get::<Opening>()
            .map(|opening| [opening.bottom, opening.top].map(f64::from));
        self.openings.extend(opening.map(|opening| (id, opening)));
        self.tops.extend(height_of(unit.entity).map(|top| (id, top)));
        let own_cell = Vec::from_iter(self.grid.tile(unit.body.cell).map(|_| unit.body.cell));
        for &cell in if unit.entity.contains::<Covers>() { &unit.covered } else { &own_cell } {
            match (unit.entity.contains::<Opaque>(), height_of(unit.entity)) {
                (true, None) => self.opaque.entry(cell).or_default().push(unit.entity.id()),
                (true, Some(height)) => {
                    self.low_walls.entry(cell).or_default().push((unit.entity.id(), height));
                    if height >= self.span - 1e-4 {
                        self.opaque.entry(cell).or_default().push(unit.entity.id());
                    }
                }
                (false, _) => {}
            }
            if let Some(&Elevation(height)) = unit.entity.get() {
                let ground = self.elevation.entry(cell).or_default();
                *ground = ground.max(height.into());
            }
            if unit.entity.contains::<OpenAir>() {
                self.holes.insert(cell);
            }
            if let Some(Haze(amount)) = unit.entity.get() {
                self.haze.entry(cell).or_default().push((unit.entity.id(), f64::from(*amount)));
            }
            if let Some(Foliage(depth)) = unit.entity.get() {
                self.foliage.entry(cell).or_default().push((unit.entity.id(), f64::from(*depth)));
            }
        }
        let place = |local: Vec2| {
            unit.body.point + unit.axes[0] * f64::from(local.x) + unit.axes[1] * f64::from(local.y)
        };
        if let Some(shape) =
            unit.entity.get().and_then(|it| Shape::new(it, &self.grid, unit.body.cell, place))
        {
            self.add_shape(Shape {
                height: height_of(unit.entity),
                opening,
                owner: Some(unit.entity.id()),
                ..shape
            });
        }
    }

    fn keep_outside_walls(&self, unit: &mut Unit) {
        let is_floor = |cell| !self.has_wall(cell, |wall| wall != unit.entity.id());
        let off_face = |position: Position| {
            let floor =
                self.grid.cells_at(position.point, 0.0).into_iter().find(|&cell| is_floor(cell));
            Position { cell: floor.unwrap_or(position.cell), ..position }
        };
        let mut reach = |from: Position, to: Position| {
            if is_floor(off_face(to).cell) || !is_floor(from.cell) {
                return off_face(to);
            }
            let way_back =
                (0..5000).map(|step| to.point.lerp(from.point, f64::from(step) / 5000.0));
            let mut way_back =
                way_back.map(|point| Position { point, cell: self.grid.cells_at(point, 0.0)[0] });
            let stop = way_back.find(|position| is_floor(position.cell)).unwrap_or(from);
            unit.is_on_edge |= self.grid.cells_at(stop.point, 2e-3).len() > 2;
            stop
        };
        let body = reach(off_face(unit.origin), unit.body);
        (unit.body, unit.eye) = (body, reach(body, unit.eye));

        // Where an offset stops at a shape is left to a test of its own.
        let paths = [[unit.origin.point, unit.body.point], [unit.body.point, unit.eye.point]];
        let is_stopped = |path: [DVec2; 2]| {
            let mut others =
                self.shapes_around(path, 0.1).filter(|it| it.owner != Some(unit.entity.id()));
            path[0] != path[1]
                && others.any(|shape| {
                    shape.height.is_none() && shape.is_near(path, 3e-3)
                        || shape.distance_to_outline(path[1]) < 3e-3
                })
        };
        unit.is_on_edge |= paths.into_iter().any(is_stopped);
    }
}
