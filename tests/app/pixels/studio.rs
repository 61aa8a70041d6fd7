//! A camera over white ground, with a world unit for each tile.

use bevy::{
    app::PluginsState,
    asset::{AssetIndex, handle_internal_asset_events},
    camera::{Hdr, RenderTarget, ScalingMode},
    core_pipeline::tonemapping::Tonemapping,
    log::LogPlugin,
    render::{
        RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::TextureFormat,
        settings::{WgpuLimits, WgpuSettings, WgpuSettingsPriority},
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};

use crate::harness::*;

/// The side of the picture, in pixels and in world units.
pub const PIXELS: u32 = 240;
const UNITS: f32 = 24.0;

/// The GPU has the limits of WebGL2.
pub fn game_with_gpu() -> Game {
    game_with_gpu_that(true)
}

pub fn game_with_gpu_that(waits_for_shaders: bool) -> Game {
    game_on(SightPlane::XY, waits_for_shaders)
}

pub fn game_on(plane: SightPlane, synchronous_pipeline_compilation: bool) -> Game {
    start_thread_pool();
    let mut app = App::new();
    let window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let limits = WgpuLimits::downlevel_webgl2_defaults();
    let render_creation =
        WgpuSettings { priority: WgpuSettingsPriority::WebGL2, limits, ..default() }.into();
    let render = RenderPlugin { synchronous_pipeline_compilation, render_creation, ..default() };
    let bevy =
        DefaultPlugins.set(window).set(render).disable::<WinitPlugin>().disable::<LogPlugin>();
    app.add_plugins((
        bevy.disable::<PipelinedRenderingPlugin>(),
        TilemapPlugin,
        SightlinePlugin::default().with_plane(plane),
    ));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    wait_for_bevys_shaders(app.world_mut());
    Game { app }
}

/// Bevy loads its own shaders on another thread, which on a busy machine can take more frames than a test waits.
fn wait_for_bevys_shaders(world: &mut World) {
    let server = world.resource::<AssetServer>().clone();
    for index in 0..1000 {
        let shader = AssetId::<Shader>::from(AssetIndex::from_bits(index));
        while server.load_state(shader).is_loading() {
            std::thread::yield_now();
            handle_internal_asset_events(world);
        }
    }
}

pub fn screenshot(game: &mut Game, target: &Handle<Image>) -> Image {
    let shots = game.record(|shot: &ScreenshotCaptured| shot.image.clone());
    game.run(12);
    game.spawn(Screenshot::image(target.clone()));
    let mut frames = (0..500).map(|_| {
        game.update();
        shots.take().pop()
    });
    frames.find_map(|shot| shot).expect("no screenshot came back")
}

#[derive(Deref, DerefMut)]
pub struct Studio {
    #[deref]
    pub game: Game,
    pub camera: Entity,
    pub ground: Entity,
    pub target: Handle<Image>,
}

impl Studio {
    pub fn looking_at(x: f32, y: f32) -> Self {
        Self::with_game(game_with_gpu(), x, y)
    }

    pub fn with_game(mut game: Game, x: f32, y: f32) -> Self {
        let image = Image::new_target_texture(PIXELS, PIXELS, TextureFormat::Rgba8UnormSrgb, None);
        let target = game.resource_mut::<Assets<Image>>().add(image);
        let ground = game.add((
            Sprite::from_color(Color::WHITE, Vec2::splat(4000.0)),
            Transform::from_xyz(0.0, 0.0, -5.0),
        ));
        let mut studio = Self { game, camera: ground, ground, target };
        studio.camera = studio.add_camera(at(x, y));
        studio
    }

    pub fn add_camera(&mut self, extras: impl Bundle) -> Entity {
        let scaling_mode = ScalingMode::FixedVertical { viewport_height: UNITS };
        let projection =
            OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
        let target = RenderTarget::from(self.target.clone());
        // The default of Bevy 0.20 clamps the negative channels of Oklab, which turns colours grey.
        self.add((
            Camera2d,
            Tonemapping::None,
            Msaa::Off,
            target,
            Projection::from(projection),
            extras,
        ))
    }

    pub fn photograph(&mut self) -> Picture {
        self.photograph_with(self.camera)
    }

    /// What is in the viewport of one camera.
    pub fn photograph_with(&mut self, camera: Entity) -> Picture {
        let image = screenshot(&mut self.game, &self.target);
        assert!(self.app.should_exit().is_none(), "the renderer met an error");
        let (camera, transform) = (self.the::<Camera>(camera).clone(), *self.the(camera));
        Picture { image, camera, transform }
    }

    /// Takes a picture with each kind of camera: plain, with MSAA and turned, with HDR and zoomed,
    /// and in the other compositing spaces.
    pub fn with_each_camera(&mut self, mut check: impl FnMut(&mut Self, Picture)) {
        let (camera, placed) = (self.camera, *self.the::<Transform>(self.camera));
        for kind in 0..5 {
            match kind {
                1 => self
                    .set(camera, (Msaa::Sample4, placed.with_rotation(Quat::from_rotation_z(0.6)))),
                2 => self.set(camera, (Hdr, placed.with_scale(Vec3::splat(0.9)))),
                3 => self.set(camera, CompositingSpace::Oklab),
                4 => {
                    self.unset::<Hdr>(camera);
                    self.set(camera, (Msaa::Off, CompositingSpace::Srgb));
                }
                _ => {}
            }
            println!("camera {kind}");
            let picture = self.photograph();
            check(self, picture);
        }
        self.unset::<CompositingSpace>(camera);
        self.set(camera, placed);
    }
}

pub struct Picture {
    image: Image,
    camera: Camera,
    transform: GlobalTransform,
}

impl Picture {
    fn color_of(&self, pixel: UVec2) -> [u8; 3] {
        self.image.get_color_at(pixel.x, pixel.y).unwrap().to_srgba().to_u8_array_no_alpha()
    }

    pub fn at(&self, world: impl Into<Vec2>) -> [u8; 3] {
        self.at_3d(world.into().extend(0.0))
    }

    pub fn at_3d(&self, world: Vec3) -> [u8; 3] {
        let pixel = self.camera.world_to_viewport(&self.transform, world);
        self.color_of(pixel.unwrap().as_uvec2())
    }

    /// Those of the whole image, row by row.
    #[cfg(feature = "3d")]
    pub fn colors(&self) -> impl Iterator<Item = [u8; 3]> {
        (0..PIXELS * PIXELS).map(|index| self.color_of(uvec2(index % PIXELS, index / PIXELS)))
    }

    /// Each with the world position of its centre.
    pub fn pixels(&self) -> impl Iterator<Item = (Vec2, [u8; 3])> {
        let area = self.camera.physical_viewport_rect().unwrap();
        let rows = (area.min.y..area.max.y)
            .map(move |y| (area.min.x..area.max.x).map(move |x| uvec2(x, y)));
        rows.flatten().map(|pixel| {
            let world = self.camera.viewport_to_world_2d(&self.transform, pixel.as_vec2() + 0.5);
            (world.unwrap(), self.color_of(pixel))
        })
    }

    #[track_caller]
    pub fn assert_at(&self, world: impl Into<Vec2>, color: impl Into<Srgba>) {
        let (world, color) = (world.into(), color.into());
        assert!(
            is_close(self.at(world), color),
            "{:?} at {world} is not {color:?}",
            self.at(world)
        );
    }
}

pub fn is_close(pixel: [u8; 3], color: impl Into<Srgba>) -> bool {
    pixel.iter().zip(color.into().to_u8_array()).all(|(a, b)| a.abs_diff(b) <= 4)
}

/// A point, and eight around it.
pub fn around(point: Vec2, radius: f32) -> impl Iterator<Item = Vec2> + Clone {
    let turns = (0..8_u8).map(|it| Vec2::from_angle(f32::from(it) * std::f32::consts::FRAC_PI_4));
    turns.map(move |it| point + it * radius).chain([point])
}

/// Points all over a disc, close enough together to find the tip of a thin shadow.
pub fn disc(centre: Vec2, radius: f32) -> impl Iterator<Item = Vec2> {
    let spiral = (0..2000_u16).map(f32::from);
    spiral.map(move |it| centre + Vec2::from_angle(it * 2.399_963) * radius * (it / 2000.0).sqrt())
}
