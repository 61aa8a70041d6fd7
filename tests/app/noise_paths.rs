//! The way of a noise through random levels, against a search that tries every pair of corners and
//! shares no code with the crate.

use bevy::math::DVec2;

use crate::harness::*;

const SIZE: UVec2 = uvec2(16, 14);

/// A closed outline or a single line, and what it takes off a noise that goes into it.
struct Obstacle {
    points: Vec<DVec2>,
    loss: f64,
}

impl Obstacle {
    fn loss_between(&self, from: DVec2, to: DVec2) -> f64 {
        let sides = self.points.iter().zip(self.points.iter().cycle().skip(1));
        let is_entered = |(&a, &b): (&DVec2, &DVec2)| {
            let is_left = |a: DVec2, b: DVec2, point: DVec2| (b - a).perp_dot(point - a) > 0.0;
            // Outlines run anticlockwise, and a line is listed both ways.
            !is_left(a, b, from)
                && is_left(a, b, to)
                && is_left(from, to, a) != is_left(from, to, b)
        };
        if sides.into_iter().any(is_entered) { self.loss } else { 0.0 }
    }
}

/// The least cost from the source to each ear, with bends at `clearance` from any corner.
fn costs(obstacles: &[Obstacle], source: DVec2, ears: &[DVec2], clearance: f64) -> Vec<f64> {
    let around = [(1.0, 1.01), (-1.02, 1.0), (-1.0, -1.03), (1.04, -1.0)].map(DVec2::from);
    let corners = obstacles
        .iter()
        .flat_map(|it| &it.points)
        .flat_map(|&it| around.map(|step| it + step * clearance));
    let corners = corners
        .filter(|it| it.cmpgt(DVec2::splat(-0.5)).all() && it.cmplt(SIZE.as_dvec2() - 0.5).all());
    let nodes = Vec::from_iter(ears.iter().copied().chain([source]).chain(corners));
    let (mut costs, mut open) =
        (vec![f64::INFINITY; nodes.len()], Vec::from_iter(ears.len()..nodes.len()));
    costs[ears.len()] = 0.0;
    while let Some(best) =
        (0..open.len()).min_by(|&a, &b| costs[open[a]].total_cmp(&costs[open[b]]))
    {
        let from = open.swap_remove(best);
        for to in open.iter().copied().chain(0..ears.len()) {
            let mut cost = costs[from] + nodes[from].distance(nodes[to]);
            for obstacle in obstacles {
                if cost < costs[to] {
                    cost += obstacle.loss_between(nodes[from], nodes[to]);
                }
            }
            costs[to] = costs[to].min(cost);
        }
    }
    costs[..ears.len()].into()
}

