//! Joins a game's own `fog` function to the overlay's shader.

use bevy::{ecs::system::SystemParam, platform::collections::HashMap, prelude::*, shader::Source};

use super::OVERLAY_WGSL;
use crate::{
    render::{panels::TILES_WGSL, shade::SHADE_WGSL},
    warnings::{Warnings, describe},
};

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
            let whole = [source, "\n", SHADE_WGSL, TILES_WGSL, OVERLAY_WGSL].concat();
            let source = source.to_owned();
            let whole = Shader::from_wgsl(whole, format!("{} in FogOverlay", loaded.path));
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

#[cfg(test)]
mod tests {
    use super::*;

    /// WGSL has no namespaces, so a prefix keeps a game's own names from clashing with ours.
    #[test]
    fn every_global_name_is_public_or_has_our_prefix() {
        let source = [SHADE_WGSL, TILES_WGSL, OVERLAY_WGSL].concat();
        let mut bare_names = Vec::new();
        for line in source.lines().filter(|line| !line.starts_with([' ', '/'])) {
            let mut words = line.split([' ', '(', ':']);
            let declares =
                |word: &str| ["fn", "struct", "const"].contains(&word) || word.starts_with("var");
            if words.any(declares)
                && let Some(name) = words.next()
                && !name.to_lowercase().starts_with("sightline")
            {
                bare_names.push(name);
            }
        }
        assert_eq!(bare_names, ["Shade", "FogPixel", "styled"]);
    }
}
