//! Joins a game's own `fog` function to the overlay's shader.

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*, shader::Source};

use super::OVERLAY_WGSL;
use crate::{
    render::{panels::TILES_WGSL, shade::SHADE_WGSL},
    warnings::{Warnings, describe},
};

/// All that a game's shader can use of ours.
const PUBLIC_NAMES: [&str; 3] = ["FogPixel", "Shade", "styled"];
const PRIVATE_PREFIX: &str = "sightline_";

#[derive(SystemParam)]
pub(crate) struct CustomShaders<'w, 's> {
    shaders: Option<ResMut<'w, Assets<Shader>>>,
    joined: Local<'s, HashMap<AssetId<Shader>, Joined>>,
}

pub(crate) struct Joined {
    /// The game's part, to notice when its file is reloaded.
    source: String,
    shader: Handle<Shader>,
    is_used: bool,
}

impl CustomShaders<'_, '_> {
    /// `None` until the game's part is loaded.
    pub fn get(
        &mut self,
        part: &Handle<Shader>,
        holder: Entity,
        warnings: &mut Warnings,
    ) -> Option<Handle<Shader>> {
        let shaders = self.shaders.as_mut()?;
        let loaded = shaders.get(part)?;
        let source = match &loaded.source {
            Source::Wgsl(source) if source.contains("fn fog(") => {
                source.trim_start_matches('\u{feff}')
            }
            _ => {
                let fault = describe(
                    "a fog shader with no `fn fog(pixel: FogPixel) -> Shade` in WGSL",
                    &loaded.path,
                );
                warnings.report(holder, fault, "its fog is drawn without it");
                return None;
            }
        };
        if self.joined.get(&part.id()).is_none_or(|joined| joined.source != source) {
            // The game's part comes first, so that an error gives its own line numbers.
            let ours = with_private_names(&[SHADE_WGSL, TILES_WGSL, OVERLAY_WGSL].concat());
            let whole = [source, "\n", &ours].concat();
            let source = source.to_owned();
            let whole = Shader::from_wgsl(whole, format!("{} in FogStyle", loaded.path));
            self.joined
                .insert(part.id(), Joined { source, shader: shaders.add(whole), is_used: true });
        }
        let joined = self.joined.get_mut(&part.id())?;
        joined.is_used = true;
        Some(joined.shader.clone())
    }

    pub fn forget_unused(&mut self) {
        self.joined.retain(|_, joined| std::mem::take(&mut joined.is_used));
    }
}

/// Prefixes all other global names, so that a game's own never clash with them. WGSL has no namespaces.
fn with_private_names(wgsl: &str) -> String {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let declared = wgsl.lines().filter(|line| !line.starts_with([' ', '/'])).filter_map(|line| {
        let mut words = line.split(is_gap).filter(|word| !["", "uniform"].contains(word));
        words.find(|word| ["fn", "struct", "const", "var"].contains(word))?;
        words
            .next()
            .filter(|name| !PUBLIC_NAMES.contains(name) && !name.starts_with(PRIVATE_PREFIX))
    });
    let private = Vec::from_iter(declared);
    let prefix = |piece: &str| {
        if private.contains(&piece.trim_end_matches(is_gap)) { PRIVATE_PREFIX } else { "" }
    };
    wgsl.split_inclusive(is_gap).flat_map(|piece| [prefix(piece), piece]).collect()
}
