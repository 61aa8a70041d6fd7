//! Every tilemap type, checked against the tilemap's own coordinates and the slow rule.

use bevy_sightline::geometry::Lattice;

use crate::{
    harness::*,
    oracle::{self, cell_of},
};

const ANCHORS: [TilemapAnchor; 5] = [
    TilemapAnchor::None,
    TilemapAnchor::Center,
    TilemapAnchor::TopLeft,
    TilemapAnchor::BottomRight,
    TilemapAnchor::Custom(vec2(0.2, -0.3)),
];

#[test]
fn every_type_anchor_and_transform_gives_the_rule_on_the_ground() {
    for seed in 0..steps(135) {
        let rng = &mut Rng::with_seed(seed);
        let (kind, anchor) = (TILEMAP_TYPES[seed as usize % 9], ANCHORS[seed as usize % 5]);
        let lattice =
            if matches!(kind, TilemapType::Hexagon(_)) { Lattice::Hex } else { Lattice::Square };
        let size = TilemapSize::new(rng.u32(2..15), rng.u32(2..15));
        let (grid, art) = (TilemapGridSize::new(30.0, 17.0), TilemapTileSize::new(32.0, 40.0));
        let turned = Quat::from_rotation_z(rng.f32() * 6.0);
        let (outer, inner) =
            (at(400, -70).with_rotation(turned), at(3, 9).with_scale(vec3(-1.5, 2.0, 1.0)));
        let centre = |tile: TilePos| {
            let local = tile.center_in_world(&size, &grid, &art, &kind, &anchor).extend(0.0);
            outer.transform_point(inner.transform_point(local)).xy()
        };

        let mut game = Game::new();
        let (rows, parent) = (random_rows(rng, size.into(), 0.15), game.add(outer));
        let tiles = game.tilemap(
            &strs(&rows),
            (FogOfWar::default(), kind, anchor, grid, art, inner, ChildOf(parent)),
        );
        let all: Vec<_> =
            (0..size.count() as u32).map(|i| TilePos::new(i % size.x, i / size.x)).collect();
        let is_wall = |tile: &TilePos| rows[tile.y as usize].as_bytes()[tile.x as usize] == b'#';
        let walls: Vec<_> =
            all.iter().filter(|tile| is_wall(tile)).map(|&tile| cell_of(tile, kind)).collect();

        let (from, towards) = (all[rng.usize(1..all.len())], all[0]);
        let (range, metric) = (rng.u8(0..20) as f32 / 2.0, rng.choice(oracle::METRICS).unwrap());
        let fov = rng.choice([60.0_f32, 90.0, 180.0, 250.0, 360.0]).unwrap();
        let observer = Observer::new(range).with_metric(metric).with_fov_degrees(fov);
        let eye = game.add((
            observer,
            Facing(centre(towards) - centre(from)),
            at(centre(from).x, centre(from).y),
        ));
        let targets: Vec<_> = all
            .iter()
            .map(|&tile| game.add((Target, at(centre(tile).x, centre(tile).y))))
            .collect();
        game.update();

        let origin = cell_of(from, kind);
        let open = oracle::unobstructed(lattice, origin, 12, |cell| walls.contains(&cell));
        let ground = |tile| match (lattice, (cell_of(tile, kind) - origin).as_vec2()) {
            (Lattice::Hex, Vec2 { x, y }) => vec2(x + y / 2.0, y * 0.75_f32.sqrt()),
            (_, offset) => offset,
        };
        let (fog, tints) = (game.fog(), game.tints(&tiles));
        assert_eq!(fog, tints, "seed {seed}");
        for (&tile, &target) in all.iter().zip(&targets) {
            let is_seen = open.contains(&cell_of(tile, kind))
                && oracle::distance(lattice, metric, (cell_of(tile, kind) - origin).as_vec2())
                    <= range + 5e-4
                && (tile == from
                    || ground(towards).angle_to(ground(tile)).abs()
                        <= fov.to_radians() / 2.0 + 2.5e-4);
            let in_fog = fog[tile.y as usize].as_bytes()[tile.x as usize] == b'V';
            let verdicts = [in_fog, game.is_visible(target), game.explain(eye, target).is_seen()];
            assert_eq!(verdicts, [is_seen; 3], "seed {seed}, {tile:?}");
            assert!(
                game.sight(|sight| sight.tile_center(tile))
                    .unwrap()
                    .abs_diff_eq(centre(tile), 0.01)
            );
        }
    }
}

#[test]
fn any_point_is_on_the_tile_that_the_tilemap_says() {
    for (kind, anchor) in
        TILEMAP_TYPES.into_iter().flat_map(|kind| ANCHORS.map(|anchor| (kind, anchor)))
    {
        let (size, grid, art) = (
            TilemapSize::new(5, 4),
            TilemapGridSize::new(30.0, 17.0),
            TilemapTileSize::new(32.0, 40.0),
        );
        let (mut game, mut rng) = (Game::new(), Rng::with_seed(1));
        game.tilemap(&["....."; 4], (SightMap::default(), kind, anchor, grid, art));
        game.update();
        game.sight(|sight| {
            for _ in 0..400 {
                let point = (vec2(rng.f32(), rng.f32()) - 0.5) * vec2(340.0, 200.0);
                let expected = TilePos::from_world_pos(&point, &size, &grid, &art, &kind, &anchor);
                assert_eq!(
                    sight.tile_at(point).ok().map(|tile| *tile),
                    expected.map(UVec2::from),
                    "{kind:?} {anchor:?} {point}"
                );
            }
        });
    }
}
