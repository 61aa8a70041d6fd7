//! Two guards hunt a thief through rooms, with a search or by walking to where they last saw him.

use pathfinding::prelude::{bfs, bfs_reach};

use crate::harness::*;

const SIZE: IVec2 = ivec2(31, 25);

/// In updates of a tenth of a second.
const TIME_LIMIT: usize = 600;

/// Rooms of 5 × 5 tiles, with a doorway in most walls and some pillars.
fn manor(rng: &mut Rng) -> Vec<String> {
    let is_wall = |x, y| x % 6 == 0 || y % 6 == 0;
    let mut rows: Vec<Vec<_>> = (0..SIZE.y)
        .map(|y| {
            (0..SIZE.x)
                .map(|x| if is_wall(x, y) || rng.u8(..25) == 0 { '#' } else { '.' })
                .collect()
        })
        .collect();
    for y in (0..SIZE.y as usize - 1).step_by(6) {
        for x in (0..SIZE.x as usize - 1).step_by(6) {
            if x > 0 && rng.u8(..5) > 0 {
                rows[y + rng.usize(1..6)][x] = '.';
            }
            if y > 0 && rng.u8(..5) > 0 {
                rows[y][x + rng.usize(1..6)] = '.';
            }
        }
    }
    rows.into_iter().map(String::from_iter).collect()
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Outcome {
    Found,
    GaveUp(usize),
    TimeUp,
}

/// The thief runs at 5 tiles a second, and the guards walk at 3.3. `None` if the manor has no place to hide.
fn play(seed: u64, guards_search: bool, thief_leaves: bool) -> Option<Outcome> {
    let mut rng = Rng::with_seed(seed);
    let rows = manor(&mut rng);
    let neighbours = |&tile: &IVec2| {
        let around = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| tile + step);
        around.into_iter().filter(|next| rows[next.y as usize].as_bytes()[next.x as usize] == b'.')
    };
    let way = |from: IVec2, to: IVec2| bfs(&from, neighbours, |&tile| tile == to);
    let start = ivec2(15, 9);
    let reachable: Vec<_> = bfs_reach(start, neighbours).collect();
    let hideouts: Vec<_> = reachable
        .iter()
        .filter(|&&tile| (10..20).contains(&way(start, tile).unwrap().len()))
        .collect();
    let mut flight = way(start, **rng.choice(&hideouts)?)?.into_iter();

    let mut game = Game::new();
    game.map(&strs(&rows));
    let thief = game.add((Fugitive::new(5.0), at(start.x, start.y)));
    let mut guards = [reachable[1], reachable[2]].map(|tile| {
        let eyes = (Observer::new(7.5).with_fov_degrees(90.0), Facing((start - tile).as_vec2()));
        (game.add((eyes, Team(1), Searcher::default(), at(tile.x, tile.y))), tile)
    });
    let ends = game.record(|end: &SearchEnded| end.is_found);

    // They watch him go, and turn after him.
    let mut last_seen = start;
    for update in 0..40 {
        if let Some(tile) = (update % 2 == 0).then(|| flight.next()).flatten() {
            game.set(thief, at(tile.x, tile.y));
        }
        game.update();
        let place = game.the::<Transform>(thief).translation.xy();
        for &(guard, tile) in &guards {
            if game.the::<Sees>(guard).contains(thief) {
                last_seen = place.as_ivec2();
                game.get_mut::<Awareness>(guard).unwrap().raise(thief, 1.0);
                game.set_if(last_seen != tile, guard, Facing(place - tile.as_vec2()));
            }
        }
    }
    if game.the::<SeenBy>(thief).contains(Team(1)) {
        return None;
    }
    if thief_leaves {
        game.set(thief, at(-100, 0));
    }
    ends.take();

    for update in 0..TIME_LIMIT {
        for (guard, tile) in guards.iter_mut().filter(|_| update % 3 == 0) {
            let sent_to = game.sight(|sight| sight.where_to_look(*guard, thief)).unwrap();
            let goal =
                if guards_search { sent_to.map(|tile| tile.as_ivec2()) } else { Some(last_seen) };
            match goal.and_then(|goal| way(*tile, goal)?.get(1).copied()) {
                Some(next) => {
                    game.set(*guard, (at(next.x, next.y), Facing((next - *tile).as_vec2())));
                    *tile = next;
                }
                // One who has nowhere to go looks all round.
                None => {
                    game.get_mut::<Facing>(*guard).unwrap().0 =
                        Vec2::from_angle(update as f32 / 3.0)
                }
            }
        }
        game.update();
        if game.the::<SeenBy>(thief).contains(Team(1)) {
            return Some(Outcome::Found);
        }
        if guards_search && !ends.take().is_empty() {
            return Some(Outcome::GaveUp(update));
        }
    }
    Some(Outcome::TimeUp)
}

#[test]
fn guards_who_search_find_a_hiding_thief_more_often() {
    let [searching, walking] = [true, false]
        .map(|search| Vec::from_iter((0..60).filter_map(|seed| play(seed, search, false))));
    let [by_searching, by_walking] = [&searching, &walking]
        .map(|games| games.iter().filter(|&&outcome| outcome == Outcome::Found).count());
    println!(
        "of {} thieves, searching finds {by_searching} and walking {by_walking}",
        searching.len()
    );
    assert!(searching.len() > 40 && searching.len() == walking.len());
    assert!(by_searching * 10 >= searching.len() * 9 && by_searching > 2 * by_walking);
}

#[test]
fn guards_give_up_by_themselves_when_the_thief_has_gone() {
    let mut times = Vec::new();
    for outcome in (0..30).filter_map(|seed| play(seed, true, true)) {
        let Outcome::GaveUp(update) = outcome else { panic!("{outcome:?}") };
        times.push(update);
    }
    times.sort();
    println!("they give up after these updates: {times:?}");
    // Their patience would end after more than 560.
    assert!(times.len() > 20 && times[times.len() / 2] < 500);
}
