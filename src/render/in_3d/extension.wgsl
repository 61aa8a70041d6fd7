// The fragment shader of a `FoggedMaterial`. `extension.rs` puts the imports before it, and fills in the bind group.

struct FogPlace {
    // The two columns of the matrix from the world to the texture.
    axes: vec4<f32>,
    // The translation of that transform, and in z whether the texture has been placed yet.
    offset: vec4<f32>,
}

@group(MATERIAL_GROUP) @binding(100) var<uniform> fog_place: FogPlace;
@group(MATERIAL_GROUP) @binding(101) var fog_texture: texture_2d<f32>;
@group(MATERIAL_GROUP) @binding(102) var fog_sampler: sampler;

// Returns the colour of the fog. A soft edge lies on the brighter tile, so that nothing shows on a black one.
fn fog_at(world: vec3<f32>) -> vec3<f32> {
    let uv = fog_place.axes.xy * world.x + fog_place.axes.zw * world.z + fog_place.offset.xy;
    let blurred = textureSampleLevel(fog_texture, fog_sampler, uv, 0.0).rgb;
    if fog_place.offset.z == 0.0 || any(uv < vec2(0.0)) || any(uv >= vec2(1.0)) {
        return vec3(0.0);
    }
    let own = textureLoad(fog_texture, vec2<i32>(uv * vec2<f32>(textureDimensions(fog_texture))), 0).rgb;
    return clamp(2.0 * blurred - own, vec3(0.0), own);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var surface = pbr_input_from_standard_material(in, is_front);
    var color = surface.material.base_color;
    if (surface.material.flags & STANDARD_MATERIAL_FLAGS_UNLIT_BIT) == 0u {
        color = apply_pbr_lighting(surface);
    }
    let fog = fog_at(in.world_position.xyz);
    // Where the fog is black the mesh is transparent. Otherwise its outline would show against ground that is seen.
    let presence = saturate(20.0 * max(fog.r, max(fog.g, fog.b)));
    var out: FragmentOutput;
    out.color = main_pass_post_lighting_processing(surface, vec4(color.rgb * fog, color.a * presence));
    return out;
}
