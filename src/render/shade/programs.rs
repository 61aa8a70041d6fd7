//! Joins the parts of a shade's shader, and knows which shaders have been compiled.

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

/// The part of a shader that has its function `sightline_shade`.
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

    fn is(&self, source: &Weak<Source>) -> bool {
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

#[derive(Resource, Default)]
struct Joined(Vec<(Weak<Source>, Surface, Handle<Shader>)>);

/// The shaders of all pipelines that are ready. Both worlds have it.
#[derive(Resource, Default, Clone)]
struct Compiled(Arc<Mutex<HashSet<AssetId<Shader>>>>);

#[derive(SystemParam)]
pub(in crate::render) struct Programs<'w> {
    pub shaders: Option<ResMut<'w, Assets<Shader>>>,
    joined: ResMut<'w, Joined>,
    compiled: Res<'w, Compiled>,
}

impl Programs<'_> {
    pub(super) fn shader(&mut self, program: &Program, surface: Surface) -> Handle<Shader> {
        let joined = &mut self.joined.bypass_change_detection().0;
        let known = joined.iter().find(|known| program.is(&known.0) && known.1 == surface);
        if let Some((.., shader)) = known {
            return shader.clone();
        }
        let Some(shaders) = &mut self.shaders else { return default() };
        // A game's shader that was edited leaves its old program behind.
        joined.retain(|(known, ..)| known.strong_count() > 0);
        let shader = shaders.add(program.shader_for(surface));
        joined.push((Arc::downgrade(&program.0), surface, shader.clone()));
        shader
    }

    /// False while a program is compiled, and for good if it has an error.
    pub fn is_compiled(&self, program: &Program) -> bool {
        let compiled = self.compiled.0.lock().unwrap();
        self.joined
            .0
            .iter()
            .any(|(known, _, shader)| program.is(known) && compiled.contains(&shader.id()))
    }
}

fn note_compiled(cache: Res<PipelineCache>, compiled: Res<Compiled>, mut last_count: Local<usize>) {
    let ready = || {
        cache.pipelines().filter(|pipeline| matches!(pipeline.state, CachedPipelineState::Ok(_)))
    };
    let count = ready().count();
    if std::mem::replace(&mut *last_count, count) == count {
        return;
    }
    let mut compiled = compiled.0.lock().unwrap();
    for pipeline in ready() {
        if let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = &pipeline.descriptor {
            compiled.insert(descriptor.vertex.shader.id());
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    let compiled = Compiled::default();
    app.init_resource::<Joined>().insert_resource(compiled.clone());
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
