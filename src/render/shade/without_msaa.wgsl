// WebGL2 reads depth only as a plain texture.
@group(1) @binding(0) var sightline_depth: texture_2d<f32>;
// It also needs a sampler that does not filter. With none, every depth reads as 0, which is the sky, and nothing is hidden.
@group(1) @binding(1) var sightline_depth_sampler: sampler;

struct SightlineOutput {
    @location(0) color: vec4<f32>,
}

fn sightline_read_depth(at: vec2<i32>, index: i32) -> f32 {
    let uv = (vec2<f32>(at) + 0.5) / vec2<f32>(textureDimensions(sightline_depth));
    return textureSampleLevel(sightline_depth, sightline_depth_sampler, uv, 0.0).x;
}

fn sightline_shade_at(fragment: SightlineFragment) -> Shade {
    return sightline_shade_of_sample(fragment.position.xy, 0);
}

fn sightline_output(color: vec4<f32>) -> SightlineOutput {
    return SightlineOutput(color);
}
