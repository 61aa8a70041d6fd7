//! Joins a game's own `fog` function to the overlay's shader.

use bevy::{platform::collections::HashMap, prelude::*, shader::Source};

use super::OVERLAY_WGSL;
use crate::{
    render::{panels::TILES_WGSL, shade::Program},
    support::warnings::{Warnings, describe},
};

/// A cache of the programs that were made from the game's shaders.
#[derive(Default)]
pub(crate) struct CustomShaders(HashMap<AssetId<Shader>, Joined>);

struct Joined {
    /// The game's part, to notice when its file is reloaded.
    source: String,
    program: Program,
    /// The program was asked for in this frame.
    is_used: bool,
}

impl CustomShaders {
    /// Returns the overlay's program with the game's `part` in it, or `None` until that part is loaded.
    pub(super) fn get(
        &mut self,
        part: &Handle<Shader>,
        shaders: &Assets<Shader>,
        holder: Entity,
        warnings: &mut Warnings,
    ) -> Option<Program> {
        let loaded = shaders.get(part)?;
        let Source::Wgsl(source) = &loaded.source else {
            let fault = describe("a fog shader that is not WGSL", &loaded.path);
            warnings.report(holder, fault, "its fog is drawn without it");
            return None;
        };
        // A byte order mark is no valid WGSL.
        let source = source.trim_start_matches('\u{feff}');
        let is_up_to_date = self.0.get(&part.id()).is_some_and(|joined| joined.source == source);
        if !is_up_to_date {
            let name = format!("{} in FogOverlay", loaded.path);
            let program = Program::new(&name, &[source, "\n", TILES_WGSL, OVERLAY_WGSL]);
            self.0.insert(part.id(), Joined { source: source.into(), program, is_used: true });
        }
        let joined = self.0.get_mut(&part.id())?;
        joined.is_used = true;
        Some(joined.program.clone())
    }

    /// Drops the programs that were not asked for since the last call.
    pub fn forget_unused(&mut self) {
        self.0.retain(|_, joined| joined.is_used);
        for joined in self.0.values_mut() {
            joined.is_used = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WGSL has no namespaces, so a prefix keeps a game's own names from clashing with ours.
    #[test]
    fn every_global_name_is_public_or_has_our_prefix() {
        let surfaces =
            [include_str!("../shade/flat.wgsl"), include_str!("../shade/depth.wgsl")].concat();
        let source =
            [crate::render::shade::SHADE_WGSL, &surfaces, TILES_WGSL, OVERLAY_WGSL].concat();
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
