//! Games that load their levels from files, with no GPU.

use std::path::PathBuf;

use bevy::{
    app::Plugins,
    log::LogPlugin,
    render::{
        RenderApp, RenderPlugin, pipelined_rendering::PipelinedRenderingPlugin,
        settings::WgpuSettings,
    },
    winit::WinitPlugin,
};

use crate::harness::*;

/// A folder of assets that lasts as long as this does.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let path = std::env::temp_dir().join(format!("sightline-{name}-{}", std::process::id()));
        std::fs::create_dir_all(&path).unwrap();
        std::fs::copy("assets/tiles.png", path.join("tiles.png")).unwrap();
        for (name, text) in files {
            std::fs::write(path.join(name), text).unwrap();
        }
        Self(path)
    }

    /// A game that has its assets from here.
    pub fn game<M>(&self, plugin: SightlinePlugin, loader: impl Plugins<M>) -> Game {
        capture_warnings();
        start_thread_pool();
        let render_creation = WgpuSettings { backends: None, ..default() }.into();
        let bevy = DefaultPlugins
            .set(AssetPlugin { file_path: self.0.display().to_string(), ..default() })
            .set(RenderPlugin { render_creation, ..default() })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins((bevy, plugin));
        // bevy_ecs_tilemap cannot be added without a render app, though it runs without one.
        app.insert_sub_app(RenderApp, SubApp::new());
        app.add_plugins(loader).remove_sub_app(RenderApp);
        // Nor can anything that is drawn be despawned without this.
        #[cfg(not(bevy_0_20))]
        app.add_plugins(bevy::render::sync_world::SyncWorldPlugin);
        #[cfg(bevy_0_20)]
        app.add_plugins(bevy::extract::sync_world::SyncWorldPlugin::<RenderApp>::default());
        app.finish();
        app.cleanup();
        let mut game = Game { app };
        game.run_on_this_thread();
        game
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.0);
    }
}
