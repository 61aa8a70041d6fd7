//! What each team remembers of textures, walls and ghosts.

use crate::harness::*;

/// A door on tile 0 that team 0 sees, and that the image shows in red while it is remembered shut.
struct Door {
    game: Game,
    tile: Entity,
    image: Handle<Image>,
    scouts: [Entity; 2],
}

/// The door's texture and whether the image has a wall there.
const SHUT: (u32, bool) = (0, true);
const OPEN: (u32, bool) = (1, false);

impl Door {
    fn new(fog: FogOfWar, start: i32) -> Self {
        let mut game = Game::with_assets();
        let image = game.resource::<Assets<Image>>().reserve_handle();
        let minimap = FogTexture::new(image.clone()).with_walls(Color::srgb(1.0, 0.0, 0.0));
        let tile = game.tilemap(&["#........"], (fog, minimap)).at(0, 0);
        game.set(tile, LastSeenTexture::default());
        let scouts = [(0, start), (1, 8)]
            .map(|(team, x)| game.add((Observer::new(1.0), Team(team), at(x, 0))));
        game.run(20);
        Self { game, tile, image, scouts }
    }

    fn open(&mut self) {
        self.game.unset::<Opaque>(self.tile);
        self.game.set(self.tile, TileTextureIndex(1));
    }

    fn walk(&mut self, team: usize, x: i32) {
        self.game.set(self.scouts[team], at(x, 0));
    }

    fn as_shown_to(&mut self, team: u8) -> (u32, bool) {
        self.game.insert_resource(LocalTeam(Team(team)));
        self.game.run(20);
        let pixel =
            self.game.resource::<Assets<Image>>().get(&self.image).unwrap().get_color_at(0, 0);
        (self.game.the::<TileTextureIndex>(self.tile).0, pixel.unwrap().to_srgba().green == 0.0)
    }
}

#[test]
fn all_that_a_team_remembers_is_its_own() {
    for local_team in [0, 1] {
        let mut door = Door::new(default(), 1);
        door.walk(0, 5);
        door.walk(1, 1);
        assert_eq!(door.as_shown_to(local_team), SHUT);
        door.open();
        door.game.update();
        door.walk(1, 8);
        assert_eq!([0, 1, 0].map(|team| door.as_shown_to(team)), [SHUT, OPEN, SHUT]);
    }
}

#[test]
fn a_change_as_it_leaves_sight_or_while_it_fades_is_not_seen() {
    for frames_later in [0, 2] {
        let mut door = Door::new(FogOfWar::default().with_fade(seconds(1.0)), 1);
        door.walk(0, 5);
        door.game.run(frames_later);
        door.open();
        assert_eq!(door.as_shown_to(0), SHUT);

        let map = door.game.all_with::<FogTexture>()[0];
        door.game.get_mut::<FogTexture>(map).unwrap().visible = Color::srgb(0.9, 0.9, 0.9);
        assert_eq!(door.as_shown_to(0), SHUT, "new colours do not give it away");
    }
}

#[test]
fn a_glance_between_two_frames_counts() {
    let mut door = Door::new(default(), 1);
    door.walk(0, 5);
    door.game.update();
    door.open();
    door.walk(0, 1);
    update_sight(&mut door.game);
    door.walk(0, 5);
    assert_eq!(door.as_shown_to(0), OPEN);
}

#[test]
fn a_revealed_tile_is_shown_as_it_is_at_the_reveal() {
    let mut door = Door::new(default(), 5);
    door.open();
    door.game.update();
    door.game.resource_mut::<Explored>().reveal(Area::All);
    assert_eq!(door.as_shown_to(0), OPEN);

    door.game.set(door.tile, (Opaque, TileTextureIndex(0)));
    door.game.resource_mut::<Explored>().reveal(Area::All);
    assert_eq!(door.as_shown_to(0), OPEN, "a second reveal shows nothing new");
}

#[test]
fn each_team_keeps_the_ghost_that_it_last_saw() {
    let mut game = Game::new();
    let scouts = [0, 1].map(|team| game.add((Observer::new(1.0), Team(team), at(0, 0))));
    let ghost = |width| Ghost::new(Sprite::sized(vec2(width, 1.0)));
    let chest = game.add((ghost(1.0), at(0, 0)));
    game.update();
    for (scout, width) in scouts.into_iter().zip([2.0, 3.0]) {
        game.set(scout, at(9, 0));
        game.set(chest, ghost(width));
        game.update();
    }
    let widths = [0, 1, 0].map(|team| {
        game.insert_resource(LocalTeam(Team(team)));
        game.update();
        game.query::<&Sprite>().single(&game).unwrap().custom_size.unwrap().x
    });
    assert_eq!(widths, [1.0, 2.0, 1.0]);
}

#[test]
fn what_was_shown_with_the_fog_off_has_been_seen() {
    let mut door = Door::new(FogOfWar::default().with_enabled(false), 5);
    door.open();
    door.game.update();
    let map = door.game.all_with::<FogOfWar>()[0];
    door.game.set(map, FogOfWar::default());
    assert_eq!(door.as_shown_to(0).0, OPEN.0);
}

#[test]
fn a_copy_of_the_fog_that_is_put_back_has_the_walls_as_they_were_seen() {
    let mut door = Door::new(default(), 1);
    door.walk(0, 5);
    let other_floor = door.game.resource::<Explored>().clone();
    door.game.run(2);
    door.open();
    door.game.insert_resource(other_floor);
    assert_eq!(door.as_shown_to(0), SHUT);
}
