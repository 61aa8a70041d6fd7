//! Joins the parts of a shade's shader, and knows which shaders have been compiled.
//!
//! A whole shader is these texts, one after the other:
//!
//! ```text
//! the program    what to draw at a place: overlay.wgsl, light.wgsl, mask.wgsl or cone.wgsl, with its helpers
//! shade.wgsl     what all shades share
//! the surface    which place a pixel shows: flat.wgsl, or depth.wgsl and one of the two MSAA files
//! entry points   one for each pass and each compositing space
//! ```

use std::sync::{Arc, Mutex, Weak};

use bevy::{
    ecs::system::SystemParam,
    platform::collections::HashSet,
    prelude::*,
    render::{
        Render, RenderApp, RenderSystems,
        render_resource::{CachedPipelineState, PipelineCache, PipelineDescriptor},
    },
};

use super::material::Pass;

/// What every shader of a shade has.
pub(in crate::render) const SHADE_WGSL: &str = include_str!("shade.wgsl");

/// The part of a shader that has its function `sightline_shade`. Clones count as the same program.
#[derive(Clone)]
pub(in crate::render) struct Program(Arc<Source>);

struct Source {
    name: String,
    text: String,
}

impl Program {
    pub fn new(name: &str, parts: &[&str]) -> Self {
        Self(Arc::new(Source { name: name.into(), text: parts.concat() }))
    }

    fn has_source(&self, source: &Weak<Source>) -> bool {
        source.as_ptr() == Arc::as_ptr(&self.0)
    }

    fn shader_for(&self, surface: Surface) -> Shader {
        let Source { name, text: own_part } = &*self.0;
        // Its own part comes first, so that an error in a game's shader has that file's line numbers.
        let mut source = [own_part, SHADE_WGSL, &surface.source()].concat();
        for function in Pass::ALL.map(Pass::function) {
            for space in ["linear", "srgb", "oklab"] {
                source += &format!(
                    "@fragment fn {function}_{space}(fragment: SightlineFragment) -> SightlineOutput {{
                        return sightline_output({function}(sightline_shade_at(fragment), SIGHTLINE_{}));
                    }}\n",
                    space.to_uppercase()
                );
            }
        }
        Shader::from_wgsl(source, format!("{name} ({surface:?})"))
    }
}

/// What a shade is laid on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::render) enum Surface {
    Flat,
    #[cfg(feature = "3d")]
    Depth {
        has_msaa: bool,
    },
}

impl Surface {
    fn source(self) -> String {
        match self {
            Self::Flat => include_str!("flat.wgsl").into(),
            #[cfg(feature = "3d")]
            Self::Depth { has_msaa } => {
                let samples = if has_msaa {
                    include_str!("with_msaa.wgsl")
                } else {
                    include_str!("without_msaa.wgsl")
                };
                [include_str!("depth.wgsl"), samples].concat()
            }
        }
    }
}

/// The whole shaders that have been made so far.
#[derive(Resource, Default)]
struct JoinedShaders(Vec<JoinedShader>);

struct JoinedShader {
    source: Weak<Source>,
    surface: Surface,
    shader: Handle<Shader>,
}

/// The shaders of all pipelines that are ready. The render world writes it, and the main world reads it.
#[derive(Resource, Default, Clone)]
struct Compiled(Arc<Mutex<HashSet<AssetId<Shader>>>>);

#[derive(SystemParam)]
pub(in crate::render) struct Programs<'w> {
    pub shaders: Option<ResMut<'w, Assets<Shader>>>,
    joined: ResMut<'w, JoinedShaders>,
    compiled: Res<'w, Compiled>,
}

impl Programs<'_> {
    /// Returns the whole shader for a program on a surface, and makes it if it is new.
    pub(super) fn shader(&mut self, program: &Program, surface: Surface) -> Handle<Shader> {
        let joined = &mut self.joined.bypass_change_detection().0;
        let known = joined
            .iter()
            .find(|known| program.has_source(&known.source) && known.surface == surface);
        if let Some(known) = known {
            return known.shader.clone();
        }

        let Some(shaders) = &mut self.shaders else { return default() };
        // A game's shader that was edited leaves its old program behind.
        joined.retain(|known| known.source.strong_count() > 0);
        let shader = shaders.add(program.shader_for(surface));
        let source = Arc::downgrade(&program.0);
        joined.push(JoinedShader { source, surface, shader: shader.clone() });
        shader
    }

    /// Returns false while a program is being compiled, and for good if it has an error.
    pub fn is_compiled(&self, program: &Program) -> bool {
        let compiled = self.compiled.0.lock().unwrap();
        let mut joined = self.joined.0.iter();
        joined
            .any(|known| program.has_source(&known.source) && compiled.contains(&known.shader.id()))
    }
}

/// Fills [`Compiled`], in the frames in which the number of ready pipelines changed.
fn note_compiled(cache: Res<PipelineCache>, compiled: Res<Compiled>, mut last_count: Local<usize>) {
    let ready = || {
        cache.pipelines().filter(|pipeline| matches!(pipeline.state, CachedPipelineState::Ok(_)))
    };
    let count = ready().count();
    if count == *last_count {
        return;
    }
    *last_count = count;

    let mut compiled = compiled.0.lock().unwrap();
    for pipeline in ready() {
        if let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = &pipeline.descriptor {
            compiled.insert(descriptor.vertex.shader.id());
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    let compiled = Compiled::default();
    app.init_resource::<JoinedShaders>().insert_resource(compiled.clone());
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app
            .insert_resource(compiled)
            .add_systems(Render, note_compiled.in_set(RenderSystems::Cleanup));
    }
}

#[cfg(test)]
mod tests {
    use bevy::render::{render_resource::ShaderType, view::ViewUniform};

    /// `shade.wgsl` has a copy of its start: seven matrices, a position and the viewport.
    #[test]
    fn the_view_that_bevy_gives_a_shader_starts_as_ours_does() {
        let offset_of = |field: usize| ViewUniform::METADATA.offset(field);
        assert_eq!([0, 2, 7, 9].map(offset_of), [0, 2 * 64, 7 * 64, 7 * 64 + 16]);
    }
}
