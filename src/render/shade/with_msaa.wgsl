// To shade every sample would cost four times as much. So a shade is drawn twice: the first instance has the samples
// of a pixel's nearest surface, and the second those of what lies behind its edge, if there are any.

@group(1) @binding(0) var sightline_depth: texture_multisampled_2d<f32>;

struct SightlineOutput {
    @location(0) color: vec4<f32>,
    @builtin(sample_mask) samples: u32,
}

var<private> sightline_samples: u32;

fn sightline_read_depth(at: vec2<i32>, index: i32) -> f32 {
    return textureLoad(sightline_depth, at, index).x;
}

fn sightline_shade_at(fragment: SightlineFragment) -> Shade {
    let position = fragment.position.xy;
    let count = i32(textureNumSamples(sightline_depth));
    // A nearer sample has a greater depth.
    var depths = array<f32, 8>();
    var nearest = 0;
    var furthest = 0;
    for (var index = 0; index < count; index++) {
        depths[index] = sightline_read_depth(vec2<i32>(position), index);
        nearest = select(nearest, index, depths[index] > depths[nearest]);
        furthest = select(furthest, index, depths[index] < depths[furthest]);
    }
    let gap = distance(sightline_world_at(position, max(depths[nearest], 1e-10)), sightline_world_at(position, max(depths[furthest], 1e-10)));
    let parting = select(-1.0, (depths[nearest] + depths[furthest]) / 2.0, gap > SIGHTLINE_CLEARANCE * sightline_area.tile_height);
    let is_first = fragment.instance == 0u;
    for (var index = 0; index < count; index++) {
        sightline_samples |= u32((depths[index] >= parting) == is_first) << u32(index);
    }
    if sightline_samples == 0u {
        discard;
    }
    return sightline_shade_of_sample(position, select(furthest, nearest, is_first));
}

fn sightline_output(color: vec4<f32>) -> SightlineOutput {
    return SightlineOutput(color, sightline_samples);
}
