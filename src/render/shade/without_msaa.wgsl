// WebGL2 reads depth only as a plain texture.
@group(1) @binding(0) var sightline_depth: texture_2d<f32>;

struct SightlineOutput {
    @location(0) color: vec4<f32>,
}

fn sightline_read_depth(at: vec2<i32>, index: i32) -> f32 {
    return textureLoad(sightline_depth, at, 0).x;
}

fn sightline_shade_at(fragment: SightlineFragment) -> Shade {
    return sightline_shade_of_sample(fragment.position.xy, 0);
}

fn sightline_output(color: vec4<f32>) -> SightlineOutput {
    return SightlineOutput(color);
}
