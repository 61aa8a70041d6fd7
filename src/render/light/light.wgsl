// Multiplies the picture by the light. Colours are square roots, in which fades look even. `sightline_colors` holds:
//   0  the colour of darkness
//   1  the colour of the ambient light
//   2  whether the map has fog (x), whether lamps light the walls (y), and the softness of the fog's edge (z)

// No glow shows on the far side of a thin wall.
const EDGE_PAST_LINE: f32 = 0.0;

fn strength(beam: Beam, shares: vec2<f32>, floor: vec2<i32>) -> f32 {
    // A wall must not give away a lamp on a side of it that is not seen.
    let is_seen = sightline_tile_at(floor).levels.y;
    return smoothstep(0.1, 1.0, shares.x) * within(beam, beam.range) * in_cone(beam) * is_seen;
}

fn sightline_shade(pixel: SightlinePixel) -> Shade {
    let tile = sightline_tile_at(pixel.cell);
    var light = sightline_colors[1].rgb;
    let takes_light = tile.levels.y > 0.0 && (!tile.is_wall || sightline_colors[2].y != 0.0);
    for (var at = next_beam(0u, pixel); at != NO_BEAM && takes_light; at = next_beam(at + HEADER_SIZE, pixel)) {
        let beam = read_beam(at, pixel);
        light = max(light, mix(sightline_colors[0].rgb, beam.color.rgb, beam.color.a * beam_strength(beam, pixel)));
    }
    let has_fog = sightline_colors[2].x != 0.0;
    if has_fog && any(light > sightline_colors[1].rgb) {
        light = mix(sightline_colors[1].rgb, light, sightline_fog_levels(pixel, sightline_colors[2].z, true, false).surely_visible);
    }
    return Shade(select(vec3(1.0), light * light, tile.is_there), vec3(0.0), 1.0);
}