#[test]
fn noise_takes_the_best_way_round_walls_doors_and_lines() {
    let (mut bent, mut muffled, mut unheard) = (0, 0, 0);
    for seed in 0..steps(1200) / 100 {
        let (mut rng, mut game) = (Rng::with_seed(seed), Game::new());
        let rows = random_rows(&mut rng, SIZE, 0.17);
        game.map(&strs(&rows));
        let (mut obstacles, mut floors) = (Vec::new(), Vec::new());
        for tile in (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y))) {
            let is_wall = rows[tile.y as usize].as_bytes()[tile.x as usize] == b'#';
            // Doors that touch count as one, which this search does not know.
            let is_door = !is_wall && tile % 2 == UVec2::ZERO && rng.u8(..6) == 0;
            if is_door {
                game.add((Opaque, Muffles(0.7), at(tile.x, tile.y)));
            }
            let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
            let points = corners.map(|it| tile.as_dvec2() + DVec2::from(it) * 0.500_001).into();
            match is_wall || is_door {
                true => obstacles
                    .push(Obstacle { points, loss: if is_door { 0.7 } else { f64::INFINITY } }),
                false => floors.push(tile.as_vec2()),
            }
        }
        let place =
            |rng: &mut Rng| rng.choice(&floors).unwrap() + (vec2(rng.f32(), rng.f32()) - 0.5) * 0.9;
        for _ in 0..seed % 3 * 4 {
            let start = place(&mut rng);
            let ends = [start, start + Vec2::from_angle(rng.f32() * 7.0) * 4.0];
            let (line, muffles) =
                (game.add((Occluder::polyline(ends), at(0, 0))), rng.u8(..3) == 0);
            game.set_if(muffles, line, Muffles(1.2));
            obstacles.push(Obstacle {
                points: ends.map(|it| it.as_dvec2()).into(),
                loss: if muffles { 1.2 } else { f64::INFINITY },
            });
        }

        let (source, ears) = (place(&mut rng), [(); 40].map(|()| place(&mut rng)));
        let hearers = ears.map(|it| game.add((Hearing::default(), at(it.x, it.y))));
        let (log, noise) = (game.record(|heard: &Heard| *heard), Noise::new(source, 11.0));
        game.trigger(noise.clone());
        game.update();
        let heard = log.take();
        let [tight, wide] = [0.001, 0.03]
            .map(|it| costs(&obstacles, source.as_dvec2(), &ears.map(|it| it.as_dvec2()), it));
        for (index, hearer) in hearers.into_iter().enumerate() {
            let left = heard.iter().find(|it| it.hearer == hearer).map(|it| it.loudness);
            let cost = f64::from(11.0 - left.unwrap_or(0.0));
            let (least, most) =
                (tight[index].min(11.0) - 0.01, wide[index].max(tight[index]) + 0.06);
            assert!(
                (least..most).contains(&cost),
                "seed {seed}, ear {index}: {cost} is not {least} to {most}"
            );

            let why = game.sight(|sight| sight.explain_noise(&noise, hearer)).unwrap();
            assert_eq!(why.loudness, left);
            (bent, muffled) =
                (bent + u32::from(why.path.len() > 3), muffled + u32::from(why.muffling > 0.5));
            unheard += u32::from(left.is_none() && ears[index].distance(source) < 11.0);
        }
    }
    assert!(bent > 50 && muffled > 10 && unheard > 10, "{bent}, {muffled}, {unheard}");
}

/// So many corners need a sweep. Each circle is a polygon to the search here.
#[test]
fn a_loud_noise_takes_the_best_way_among_many_circles() {
    let mut bent = 0;
    for seed in 0..steps(3) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        game.map(&strs(&random_rows(&mut rng, SIZE, 0.0)));
        let mut circles = Vec::new();
        for index in 0..12 {
            let centre =
                uvec2(2 + index % 4 * 3, 3 + index / 4 * 3).as_vec2() + vec2(rng.f32(), rng.f32());
            let radius = 0.3 + rng.f32();
            game.add((Occluder::ground_circle(radius), at(centre.x, centre.y)));
            circles.push((centre, radius));
        }
        let outline = |&(centre, radius): &(Vec2, f32)| {
            let turns =
                (0..24_u8).map(|step| Vec2::from_angle((15.0 * f32::from(step)).to_radians()));
            Obstacle {
                points: turns.map(|turn| (centre + turn * radius).as_dvec2()).collect(),
                loss: f64::INFINITY,
            }
        };
        let obstacles: Vec<_> = circles.iter().map(outline).collect();
        let is_free = |point: &Vec2| {
            circles.iter().all(|(centre, radius)| centre.distance(*point) > radius + 0.001)
        };
        let points = std::iter::repeat_with(|| vec2(rng.f32(), rng.f32()) * (SIZE - 1).as_vec2());
        let points: Vec<_> = points.filter(is_free).take(40).collect();
        let ears: Vec<_> = points[1..].iter().map(|point| point.as_dvec2()).collect();
        for point in &points[1..] {
            game.add((Hearing::default(), at(point.x, point.y)));
        }

        let log = game.record(|heard: &Heard| *heard);
        game.trigger(Noise::new(points[0], 60.0));
        game.update();
        let heard = log.take();
        for (ear, expected) in
            ears.iter().zip(costs(&obstacles, points[0].as_dvec2(), &ears, 0.001))
        {
            let is_there = |heard: &&Heard| {
                game.the::<Transform>(heard.hearer).translation.xy() == ear.as_vec2()
            };
            let cost = 60.0 - f64::from(heard.iter().find(is_there).unwrap().loudness);
            assert!(
                (expected - 0.01..expected + 0.08).contains(&cost),
                "seed {seed}: {cost} is not {expected}"
            );
            bent += usize::from(expected > ear.distance(points[0].as_dvec2()) + 0.1);
        }
    }
    assert!(bent > 20, "{bent}");
}
